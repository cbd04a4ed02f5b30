"""The learner on a plain list of strings.

There are no counter-examples, so the regexes chosen are those that describe the list in the fewest bits.
"""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from nonword_spark.patterns.atoms import tame
from nonword_spark.patterns.buckets import group_terms
from nonword_spark.patterns.learning import add_examples
from nonword_spark.patterns.pattern import Pattern
from nonword_spark.patterns.regexes import render
from nonword_spark.patterns.settings import PatternSettings


def learn_from_strings(strings: Sequence[str], settings: PatternSettings) -> list[Pattern]:
    """Regexes that between them match every string, the one that matches most first."""
    counts = Counter(strings)
    terms = pa.array(sorted(counts), pa.string())
    groups = group_terms({"": terms}, settings)[""]
    patterns = [Pattern("", render(tame(group.aggregate))) for group in groups]
    return add_examples(patterns, pa.table({"cluster": [""] * len(terms), "term": terms}))
