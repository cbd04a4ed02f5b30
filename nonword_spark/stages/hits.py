"""How many pages and hosts of each cluster every pattern hits."""

from collections.abc import Sequence

import pyarrow as pa

from nonword_spark.patterns.checking import measure_patterns
from nonword_spark.patterns.matching import Matcher
from nonword_spark.patterns.pattern import Pattern
from nonword_spark.stages.corpus import Corpus
from nonword_spark.stages.tallies import cluster_sizes, term_totals
from nonword_spark.text.counts import TermCounts


def count_hits(classed: Corpus, patterns: Sequence[Pattern]) -> pa.Table:
    matcher = Matcher(patterns)

    def hits(pages: pa.RecordBatch) -> TermCounts:
        nonwords = TermCounts.from_columns(pages["nonwords"], pages["nonword_counts"])
        return matcher.hits(nonwords, TermCounts.from_columns(pages["words"], pages["word_counts"]))

    return term_totals(classed, ["words", "word_counts", "nonwords", "nonword_counts"], hits)


def recount_patterns(assigned: Corpus, patterns: Sequence[Pattern]) -> list[Pattern]:
    """The patterns with their figures for the final clusters, from the hits that `assignments/` lists."""

    def listed(pages: pa.RecordBatch) -> TermCounts:
        matches = pages["matches"]
        found = matches.flatten()
        offsets = pa.array(matches.offsets.to_numpy() - matches.offsets[0].as_py())
        columns = found.field("pattern_id"), found.field("tokens").value_lengths()
        return TermCounts.from_columns(*(pa.ListArray.from_arrays(offsets, column) for column in columns))

    if not patterns:
        return []
    return measure_patterns(patterns, term_totals(assigned, ["matches"], listed), cluster_sizes(assigned))
