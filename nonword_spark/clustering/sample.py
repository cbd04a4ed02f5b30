"""The sample in each of the forms that fitting works on, and a grouping of its pages."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from nonword_spark.clustering.arrays import (
    directions,
    one_hot,
    scale_columns,
    scale_rows,
    softmax,
    unit_length,
    unit_sum,
    with_values,
)
from nonword_spark.clustering.mixture import left_out_scores
from nonword_spark.clustering.neighbours import GRAPH_PAGES, neighbour_graph, sharpen
from nonword_spark.clustering.pages import Pages
from nonword_spark.clustering.scorers import SHARPNESS, Boundary, Profiles
from nonword_spark.clustering.settings import ClusteringSettings
from nonword_spark.clustering.space import Space

LSA_DIMENSIONS = 100
START_STEPS, POLISH_STEPS = 6, 3
# The weight of the log odds from the boundary through the gaps, beside the mixture's.
GAP_WEIGHT = 0.3


@dataclass(frozen=True)
class Grouping:
    """Pages by clusters. Clusters that are yet to be named have the name ""."""

    names: tuple[str, ...]
    members: np.ndarray
    pinned: np.ndarray | None = None
    """The cluster in which each page must stay, or -1."""
    boundaries: tuple[Boundary, ...] = ()

    @classmethod
    def unnamed(cls, members: np.ndarray) -> Self:
        return cls(("",) * members.shape[1], members)

    @property
    def best(self) -> np.ndarray:
        return self.members.argmax(axis=1)

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.best, minlength=len(self.names))

    def with_members(self, members: np.ndarray) -> Self:
        if self.pinned is not None:
            members = np.where(self.pinned[:, None] >= 0, one_hot(self.pinned, len(self.names)), members)
        return replace(self, members=members)

    def select(self, columns: np.ndarray) -> Self:
        """Only these clusters, in this order."""
        pinned = self.pinned
        if pinned is not None:
            places = np.full(len(self.names) + 1, -1)
            places[columns] = np.arange(len(columns))
            pinned = places[pinned]
        boundaries = tuple(boundary.select(columns) for boundary in self.boundaries)
        return type(self)(tuple(self.names[c] for c in columns), self.members[:, columns], pinned, boundaries)


@dataclass(frozen=True)
class Sample:
    """Pages in the order of their hashes, so that the first few are a fair sample of the rest."""

    pages: Pages
    space: Space
    vectors: sp.csr_array
    settings: ClusteringSettings
    _starts: dict[tuple[int, int], Grouping] = field(default_factory=dict)

    @classmethod
    def prepare(cls, pages: Pages, settings: ClusteringSettings) -> Self:
        """Unlabelled pages that hold no known term are left out."""
        pages = pages.take(np.argsort(pages.hashes, kind="stable"))
        space = Space.learn(pages, settings)
        vectors = space.vectors(pages)
        usable = np.flatnonzero((np.diff(vectors.indptr) > 0) | np.asarray(pages.labels.is_valid()))
        return cls(pages.take(usable), space, vectors[usable], settings)

    def __len__(self) -> int:
        return len(self.pages)

    @cached_property
    def shares(self) -> sp.csr_array:
        return unit_sum(self.vectors)

    @cached_property
    def tfidf(self) -> sp.csr_array:
        return unit_length(scale_columns(self.vectors, np.sqrt(self.space.idf)))

    @cached_property
    def axes(self) -> np.ndarray:
        """Terms by the principal directions of the tf-idf vectors, the strongest first."""
        weighted = scale_rows(self.tfidf, np.sqrt(self.pages.weights))
        dimensions = min(LSA_DIMENSIONS, *weighted.shape)
        return randomized_svd(weighted, dimensions, n_iter=4, random_state=self.settings.seed)[2].T

    @cached_property
    def lsa(self) -> np.ndarray:
        return self.tfidf @ self.axes

    @cached_property
    def graph(self) -> sp.csr_array:
        """Neighbours by the terms that they hold, however often: repeats tell a page's topic, not its class."""
        first = self.vectors[:GRAPH_PAGES]
        present = with_values(first, (self.space.breadths * np.sqrt(self.space.idf))[first.indices])
        return neighbour_graph(present, self.pages.weights[:GRAPH_PAGES])

    def profiles(self, grouping: Grouping, rows: np.ndarray | slice = slice(None)) -> Profiles:
        return Profiles.from_masses(
            self.shares[rows].T @ (grouping.members * self.pages.weights[:, None])[rows]
        )

    def start(self, clusters: int, attempt: int) -> Grouping:
        """k-means in a few more LSA dimensions than clusters, then EM. Each attempt takes another number."""
        if (clusters, attempt) not in self._starts:
            dimensions = round(clusters * (2, 1.5, 3, 2.5, 1.75, 4)[attempt % 6]) + 1
            found = self.kmeans(directions(self.lsa[:, :dimensions]), clusters, attempt)
            self._starts[clusters, attempt] = self.settle(found, START_STEPS)
        return self._starts[clusters, attempt]

    def kmeans(self, points: np.ndarray, clusters: int, attempt: int = 0) -> Grouping:
        seed = (self.settings.seed * 1_000 + attempt) % 2**32
        kmeans = KMeans(clusters, n_init=1, max_iter=30, random_state=seed)
        return Grouping.unnamed(
            one_hot(kmeans.fit_predict(points, sample_weight=self.pages.weights), clusters)
        )

    def scores(self, grouping: Grouping) -> np.ndarray:
        return left_out_scores(self.shares, grouping.members, self.pages.weights)

    def settle(self, grouping: Grouping, steps: int, offsets: np.ndarray | float = 0.0) -> Grouping:
        """Steps of EM, which stop short of one that would empty a cluster."""
        offsets = sum((boundary.scores(self.vectors) for boundary in grouping.boundaries), offsets)
        for _ in range(steps):
            moved = grouping.with_members(softmax(SHARPNESS * (self.scores(grouping) + offsets)))
            if _loses_cluster(grouping, moved):
                break
            grouping = moved
        return grouping

    def polish(self, grouping: Grouping) -> Grouping:
        """Add a boundary that runs through the gaps between neighbourhoods, and settle around it."""
        weights = self.pages.weights
        centre, scale = np.average(self.lsa, 0, weights), 1 / np.linalg.norm(self.lsa, axis=1).mean()
        points = (self.lsa - centre) * scale
        normals = sharpen(self.graph, points, grouping.members * weights[:, None])
        moved = grouping.with_members(softmax(points @ normals))
        if _loses_cluster(grouping, moved):
            return grouping
        normals *= scale * GAP_WEIGHT / SHARPNESS
        boundary = Boundary(np.sqrt(self.space.idf), self.axes @ normals, -centre @ normals)
        return self.settle(replace(moved, boundaries=(*grouping.boundaries, boundary)), POLISH_STEPS)


def _loses_cluster(before: Grouping, after: Grouping) -> bool:
    return np.count_nonzero(after.sizes) < np.count_nonzero(before.sizes)
