"""Check candidates against the pages for mutuality and distinction, and rank those that pass."""

from collections.abc import Sequence
from dataclasses import replace
from math import log2

import numpy as np
import pyarrow as pa

from nonword_spark.patterns.pattern import Pattern
from nonword_spark.patterns.regexes import parse
from nonword_spark.patterns.selection import bits_saved
from nonword_spark.patterns.settings import PatternSettings
from nonword_spark.patterns.tally import ClusterSizes


def check_patterns(
    candidates: Sequence[Pattern], hit_totals: pa.Table, sizes: ClusterSizes, settings: PatternSettings
) -> list[Pattern]:
    """The patterns that pass, with their figures: the user's first, then the best for a person to read.

    `hit_totals` is `total(tally(Matcher(candidates).hits(...), ...))`.
    """
    hits: dict[str, dict[str, tuple[int, int]]] = {}
    for row in hit_totals.to_pylist():
        hits.setdefault(row["term"], {})[row["cluster"]] = (row["docs"], row["hosts"])
    measured = [_measure(pattern, hits.get(pattern.pattern_id, {}), sizes) for pattern in candidates]
    passed = [
        pattern for pattern in measured if pattern.origin != "learned" or _passes(pattern, sizes, settings)
    ]
    return sorted(passed, key=lambda p: (p.origin == "learned", -_interest(p), p.cluster, p.regex))


def _measure(pattern: Pattern, hits: dict[str, tuple[int, int]], sizes: ClusterSizes) -> Pattern:
    docs, hosts = hits.get(pattern.cluster, (0, 0))
    spread = sorted(((cluster, pages) for cluster, (pages, _) in hits.items()), key=lambda x: (-x[1], x[0]))
    size, all_docs = sizes.docs.get(pattern.cluster, 0), sum(pages for _, pages in spread)
    on_pages = (docs + size / max(sizes.all_docs, 1)) / (all_docs + 1) if docs else 0.0
    return replace(
        pattern,
        docs=docs,
        hosts=hosts,
        mutuality=docs / max(size, 1),
        distinction=min(pattern.distinction, on_pages),
        spread=tuple(spread),
    )


def _passes(pattern: Pattern, sizes: ClusterSizes, settings: PatternSettings) -> bool:
    elsewhere = sum(pages for cluster, pages in pattern.spread if cluster != pattern.cluster)
    rate_elsewhere = elsewhere / max(sizes.all_docs - sizes.docs[pattern.cluster], 1)
    return (
        pattern.docs >= settings.min_docs
        and pattern.hosts >= min(settings.min_hosts, sizes.hosts[pattern.cluster] // 3)
        and pattern.mutuality >= max(settings.min_mutuality, settings.min_lift * rate_elsewhere)
        and pattern.distinction >= settings.min_distinction
    )


def _interest(pattern: Pattern) -> float:
    shape = parse(pattern.regex)
    lengths = np.array([len(example) for example in pattern.examples])
    saved = bits_saved(shape, lengths).mean() if shape and len(lengths) else 1
    return pattern.docs**0.5 * pattern.distinction**4 * log2(1 + pattern.terms) * min(saved, 30)
