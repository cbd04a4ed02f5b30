"""The terms that a model knows, and how much each counts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from nonword_spark.clustering.arrays import scale_columns, scale_rows, with_values
from nonword_spark.clustering.pages import Pages
from nonword_spark.clustering.settings import ClusteringSettings, Features
from nonword_spark.errors import UsageError
from nonword_spark.text.counts import TermCounts

# In a smaller sample, even the terms of a single page are worth keeping.
FEW_PAGES = 50
# A term on this share of a host's pages begins to look like its template, and from the second surely is.
TEMPLATE_SHARES = (0.5, 0.9)
# With this many hosts of equal size, any term that only one of them uses loses half its weight.
MANY_HOSTS = 10
LEAST_BREADTH = 0.02


@dataclass(frozen=True)
class Space:
    """Each array has one entry for each term, and the terms are sorted."""

    features: Features
    terms: pa.StringArray
    rates: np.ndarray
    """The share of the sample's pages that hold the term."""
    breadths: np.ndarray
    """From 1 for a term that many hosts use, to nearly 0 for one host's template text."""

    @classmethod
    def learn(cls, sample: Pages, settings: ClusteringSettings) -> Self:
        sources = _sources(sample, settings.features)
        terms = pa.concat_arrays([source.terms for source in sources]).unique().sort()
        counts = _counts(sources, terms)
        if not counts.nnz:
            wanted = {"both": "words or non-words", "words": "words", "nonwords": "non-words"}
            raise UsageError(f"The pages hold no {wanted[settings.features]} to cluster them by.")
        present = with_values(counts, np.ones(counts.nnz))
        pages, rates = present.sum(axis=0), sample.weights @ present / (sample.weights.sum() + 1)
        keeps_all = len(sample) < FEW_PAGES or settings.method == "kmeans" or pages.max() == 1
        usable = np.flatnonzero(pages >= (1 if keeps_all else 2))
        kept = np.sort(usable[np.argsort(-rates[usable], kind="stable")[: settings.vocabulary]])
        breadths = _breadths(present[:, kept], sample.hosts)
        return cls(settings.features, terms.take(kept), rates[kept].astype(np.float32), breadths)

    @property
    def idf(self) -> np.ndarray:
        return -np.log(self.rates)

    def counts(self, pages: Pages) -> sp.csr_array:
        return _counts(_sources(pages, self.features), self.terms)

    def vectors(self, pages: Pages) -> sp.csr_array:
        """Sublinear counts. Only the root of idf is taken, as common terms tell much about a page's genre."""
        counts = self.counts(pages)
        return scale_columns(with_values(counts, 1 + np.log(counts.data)), self.breadths * np.sqrt(self.idf))


def _sources(pages: Pages, features: Features) -> list[TermCounts]:
    return {"words": [pages.words], "nonwords": [pages.nonwords], "both": [pages.words, pages.nonwords]}[
        features
    ]


def _counts(sources: list[TermCounts], terms: pa.StringArray) -> sp.csr_array:
    """Each row is in the order of the terms, so that sums along it are the same in every batch."""
    first, *others = (source.project(terms).astype(np.float32).sorted_indices() for source in sources)
    return sum(others, first)


def _breadths(present: sp.csr_array, hosts: pa.StringArray) -> np.ndarray:
    """One less the chance that two pages with the term share it only because they share a host."""
    names = hosts.fill_null("").unique().sort()
    host_of = pc.index_in(hosts.fill_null(""), names).to_numpy()
    sizes = np.bincount(host_of)
    members = sp.csr_array((np.ones(len(host_of)), (host_of, np.arange(len(host_of)))))
    used = members @ present
    effective_hosts = sizes.sum() ** 2 / (sizes**2).sum()
    least = (effective_hosts - 1) / (effective_hosts - 1 + MANY_HOSTS)
    blame = np.interp(scale_rows(used, 1 / (sizes + 1)).data, TEMPLATE_SHARES, (least, 1))
    pages = used.sum(axis=0)
    blamed_pairs = with_values(used, blame * used.data * (used.data - 1)).sum(axis=0)
    return np.maximum(1 - blamed_pairs / np.maximum(pages * (pages - 1), 1), LEAST_BREADTH).astype(np.float32)
