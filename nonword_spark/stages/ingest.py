"""Stage 1: from the input to `documents/` and `skipped/`, a file for each task."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial

import pyarrow as pa
from pyspark.sql import SparkSession

from nonword_spark import files
from nonword_spark.crawl.records import Skip
from nonword_spark.engine.tasks import parallel_map
from nonword_spark.stages.inputs import Reading
from nonword_spark.store.intake import Intake
from nonword_spark.store.models import TrainedModel
from nonword_spark.store.schemas import ASSIGNMENTS, DOCUMENTS, SKIPPED
from nonword_spark.store.tables import part_name, part_writer, write_part


@dataclass(frozen=True)
class Task:
    folder: str
    number: int
    reading: Reading

    def file(self, table: str) -> str:
        return files.join(self.folder, table, part_name(self.number))


def tasks_for(folder: str, readings: Sequence[Reading]) -> list[Task]:
    return [Task(folder, number, reading) for number, reading in enumerate(readings)]


def ingest(spark: SparkSession, tasks: Sequence[Task], model: TrainedModel | None = None) -> list[Intake]:
    """Run the tasks. With a model, the same pass writes `assignments/`."""
    return parallel_map(spark, partial(write_task, model), tasks, partitions=len(tasks))


def write_task(model: TrainedModel | None, task: Task) -> Intake:
    intake, skips = Intake(parts=1), []
    with ExitStack() as writers:
        write_documents = writers.enter_context(part_writer(task.file("documents"), DOCUMENTS))
        if model:
            write_assignments = writers.enter_context(part_writer(task.file("assignments"), ASSIGNMENTS))
        for item in task.reading():
            intake.count(item)
            if isinstance(item, Skip):
                skips.append(asdict(item))
            elif isinstance(item, pa.RecordBatch):
                write_documents(item)
                if model:
                    write_assignments(model.assign(item))
    if skips or task.number == 0:
        write_part(task.file("skipped"), pa.Table.from_pylist(skips, SKIPPED))
    return intake
