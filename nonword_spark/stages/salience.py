"""Stage 4: how well each non-word marks each cluster."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql.types import DoubleType, StructType

from nonword_spark import files
from nonword_spark.engine.tasks import gather, in_chunks
from nonword_spark.patterns.salience import score_salience, select_rows
from nonword_spark.patterns.settings import PatternSettings
from nonword_spark.patterns.tally import ClusterSizes
from nonword_spark.stages.corpus import Corpus
from nonword_spark.stages.tallies import term_totals
from nonword_spark.store.schemas import SALIENCE
from nonword_spark.store.tables import part_name, part_writer, write_table
from nonword_spark.text.counts import TermCounts


def write_salience(classed: Corpus, sizes: ClusterSizes, settings: PatternSettings, folder: str) -> pa.Table:
    """Write the whole table, and return the bounded part of it that patterns are learned from."""
    totals = term_totals(classed, ["nonwords", "nonword_counts"], _nonwords)
    schema = StructType(list(totals.schema))
    for name in "salience", "tie_break", "draw":
        schema.add(name, DoubleType())

    def score_and_select(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return _selected(settings, _scored(batches, sizes, settings, folder))

    selected = gather(totals.mapInArrow(score_and_select, schema), partial(_selected, settings))
    if not files.exists(folder):
        write_table(folder, SALIENCE.empty_table())
    return selected


def _nonwords(pages: pa.RecordBatch) -> TermCounts:
    return TermCounts.from_columns(pages["nonwords"], pages["nonword_counts"])


def _scored(
    batches: Iterable[pa.RecordBatch], sizes: ClusterSizes, settings: PatternSettings, folder: str
) -> Iterator[pa.RecordBatch]:
    task = TaskContext.get()
    with part_writer(files.join(folder, part_name(task.partitionId() if task else 0)), SALIENCE) as write:
        for totals in in_chunks(batches):
            scored = score_salience(totals, sizes, settings)
            write(scored.select(SALIENCE.names).cast(SALIENCE))
            yield from scored.to_batches()


def _selected(settings: PatternSettings, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    kept: list[pa.Table] = []
    for rows in in_chunks(batches):
        kept = [select_rows(pa.concat_tables([*kept, rows]), settings)]
    for rows in kept:
        yield from rows.to_batches()
