"""Of all the widenings of the groups, keep the few that best tell the clusters apart."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from nonword_spark.patterns.atoms import Shape
from nonword_spark.patterns.buckets import Group, ParallelMap, spread
from nonword_spark.patterns.candidates import best_supported, merge_neighbours, propose
from nonword_spark.patterns.evidence import Evidence, Trial
from nonword_spark.patterns.regexes import render
from nonword_spark.patterns.selection import Offer, bits_saved, choose
from nonword_spark.patterns.settings import PatternSettings
from nonword_spark.patterns.widening import is_code

SEEDS = 8_000
SEEDS_PER_TASK = 4_000
CANDIDATES = 30_000
MERGE_ROUNDS = 2
MAX_REGEX_LENGTH = 80
PATTERN_BITS = 0.5
REGEX_CHARACTER_BITS = 0.02
SPELLING_WEIGHT = 0.001


def generalise(
    groups: Mapping[str, list[Group]],
    evidence: Evidence,
    is_allowed: Callable[[str, str], bool],
    settings: PatternSettings,
    parallel_map: ParallelMap,
) -> list[Trial]:
    """The chosen shapes. `is_allowed` takes a cluster and a regex."""
    seeds = _share_out(list(groups.values()), SEEDS)
    tasks = [seeds[start : start + SEEDS_PER_TASK] for start in range(0, len(seeds), SEEDS_PER_TASK)]
    support: Counter[Shape] = Counter()
    for part in spread(propose, tasks, parallel_map):
        support.update(part)
    shapes = best_supported(support, settings.min_terms, CANDIDATES)
    lengths = pc.utf8_length(evidence.terms).to_numpy()
    shares = evidence.shares.T.toarray()
    chosen: list[Trial] = []
    for _ in range(1 + MERGE_ROUNDS):
        shapes = [shape for shape in shapes if is_code(shape) and len(render(shape)) <= MAX_REGEX_LENGTH]
        trials = chosen + [
            trial
            for trial in evidence.test(shapes, settings, parallel_map)
            if is_allowed(evidence.clusters[trial.cluster], render(trial.shape))
        ]
        offers = [_offer(trial, shares[trial.cluster], evidence, lengths) for trial in trials]
        chosen = [trials[number] for number in choose(offers, len(lengths), settings.max_patterns)]
        shapes = [
            merged
            for cluster in range(len(evidence.clusters))
            for merged in merge_neighbours(
                [trial.shape for trial in chosen if trial.cluster == cluster], settings
            )
        ]
    return chosen


def _share_out(lists: Sequence[list[Group]], limit: int) -> list[Group]:
    """The first groups of every list in turn."""
    places = sorted(
        (place, number) for number, groups in enumerate(lists) for place in range(min(len(groups), limit))
    )
    return [lists[number][place] for place, number in places[:limit]]


def _offer(trial: Trial, shares: np.ndarray, evidence: Evidence, lengths: np.ndarray) -> Offer:
    """The gain on a term is the bits saved in saying whether it belongs to the cluster."""
    own, sure = shares[trial.terms], min(trial.distinction, 0.999)
    gains = own * np.log2(2 * sure) + (1 - own) * np.log2(2 * (1 - sure))
    gains += SPELLING_WEIGHT * own * bits_saved(trial.shape, lengths[trial.terms])
    cost = PATTERN_BITS + REGEX_CHARACTER_BITS * len(render(trial.shape))
    return Offer(
        trial.terms, np.full(len(own), trial.distinction), gains * evidence.weights[trial.terms], cost
    )
