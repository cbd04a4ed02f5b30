"""The learner on a plain list of strings.

There are no counter-examples, so the regexes chosen are those that describe the list in the fewest bits.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nonword_spark.errors import UsageError
from nonword_spark.patterns.atoms import MAX_TERM_LENGTH, Shape, tame
from nonword_spark.patterns.buckets import group_terms
from nonword_spark.patterns.candidates import merge_neighbours, neat
from nonword_spark.patterns.examples import add_examples
from nonword_spark.patterns.matching import Matcher
from nonword_spark.patterns.pattern import Pattern
from nonword_spark.patterns.profiles import profile, profiles
from nonword_spark.patterns.regexes import render
from nonword_spark.patterns.salience import hash_terms
from nonword_spark.patterns.scanning import Scanner
from nonword_spark.patterns.selection import Offer, bits_saved, choose
from nonword_spark.patterns.settings import PatternSettings

CLUSTER = "strings"
SAMPLE_CHARACTERS = 20_000
MOST_PROFILES_MERGED = 64
ROUNDS = 3
PATTERN_BITS, ATOM_BITS = 6, 6
# Every string must be matched, so matching one is worth more than any regex costs.
MATCH_BITS = 1e7
# Paid for each character matched, so that a regex inside another must say much more to be kept.
OVERLAP_BITS = 0.75


def learn_from_strings(strings: Sequence[str], settings: PatternSettings) -> list[Pattern]:
    """Regexes that between them match every string, the one that matches most first."""
    counts = Counter(strings)
    if len(longest := max(counts, key=len, default="")) > MAX_TERM_LENGTH:
        raise UsageError(f"a string may have {MAX_TERM_LENGTH} characters; {longest[:30]!r}... has {len(longest)}")
    terms = pa.array(sorted(counts), pa.string())
    terms = terms.take(np.argsort(hash_terms(terms), kind="stable"))
    regexes = dict.fromkeys(map(render, _shapes(terms.filter(pc.not_equal(terms, "")), settings)))
    patterns = [Pattern(CLUSTER, regex) for regex in [*regexes, *[""] * ("" in counts)]]
    patterns = add_examples(patterns, pa.table({"cluster": pa.repeat(CLUSTER, len(terms)), "term": terms}))
    lines = Matcher(patterns).match_terms(terms).T @ np.array([counts[term] for term in terms.to_pylist()], int)
    measured = [replace(p, docs=n, mutuality=n / len(strings)) for p, n in zip(patterns, lines.tolist(), strict=True)]
    return sorted(measured, key=lambda pattern: (-pattern.docs, pattern.regex))


def _shapes(terms: pa.StringArray, settings: PatternSettings) -> list[Shape]:
    if not len(terms):
        return []
    if settings.widen:
        return _describe_all(terms, settings)
    return [tame(group.aggregate) for group in group_terms({CLUSTER: terms}, settings)[CLUSTER]]


def _describe_all(terms: pa.StringArray, settings: PatternSettings) -> list[Shape]:
    """Describe a sample, then a sample of what that missed, and in the end all that is left in one regex."""
    shapes: list[Shape] = []
    for _ in range(ROUNDS):
        shapes += _describe(terms.filter(pc.utf8_length(terms).to_numpy().cumsum() <= SAMPLE_CHARACTERS), settings)
        terms = _missed(shapes, terms)
        if not len(terms):
            return shapes
    return [*shapes, profile(terms.to_pylist())]


def _missed(shapes: Sequence[Shape], terms: pa.StringArray) -> pa.StringArray:
    return terms.filter(np.diff(Scanner(shapes).scan(terms).indptr) == 0)


def _describe(terms: pa.StringArray, settings: PatternSettings) -> list[Shape]:
    """First the formats that pay for themselves, then whatever it takes to match the strays."""
    shapes = list(dict.fromkeys(profiles(terms.to_pylist())))
    shapes = _best(shapes + neat(merge_neighbours(shapes[:MOST_PROFILES_MERGED], settings)), terms, 0)
    if strays := _missed(shapes, terms).to_pylist():
        shapes += profiles(strays)
    for _ in range(ROUNDS):
        shapes = _best(shapes + neat(merge_neighbours(shapes, settings)), terms, MATCH_BITS)
    return shapes


def _best(shapes: Sequence[Shape], terms: pa.StringArray, match_bits: float) -> list[Shape]:
    shapes = list(dict.fromkeys(shapes))
    matched, lengths = Scanner(shapes).scan(terms).T.tocsr(), pc.utf8_length(terms).to_numpy()
    offers = []
    for shape, own in zip(shapes, np.split(matched.indices, matched.indptr[1:-1]), strict=True):
        saved = bits_saved(shape, lengths[own])
        cost = PATTERN_BITS + ATOM_BITS * len(shape) + OVERLAP_BITS * lengths[own].sum()
        offers.append(Offer(own, saved, saved + match_bits, cost))
    return [shapes[number] for number in choose(offers, len(terms), len(terms))]
