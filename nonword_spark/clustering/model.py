"""The model that puts a page in a cluster."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from nonword_spark.clustering.pages import OTHER, Pages


@dataclass(frozen=True)
class Model:
    clusters: tuple[str, ...]
    words: pa.StringArray
    coefficients: np.ndarray
    patterns: tuple[Any, ...] = ()

    def vectors(self, pages: Pages) -> sp.csr_array:
        counts = pages.words.project(self.words).sorted_indices().astype(np.float64)
        counts.data = np.log1p(counts.data)
        return counts

    def assign(self, pages: Pages) -> tuple[pa.StringArray, np.ndarray]:
        vectors = self.vectors(pages)
        lengths = vectors.sum(axis=1)
        odds = np.exp(12 * (vectors @ self.coefficients) / np.maximum(lengths, 1e-9)[:, None])
        best = np.where(lengths > 0, odds.argmax(axis=1), len(self.clusters))
        return pa.array([*self.clusters, OTHER]).take(best), odds.max(axis=1) / odds.sum(axis=1)

    def top_terms(self, n: int) -> dict[str, list[str]]:
        best = np.argsort(-self.coefficients, axis=0, kind="stable")[:n]
        return {name: self.words.take(best[:, c]).to_pylist() for c, name in enumerate(self.clusters)}

    def to_tables(self) -> tuple[dict[str, pa.Table], dict[str, Any]]:
        terms = pa.table({"term": self.words, "coefficients": list(self.coefficients)})
        return {"terms": terms}, {"clusters": list(self.clusters)}

    @classmethod
    def from_tables(cls, tables: dict[str, pa.Table], facts: dict[str, Any]) -> Self:
        terms = tables["terms"]
        coefficients = np.array(terms["coefficients"].to_pylist())
        return cls(tuple(facts["clusters"]), terms["term"].combine_chunks(), coefficients)
