"""Group a sample that has no labels: afresh, around the user's patterns, or on from an earlier model."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow.compute as pc

from nonword_spark.clustering.arrays import one_hot
from nonword_spark.clustering.discovery import count_clusters, discover, strangers
from nonword_spark.clustering.model import Model
from nonword_spark.clustering.naming import SAME_CLUSTER_OVERLAP, inherit_names
from nonword_spark.clustering.pages import codes_of
from nonword_spark.clustering.sample import Grouping, Sample
from nonword_spark.clustering.scorers import votes
from nonword_spark.patterns.matching import Matcher
from nonword_spark.patterns.rules import Rules

# A group is a new class if most of its top terms were less than half as common before.
NEW_CLASS_TERMS, NEW_CLASS_GROWTH = 30, 2.0


def group(sample: Sample, clusters: int | None, rules: Rules, previous: Model | None) -> Grouping:
    seeds, classes = _seeds(sample, rules)
    if previous is None or previous.is_labelled:
        return _afresh(sample, clusters, seeds, classes)
    codes = codes_of(previous.assign(sample.pages)[0], previous.clusters)
    kept = Grouping(previous.clusters, one_hot(codes, len(previous.clusters)))
    kept = kept.select(np.flatnonzero(kept.members.any(axis=0)))
    if not kept.names or clusters not in (None, len(kept.names)) or set(classes) - set(kept.names):
        return inherit_names(
            _afresh(sample, clusters, seeds, classes), codes, previous.clusters, SAME_CLUSTER_OVERLAP
        )
    if clusters is None:
        kept = _with_new_classes(sample, kept, previous)
    return sample.polish(_pin(kept, seeds, classes))


def _afresh(sample: Sample, clusters: int | None, seeds: np.ndarray, classes: list[str]) -> Grouping:
    found = discover(sample, clusters or max(count_clusters(sample), len(classes)))
    if not classes:
        return found
    named = replace(inherit_names(found, seeds, classes, 0), boundaries=())
    return sample.polish(sample.settle(_pin(named, seeds, classes), 6))


def _seeds(sample: Sample, rules: Rules) -> tuple[np.ndarray, list[str]]:
    """The classes whose own patterns pick out some pages, and each page's place among them, or -1."""
    if not rules.patterns():
        return np.full(len(sample), -1), []
    cast = votes(Matcher(rules.patterns()), sample.pages, rules.clusters)
    is_clear = 3 * cast.max(axis=1) > 2 * cast.sum(axis=1)
    seeded, places = np.unique(cast[is_clear].argmax(axis=1), return_inverse=True)
    seeds = np.full(len(sample), -1)
    seeds[is_clear] = places
    return seeds, [rules.clusters[place] for place in seeded]


def _pin(grouping: Grouping, seeds: np.ndarray, classes: list[str]) -> Grouping:
    places = np.array(
        [*(grouping.names.index(name) if name in grouping.names else -1 for name in classes), -1]
    )
    return replace(grouping, pinned=places[seeds]).with_members(grouping.members)


def _with_new_classes(sample: Sample, kept: Grouping, previous: Model) -> Grouping:
    new = strangers(sample, len(kept.names), partial(_has_new_terms, sample, previous))
    members = np.hstack([kept.members * ~new.any(axis=1, keepdims=True), new])
    grown = Grouping(kept.names + ("",) * new.shape[1], members)
    return grown.select(np.flatnonzero(members.any(axis=0)))


def _has_new_terms(sample: Sample, previous: Model, groups: Grouping) -> np.ndarray:
    old = previous.space
    places = pc.index_in(sample.space.terms, old.terms).fill_null(-1).to_numpy()
    # A term that the old model lacks was at most as common as the rarest that it has.
    growth = sample.space.rates / np.append(old.rates, old.rates.min())[places]
    top_terms = sample.profiles(groups).best_terms(NEW_CLASS_TERMS)
    return np.array([2 * (growth[terms] > NEW_CLASS_GROWTH).sum() > len(terms) for terms in top_terms])
