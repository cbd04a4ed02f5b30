"""Run plain functions on the executors. All go through `mapInArrow`, so that they share one pool of workers."""

import gc
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

Task = TypeVar("Task")
Result = TypeVar("Result")

PICKLED = pa.schema({"number": pa.int64(), "value": pa.binary()})
WAVES = 4
FAN_IN = 16
ROWS_AT_ONCE = 500_000


def is_local(spark: SparkSession) -> bool:
    return str(spark.sparkContext.master).partition("[")[0] == "local"


def slots(spark: SparkSession) -> int:
    return spark.sparkContext.defaultParallelism


def rows_from(
    spark: SparkSession,
    tasks: Sequence[Task],
    produce: Callable[[Iterator[Task]], Iterable[pa.Table | pa.RecordBatch]],
    schema: pa.Schema,
    partitions: int | None = None,
) -> DataFrame:
    """A DataFrame of the rows that `produce` makes from each partition's share of the tasks."""
    # Pickled one by one, so that a worker unpacks only its own.
    packed = spark.sparkContext.broadcast([cloudpickle.dumps(task) for task in tasks])

    def run(numbers: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        share = (pickle.loads(packed.value[number]) for batch in numbers for number in batch["id"].to_pylist())
        for rows in produce(share):
            yield from pa.table(rows).select(schema.names).cast(schema).to_batches()
        # Spark collects garbage after every task. Going over all libraries and caches would take longer than most.
        gc.collect()
        gc.freeze()

    count = max(1, min(len(tasks), partitions or WAVES * slots(spark)))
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
            yield pa.table([[number], [pickle.dumps(function(task))]], schema=PICKLED)

    numbered = list(enumerate(tasks))
    if not numbered:
        return []
    results = rows_from(spark, numbered, produce, PICKLED, partitions).toArrow().sort_by("number")
    return [pickle.loads(value.as_buffer()) for value in results["value"]]


def gather(summaries: DataFrame, combine: Callable[[Iterable[pa.RecordBatch]], Iterator[pa.RecordBatch]]) -> pa.Table:
    """Combine the summaries of all partitions into one. On a large cluster, executors combine them first."""
    spark = summaries.sparkSession
    if max(WAVES * slots(spark), int(spark.conf.get("spark.sql.shuffle.partitions") or 0)) > FAN_IN:
        summaries = summaries.repartition(FAN_IN).mapInArrow(combine, summaries.schema)
    gathered = summaries.toArrow()
    return pa.Table.from_batches(combine(gathered.to_batches()), gathered.schema)


def in_chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Small batches joined into tables that are worth a call each."""
    waiting: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        waiting.append(batch)
        if sum(map(len, waiting)) >= ROWS_AT_ONCE:
            yield pa.Table.from_batches(waiting).combine_chunks()
            waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting).combine_chunks()
