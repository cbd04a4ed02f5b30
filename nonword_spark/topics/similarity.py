"""The default algorithm: group the passages that share words, then name each group."""

import numpy as np
import scipy.sparse as sp
from scipy.cluster.hierarchy import fcluster, linkage

from nonword_spark.topics.groups import Group
from nonword_spark.topics.labels import Labeller
from nonword_spark.topics.passages import Passages
from nonword_spark.topics.phrases import MIN_PASSAGES, Phrases
from nonword_spark.topics.settings import TopicSettings
from nonword_spark.topics.vectors import DECIMALS, document_frequencies, scale_columns, tally, unit_rows

FIELD_WEIGHTS = (2.0, 1.0, 1.0)
WEAK_WEIGHT = 0.2
# Linking takes quadratic time, so only this many passages found the groups; the rest then join them.
LINKED = 2000
ROUNDS = 3
NO_GROUP = -1
REL = 0.6
STAY = 0.5


def group_by_similarity(phrases: Phrases, settings: TopicSettings, relative: float = REL) -> list[Group]:
    vectors = _vectors(phrases)
    numbers, threshold = _link(vectors[:LINKED], settings, relative)
    numbers = np.pad(numbers, (0, vectors.shape[0] - len(numbers)), constant_values=NO_GROUP)
    for _ in range(ROUNDS):
        numbers = _move_to_nearest(vectors, numbers, threshold)
    return _name_groups(vectors, _renumber(numbers, settings.max_topics), phrases, settings)


def term_worth(passages: Passages) -> np.ndarray:
    """How much each term can say about meaning, before it is counted."""
    return np.where(passages.is_weak | passages.is_fragment, WEAK_WEIGHT, 1.0) * ~passages.in_query


def _vectors(phrases: Phrases) -> sp.csr_array:
    """A column for each term, then one for each pair of a query word and its neighbour, as in "Atari Jaguar"."""
    passages = phrases.passages
    terms, worth = phrases.terms(), term_worth(passages)
    pairs = np.flatnonzero((phrases.lengths == 2) & (terms @ passages.in_query == 1))
    counts = sp.hstack([passages.counts(FIELD_WEIGHTS), phrases.holders()[:, pairs]], format="csr")
    frequencies = document_frequencies(counts)
    # Unlike idf, this keeps the weight of the words that a whole meaning shares.
    rarity = 1 - frequencies / (passages.size + 1)
    vectors = unit_rows(scale_columns(counts.log1p(), np.append(worth, (terms @ worth)[pairs]) * rarity))
    vectors = scale_columns(vectors, frequencies >= MIN_PASSAGES).copy()
    vectors.eliminate_zeros()
    return vectors


def _link(vectors: sp.csr_array, settings: TopicSettings, relative: float) -> tuple[np.ndarray, float]:
    """Average-link clustering."""
    cosines = (vectors @ vectors.T).toarray()[np.triu_indices(vectors.shape[0], 1)].round(DECIMALS)
    threshold = max(settings.min_similarity, relative * cosines.mean())
    numbers = fcluster(linkage(np.maximum(1 - cosines, 0), "average"), 1 - threshold, "distance")
    return _renumber(numbers, settings.max_topics), threshold


def _renumber(numbers: np.ndarray, most: int) -> np.ndarray:
    """Number the groups from the largest; dissolve those of one passage and those past the most."""
    sizes = np.bincount(numbers[numbers != NO_GROUP])
    largest = np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes >= MIN_PASSAGES))]
    renamed = np.full(len(sizes) + 1, NO_GROUP)
    renamed[largest] = np.arange(len(largest))
    return renamed[numbers]


def _membership(numbers: np.ndarray) -> sp.csr_array:
    members = np.flatnonzero(numbers != NO_GROUP)
    return tally(numbers[members], members, (numbers.max() + 1, len(numbers)))


def _move_to_nearest(vectors: sp.csr_array, numbers: np.ndarray, threshold: float) -> np.ndarray:
    """A step of k-means in which no passage counts towards its own group."""
    if numbers.max() == NO_GROUP:
        return numbers
    membership = _membership(numbers)
    own = membership.T.toarray()
    sums = (vectors @ (membership @ vectors).T).toarray() - own * vectors.power(2).sum(axis=1)[:, None]
    others = np.maximum(own.sum(axis=0) - own, 1)
    pull = np.where(sums / others >= STAY * threshold, sums / np.sqrt(others), 0).round(DECIMALS)
    return np.where(pull.any(axis=1), pull.argmax(axis=1), NO_GROUP)


def _name_groups(
    vectors: sp.csr_array, numbers: np.ndarray, phrases: Phrases, settings: TopicSettings
) -> list[Group]:
    labeller = Labeller(phrases, settings.phrases_per_name)
    groups: dict[str, Group] = {}
    for number in range(numbers.max() + 1):
        is_member = numbers == number
        centre = is_member @ vectors
        names = labeller.names(centre[: len(phrases.passages.terms)], is_member)
        if label := next((name for name, _ in names if name.lower() not in groups), None):
            members = np.flatnonzero(is_member)
            cosines = ((vectors @ centre)[members] / np.linalg.norm(centre)).round(DECIMALS)
            order = np.argsort(-cosines, kind="stable")
            groups[label.lower()] = Group(label, float(cosines.sum()), members[order])
    return list(groups.values())
