"""Run plain functions on the executors. All go through `mapInArrow`, so that they share one pool of workers."""

import gc
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, TypeVar

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

Task = TypeVar("Task")
Result = TypeVar("Result")

PICKLED = pa.schema({"number": pa.int64(), "value": pa.binary()})
WAVES = 2
FAN_IN = 8


def is_local(spark: SparkSession) -> bool:
    return str(spark.sparkContext.master).partition("[")[0] == "local"


def slots(spark: SparkSession) -> int:
    return spark.sparkContext.defaultParallelism


def partitions_for(spark: SparkSession, tasks: int, most: int | None = None) -> int:
    return max(1, min(tasks, most or WAVES * slots(spark)))


def rows_from(
    spark: SparkSession,
    tasks: Sequence[Task],
    produce: Callable[[Iterator[Task]], Iterable[pa.Table | pa.RecordBatch]],
    schema: pa.Schema,
    partitions: int | None = None,
) -> DataFrame:
    """A DataFrame of the rows that `produce` makes from each partition's share of the tasks."""
    # Pickled one by one, so that a worker unpacks only its own.
    sent = spark.sparkContext.broadcast([cloudpickle.dumps(task) for task in tasks])

    def run(numbers: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        share = (pickle.loads(sent.value[number]) for batch in numbers for number in batch["id"].to_pylist())
        for rows in produce(share):
            yield from pa.table(rows).select(schema.names).cast(schema).to_batches()
        # Spark collects garbage after every task. Going over all libraries and caches would take longer than most.
        gc.collect()
        gc.freeze()

    count = partitions_for(spark, len(tasks), partitions)
    return spark.range(0, len(tasks), 1, count).mapInArrow(run, from_arrow_schema(schema))


def parallel_map(
    spark: SparkSession,
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    partitions: int | None = None,
) -> list[Result]:
    """Like `map`, with the calls made on the executors."""

    def produce(share: Iterator[tuple[int, Task]]) -> Iterator[pa.Table]:
        for number, task in share:
            yield packed([(number, function(task))])

    numbered = list(enumerate(tasks))
    if not numbered:
        return []
    results = rows_from(spark, numbered, produce, PICKLED, partitions).toArrow().sort_by("number")
    return list(unpacked(results))


def packed(numbered: Iterable[tuple[int, object]]) -> pa.Table:
    """Values as rows that the JVM carries without looking inside."""
    return pa.Table.from_pylist(
        [{"number": number, "value": pickle.dumps(value)} for number, value in numbered], PICKLED
    )


def unpacked(rows: pa.Table | pa.RecordBatch) -> Iterator[Any]:
    return (pickle.loads(value.as_buffer()) for value in rows["value"])


def gather(summaries: DataFrame, count: int, combine: Callable[[Result, Result], Result]) -> Result:
    """Combine up to `count` packed values into one, in a tree, so that no process gets more than a few."""

    def combine_some(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        values = (value for batch in batches for value in unpacked(batch))
        for first in values:
            yield from packed([(0, reduce(combine, values, first))]).to_batches()

    while count > FAN_IN:
        count = -(-count // FAN_IN)
        summaries = summaries.repartition(count).mapInArrow(combine_some, summaries.schema)
    return reduce(combine, unpacked(summaries.toArrow()))
