"""`run`, `ingest` and `apply`: from some input to one output folder."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pyspark.sql import DataFrame

from nonword_spark.config import Settings
from nonword_spark.engine.session import spark_session
from nonword_spark.engine.stages import StageRunner
from nonword_spark.engine.tasks import slots
from nonword_spark.job import Job
from nonword_spark.patterns.pattern import patterns_to_table
from nonword_spark.pipeline import LEARNED, Pipeline
from nonword_spark.report.sentences import counted
from nonword_spark.stages import ingest as ingesting
from nonword_spark.stages.clusters import clusters_table, count_members
from nonword_spark.stages.corpus import Corpus, Layer
from nonword_spark.stages.frames import ingest_frame
from nonword_spark.stages.inputs import Inputs
from nonword_spark.store.bundles import Bundle
from nonword_spark.store.intake import Intake
from nonword_spark.store.manifest import manifest
from nonword_spark.store.models import TrainedModel
from nonword_spark.store.output import Output
from nonword_spark.store.runs import WORK, Run
from nonword_spark.store.schemas import ASSIGNMENTS
from nonword_spark.store.tables import parts_in, write_table

INGESTED = ("documents", "skipped")


def ingest(paths: Sequence[str], out: str, settings: Settings, *, share: float = 1, overwrite: bool = False) -> Run:
    inputs = Inputs.find(paths, settings, share)
    with working_in(out, overwrite, paths) as (output, runner):
        intake, _ = read(inputs, output, runner)
        return output.commit(manifest("ingest", settings, intake, inputs=paths, **runner.facts()), INGESTED)


def run(paths: Sequence[str], out: str, job: Job, *, share: float = 1, overwrite: bool = False) -> Run:
    inputs = Inputs.find(paths, job.settings, share)
    with working_in(out, overwrite, paths) as (output, runner):
        return _learn(job, output, runner, *read(inputs, output, runner), inputs=paths)


def learn_from_frame(pages: DataFrame, out: str, job: Job) -> Run:
    """`run` on a frame of `text`, `url` and `label`, in the frame's own session."""
    output = Output.claim(out)
    # What a frame holds can change unseen, so nothing of an earlier attempt is reused.
    runner = StageRunner(pages.sparkSession, output.path(WORK), last_token=uuid.uuid4().hex)
    for table in INGESTED:
        output.cleared(table)
    intake = ingest_frame(pages, output.folder, job.settings.text)
    intake.require_enough(job.settings.crawl.max_lost_share)
    return _learn(job, output, runner, intake, Corpus.of(runner.spark, parts_in(output.path("documents"))))


def _learn(job: Job, output: Output, runner: StageRunner, intake: Intake, corpus: Corpus, **facts: object) -> Run:
    facts |= Pipeline(job, output, runner).learn(corpus).facts
    return output.commit(manifest("run", job.settings, intake, **facts, **runner.facts()), INGESTED + LEARNED)


def apply(
    paths: Sequence[str],
    model_path: str,
    out: str,
    settings: Settings,
    *,
    share: float = 1,
    overwrite: bool = False,
) -> Run:
    model = TrainedModel.load(model_path)
    settings = model.reading_settings(settings)
    inputs = Inputs.find(paths, settings, share)
    with working_in(out, overwrite, [*paths, model_path]) as (output, runner):
        intake, corpus = read(inputs, output, runner, model)
        sizes = count_members(corpus.with_layer(Layer(output.path("assignments"), ASSIGNMENTS)))
        write_table(output.cleared("clusters"), clusters_table(model, sizes))
        write_table(output.cleared("patterns"), patterns_to_table(model.classifier.patterns))
        content = manifest("apply", settings, intake, inputs=paths, model=model_path, **runner.facts())
        return output.commit(content, (*INGESTED, "assignments", "clusters", "patterns"))


@contextmanager
def working_in(out: str, overwrite: bool, inputs: Sequence[str]) -> Iterator[tuple[Output, StageRunner]]:
    output = Output.claim(out, overwrite=overwrite, inputs=inputs)
    with spark_session(output.target) as spark:
        yield output, StageRunner(spark, output.path(WORK))


def read(
    inputs: Inputs, output: Output, runner: StageRunner, model: TrainedModel | None = None
) -> tuple[Intake, Corpus]:
    """Ingest into the output folder, and refuse to go on if too little came of it."""
    extent = inputs.extent()

    def compute() -> Bundle:
        for table in (*INGESTED, "assignments"):
            output.cleared(table)
        tasks = ingesting.tasks_for(output.folder, inputs.readings(slots(runner.spark)))
        intake = Intake.total([extent, *ingesting.ingest(runner.spark, tasks, model)])
        return Bundle({}, intake.model_dump(mode="json"))

    doing = f"Reading {counted(extent.files, 'file')}, {extent.bytes / 1e6:,.1f} MB"
    done = runner.once("ingest", doing, (inputs.identity(), model and model.identity()), compute)
    intake = Intake.model_validate(done.facts)
    intake.require_enough(inputs.settings.crawl.max_lost_share)
    return intake, Corpus.of(runner.spark, parts_in(output.path("documents")))
