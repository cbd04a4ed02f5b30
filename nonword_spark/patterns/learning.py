"""From the salience table to candidate patterns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nonword_spark.clustering.pages import OTHER
from nonword_spark.patterns.atoms import MAX_TERM_LENGTH, tame
from nonword_spark.patterns.buckets import Group, ParallelMap, group_terms
from nonword_spark.patterns.evidence import Evidence
from nonword_spark.patterns.generalising import generalise
from nonword_spark.patterns.matching import Matcher
from nonword_spark.patterns.pattern import Pattern
from nonword_spark.patterns.regexes import render
from nonword_spark.patterns.rules import Rules
from nonword_spark.patterns.salience import sample_positions, select_rows
from nonword_spark.patterns.settings import PatternSettings
from nonword_spark.patterns.tally import ClusterSizes

EXAMPLES = 5


def learn_patterns(
    scored: pa.Table,
    sizes: ClusterSizes,
    settings: PatternSettings,
    rules: Rules,
    *,
    parallel_map: ParallelMap = map,
) -> list[Pattern]:
    """The user's patterns and the learned ones, ready for `check_patterns`.

    `scored` has all the columns that `score_salience` returns, and at least the rows that `select_rows` keeps,
    in any order. `parallel_map` must return the results in the order of the tasks.
    """
    rows = select_rows(scored, settings)
    given = rules.patterns()
    learned = _learn(rows, sizes, settings, rules, given, parallel_map) if settings.learn else []
    if settings.user_patterns == "filter":
        given = [pattern for pattern in given if pattern.origin == "pinned"]
    distinct = {pattern.pattern_id: pattern for pattern in [*learned, *given]}
    return add_examples(list(distinct.values()), rows)


def _learn(
    rows: pa.Table,
    sizes: ClusterSizes,
    settings: PatternSettings,
    rules: Rules,
    given: list[Pattern],
    parallel_map: ParallelMap,
) -> list[Pattern]:
    banned = rules.bans(sorted(sizes.docs))
    wanted = ~_matched_rows(banned, rows) & (
        _matched_rows(given, rows) == (settings.user_patterns == "filter")
    )
    salient = _salient_terms(rows, wanted, settings)
    if not salient:
        return []
    groups = group_terms(salient, settings, parallel_map)
    refused = {(pattern.cluster, pattern.regex) for pattern in banned}
    if not settings.widen:
        return _aggregates(groups, settings)
    sample = rows.take(sample_positions(rows, settings))
    evidence = Evidence.from_rows(sample.filter(_holds_digit(sample["term"])), sizes)
    trials = generalise(groups, evidence, lambda *pattern: pattern not in refused, settings, parallel_map)
    return [
        Pattern(evidence.clusters[trial.cluster], render(trial.shape), distinction=float(trial.distinction))
        for trial in trials
    ]


def _holds_digit(terms: pa.ChunkedArray) -> np.ndarray:
    return pc.match_substring_regex(terms, "[0-9]").to_numpy()


def _salient_terms(
    rows: pa.Table, wanted: np.ndarray, settings: PatternSettings
) -> dict[str, pa.StringArray]:
    """Each cluster's terms to learn from, most salient first."""
    wanted = wanted & (pc.utf8_length(rows["term"]).to_numpy() <= MAX_TERM_LENGTH)
    if settings.widen:
        wanted &= _holds_digit(rows["term"]) & (2 * rows["docs"].to_numpy() >= rows["all_docs"].to_numpy())
    rows = rows.filter(wanted)
    return {
        cluster: rows["term"]
        .filter(pc.equal(rows["cluster"], cluster))[: settings.salient_terms]
        .combine_chunks()
        for cluster in rows["cluster"].unique().to_pylist()
        if cluster != OTHER
    }


def _aggregates(groups: Mapping[str, list[Group]], settings: PatternSettings) -> list[Pattern]:
    """One pattern for each group. Past the limit, each cluster's smallest groups go."""
    placed = sorted(
        (place, cluster, group.aggregate)
        for cluster, found in groups.items()
        for place, group in enumerate(found[: settings.max_patterns])
    )
    return [Pattern(cluster, render(tame(shape))) for _, cluster, shape in placed[: settings.max_patterns]]


def _own_matches(patterns: Sequence[Pattern], rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of row and pattern where the pattern matches the row's term and is of the row's cluster."""
    found = Matcher(patterns).match_terms(rows["term"].combine_chunks()).tocoo()
    names = rows["cluster"].combine_chunks().dictionary_encode()
    owners = pc.index_in(pa.array([pattern.cluster for pattern in patterns], pa.string()), names.dictionary)
    own = names.indices.to_numpy()[found.row] == owners.fill_null(-1).to_numpy()[found.col]
    return found.row[own], found.col[own]


def _matched_rows(patterns: Sequence[Pattern], rows: pa.Table) -> np.ndarray:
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
