"""The sample of all clusters' terms on which candidates are tested."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from nonword_spark.clustering.pages import OTHER
from nonword_spark.patterns.atoms import Shape
from nonword_spark.patterns.buckets import ParallelMap, spread
from nonword_spark.patterns.scanning import Scanner
from nonword_spark.patterns.settings import PatternSettings
from nonword_spark.patterns.tally import ClusterSizes

PAIRS_PER_TASK = 1 << 29
# A shape starts out as if it had matched this many terms, spread over the clusters as all terms are.
DOUBT = 1.5


@dataclass(frozen=True)
class Trial:
    """A shape, and how it fared on the evidence."""

    shape: Shape
    cluster: int
    distinction: float
    terms: np.ndarray
    """The numbers of the terms that it matches, in any cluster."""


@dataclass(frozen=True)
class Evidence:
    clusters: list[str]
    terms: pa.StringArray
    shares: sp.csr_array
    """Terms by clusters: the cluster's share of the term's pages."""
    weights: np.ndarray
    """How much it matters to get each term right."""
    base_rates: np.ndarray
    """Each cluster's share of all pages."""

    @classmethod
    def from_rows(cls, rows: pa.Table, sizes: ClusterSizes) -> Self:
        clusters = sorted(sizes.docs)
        coded = rows["term"].combine_chunks().dictionary_encode()
        places = (coded.indices.to_numpy(), pc.index_in(rows["cluster"], pa.array(clusters)).to_numpy())
        docs, all_docs = rows["docs"].to_numpy(), rows["all_docs"].to_numpy()
        shares = sp.csr_array((docs / all_docs, places), (len(coded.dictionary), len(clusters)))
        weights = np.ones(len(coded.dictionary))
        weights[places[0]] += np.log(all_docs) / 2
        base_rates = np.array([sizes.docs[cluster] for cluster in clusters]) / sizes.all_docs
        return cls(clusters, coded.dictionary, shares, weights, base_rates)

    def test(
        self, shapes: Sequence[Shape], settings: PatternSettings, parallel_map: ParallelMap = map
    ) -> list[Trial]:
        """The shapes that mark a cluster, in their order."""
        step = PAIRS_PER_TASK // max(len(self.terms), 1)
        tasks = [shapes[start : start + step] for start in range(0, len(shapes), step)]
        return [
            trial for part in spread(partial(self._test, settings), tasks, parallel_map) for trial in part
        ]

    def _test(self, settings: PatternSettings, shapes: Sequence[Shape]) -> list[Trial]:
        matched = Scanner(shapes).scan(self.terms).T.tocsr()
        votes = (matched @ self.shares).toarray()
        best = votes.argmax(axis=1)
        own, counts = votes.max(axis=1), np.diff(matched.indptr)
        distinction = (own + DOUBT * self.base_rates[best]) / (counts + DOUBT)
        passed = (distinction >= settings.min_distinction) & (counts >= settings.min_terms)
        passed &= np.array(self.clusters)[best] != OTHER
        return [
            Trial(
                shapes[n], best[n], distinction[n], matched.indices[matched.indptr[n] : matched.indptr[n + 1]]
            )
            for n in np.flatnonzero(passed).tolist()
        ]
