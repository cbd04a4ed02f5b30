"""Find clusters, and their number, without labels."""

from collections.abc import Callable

import numpy as np

from nonword_spark.clustering.arrays import one_hot
from nonword_spark.clustering.neighbours import information, modularity
from nonword_spark.clustering.sample import Grouping, Sample

# No fewer pages than this are taken for a class that nobody asked for.
FEWEST_PAGES = 5


def discover(sample: Sample, clusters: int) -> Grouping:
    """The best of several starts and their consensus. Clusters that no page is left in are dropped."""

    def merit(grouping: Grouping) -> float:
        return information(sample.graph, grouping.members)

    tried = [sample.start(clusters, attempt) for attempt in range(sample.settings.starts)]
    tried.sort(key=merit, reverse=True)
    better_half = np.hstack([grouping.members for grouping in tried[: (len(tried) + 1) // 2]])
    consensus = [sample.settle(sample.kmeans(better_half, clusters, attempt), 2) for attempt in range(2)]
    best = max(map(sample.polish, [*tried[:2], *consensus]), key=merit)
    return best.select(np.flatnonzero(best.sizes))


def count_clusters(sample: Sample) -> int:
    sizes = [size for size in (2, 3, 4, 5, 6, 8, 10, 13, 16, 20) if size * FEWEST_PAGES <= len(sample)]
    return max(sizes, key=lambda size: modularity(sample.graph, sample.start(size, 0).members), default=1)


def strangers(sample: Sample, known: int, is_strange: Callable[[Grouping], np.ndarray]) -> np.ndarray:
    """Pages by groups: those groups of a fresh clustering that are none of the known classes.

    A small class stands apart only in a fine clustering, which breaks a large one up. So this takes the
    coarsest that finds nearly as many pages as any.
    """
    found = [np.zeros((len(sample), 0), np.float32)]
    for size in sorted({known + 1, known + 2, round(1.5 * known) + 3, 2 * known + 6}):
        if size * FEWEST_PAGES <= len(sample):
            groups = sample.start(size, 0)
            found.append(one_hot(groups.best, size)[:, is_strange(groups) & (groups.sizes >= FEWEST_PAGES)])
    most = max(members.sum() for members in found)
    return next(members for members in found if members.sum() >= 0.8 * most)
