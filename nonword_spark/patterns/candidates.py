"""From groups to candidates: widen their aggregates, and later merge the neighbours among the winners."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from nonword_spark.patterns.atoms import Shape, tame
from nonword_spark.patterns.buckets import Group
from nonword_spark.patterns.distance import Ruler
from nonword_spark.patterns.settings import PatternSettings
from nonword_spark.patterns.widening import widenings

NEIGHBOURS = 3
MERGE_DISTANCE = 0.25


def propose(groups: Iterable[Group]) -> Counter[Shape]:
    """The widenings of the groups' aggregates, each with the number of terms behind it."""
    support: Counter[Shape] = Counter()
    for group in groups:
        support.update(dict.fromkeys(widenings(group.aggregate), group.terms))
    return support


def best_supported(support: Counter[Shape], least: int, limit: int) -> list[Shape]:
    return list(dict.fromkeys(tame(shape) for shape, terms in support.most_common(limit) if terms >= least))


def merge_neighbours(shapes: Sequence[Shape], settings: PatternSettings) -> list[Shape]:
    """The aggregates of each shape with its nearest few: `[0-9]+GB` and `[0-9]+ GB` give `[0-9]+ ?GB`."""
    if len(shapes) < 2:
        return []
    ruler = Ruler(shapes, settings)
    packed = ruler.pack(shapes)
    distances = ruler.distances(packed, packed)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :NEIGHBOURS].tolist()
    pairs = {
        (min(i, j), max(i, j))
        for i, row in enumerate(nearest)
        for j in row
        if distances[i, j] <= MERGE_DISTANCE
    }
    return [tame(ruler.aggregate([shapes[i], shapes[j]])) for i, j in sorted(pairs)]
