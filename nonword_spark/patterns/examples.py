"""The terms that patterns match in their own clusters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nonword_spark.patterns.matching import Matcher
from nonword_spark.patterns.pattern import Pattern

EXAMPLES = 5


def _own_matches(patterns: Sequence[Pattern], rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of row and pattern where the pattern matches the row's term and is of the row's cluster."""
    found = Matcher(patterns).match_terms(rows["term"].combine_chunks()).tocoo()
    names = rows["cluster"].combine_chunks().dictionary_encode()
    owners = pc.index_in(pa.array([pattern.cluster for pattern in patterns], pa.string()), names.dictionary)
    own = names.indices.to_numpy()[found.row] == owners.fill_null(-1).to_numpy()[found.col]
    return found.row[own], found.col[own]


def matched_rows(patterns: Sequence[Pattern], rows: pa.Table) -> np.ndarray:
    return np.bincount(_own_matches(patterns, rows)[0], minlength=len(rows)) > 0


def add_examples(patterns: Sequence[Pattern], rows: pa.Table) -> list[Pattern]:
    """Count the terms that each pattern matches in its cluster's rows, and take the first few as examples."""
    matched, numbers = _own_matches(patterns, rows)
    counts = np.bincount(numbers, minlength=len(patterns))
    by_pattern = np.split(matched[np.argsort(numbers, kind="stable")], np.cumsum(counts))
    terms = rows["term"].combine_chunks()
    return [
        pattern
        if pattern.origin == "words"
        else replace(pattern, terms=len(own), examples=tuple(terms.take(own[:EXAMPLES]).to_pylist()))
        for pattern, own in zip(patterns, by_pattern, strict=False)
    ]
