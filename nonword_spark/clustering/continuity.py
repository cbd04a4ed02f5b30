"""Carry an earlier model's clusters over to a new sample: which have gone, and which classes are new."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow.compute as pc

from nonword_spark.clustering.arrays import one_hot
from nonword_spark.clustering.discovery import strangers
from nonword_spark.clustering.grouping import Grouping
from nonword_spark.clustering.model import Model
from nonword_spark.clustering.pages import codes_of
from nonword_spark.clustering.sample import Sample
from nonword_spark.clustering.scorers import Boundary
from nonword_spark.clustering.space import Space

# A class has come or gone if most of its top terms have grown or shrunk by this factor.
TOP_TERMS, CHANGE = 30, 2.0


def surviving_clusters(sample: Sample, previous: Model) -> Grouping:
    """The earlier model's assignments, less the clusters that are left with only strays."""
    codes = codes_of(previous.assign(sample.pages)[0], previous.clusters)
    assigned = Grouping(previous.clusters, one_hot(codes, len(previous.clusters)))
    before = previous.profiles.shares
    now = _reindexed(sample.profiles(assigned).shares, sample.space, previous.space)
    survives = [
        _mostly(CHANGE * now[terms, cluster] > before[terms, cluster])
        for cluster, terms in enumerate(previous.profiles.best_terms(TOP_TERMS))
    ]
    return assigned.select(np.flatnonzero(survives))


def with_new_classes(sample: Sample, kept: Grouping, previous: Model) -> Grouping:
    before = _reindexed(previous.profiles.shares, previous.space, sample.space)
    before = before[:, [previous.columns.index(name) for name in kept.names]]
    has_grown = sample.profiles(kept).shares > CHANGE * before
    new = strangers(sample, len(kept.names), partial(_are_new, sample, kept, has_grown))
    members = np.hstack([kept.members * ~new.any(axis=1, keepdims=True), new])
    return Grouping(kept.names + ("",) * new.shape[1], members).select(np.flatnonzero(members.any(axis=0)))


def carry_on(sample: Sample, grouping: Grouping, previous: Model) -> Grouping:
    """One step of EM, with the earlier boundary through the gaps. Drawing it anew would move pages."""
    has_gaps = previous.kmeans_seed is None and len(previous.boundaries) > len(grouping.boundaries)
    if "" in grouping.names or not has_gaps:
        return sample.polish(grouping)
    old = previous.boundaries[-1].select(np.array([previous.columns.index(name) for name in grouping.names]))
    coefficients = _reindexed(old.coefficients, previous.space, sample.space)
    gaps = Boundary(np.sqrt(sample.space.idf), coefficients, old.intercepts)
    return sample.settle(replace(grouping, boundaries=(*grouping.boundaries, gaps)), 1)


def _are_new(sample: Sample, kept: Grouping, has_grown: np.ndarray, groups: Grouping) -> np.ndarray:
    """A group's terms are judged within the old cluster of most of its pages, which may itself grow."""
    overlaps = groups.members.T @ kept.members
    is_homeless = 2 * overlaps.sum(axis=1) < groups.members.sum(axis=0)
    top_terms = zip(sample.profiles(groups).best_terms(TOP_TERMS), overlaps.argmax(axis=1), strict=True)
    return is_homeless | np.array([_mostly(has_grown[terms, home]) for terms, home in top_terms])


def _reindexed(by_term: np.ndarray, source: Space, target: Space) -> np.ndarray:
    """The rows for the target's terms, with zeros for those that the source lacks."""
    places = pc.index_in(target.terms, source.terms).fill_null(-1).to_numpy()
    return by_term[places] * (places >= 0)[:, None]


def _mostly(tests: np.ndarray) -> bool:
    return bool(2 * tests.sum() > len(tests))
