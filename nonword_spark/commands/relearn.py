"""`relearn`: take in what is new, learn the next version of a store, and make it current unless it is worse."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from nonword_spark.clustering.evaluation import compare_models
from nonword_spark.commands.shards import Archive, archives_to_learn_from, ingest_shards
from nonword_spark.engine.session import spark_session
from nonword_spark.engine.stages import StageRunner, digest
from nonword_spark.job import Job
from nonword_spark.patterns.rules import Rules
from nonword_spark.pipeline import LEARNED, Pipeline
from nonword_spark.stages.corpus import Corpus
from nonword_spark.stages.inputs import Inputs
from nonword_spark.store.changes import changes_between
from nonword_spark.store.intake import Intake
from nonword_spark.store.manifest import manifest
from nonword_spark.store.models import TrainedModel
from nonword_spark.store.output import Output
from nonword_spark.store.runs import WORK, Run, version_folder
from nonword_spark.store.tables import read_table, write_table
from nonword_spark.store.versions import Store

log = logging.getLogger(__name__)

COMPARED = ("clusters", "patterns")


def relearn(paths: Sequence[str], store_path: str, job: Job, show: Callable[[Run], None]) -> None:
    inputs = Inputs.find(paths, job.settings)
    with Store.open(store_path, create=True).leased() as store:
        store.promote()
        newest = next(reversed(store.versions().values()), None)
        if newest and job.rules == Rules():
            job = replace(job, rules=Rules.model_validate(newest.manifest["rules"]))
        archives = archives_to_learn_from(inputs, newest)
        identity = digest([archive.shard for archive in archives], job.identity())
        if newest and newest.manifest["identity"] == identity:
            log.info("Nothing is new since version %d.", newest.manifest["version"])
        else:
            show(_next_version(store, archives, job, identity))
            store.promote()
        store.prune(job.settings.store.keep_versions)
        store.require_decided()


def _next_version(store: Store, archives: list[Archive], job: Job, identity: str) -> Run:
    versions, current = store.versions(), store.current()
    number = max(versions, default=0) + 1
    previous = _starting_point(store)
    rules = job.rules.model_dump(mode="json")
    if previous:
        job = replace(job, rules=job.rules.preferring(previous.classifier.patterns))
    output = Output.claim(version_folder(store.folder, number))
    with spark_session(store.folder) as spark:
        runner = StageRunner(spark, output.path(WORK))
        shards = ingest_shards(store, archives, job.settings, runner)
        intake = Intake.total(Intake.model_validate(shard.manifest["read"]) for shard in shards)
        intake.require_enough(job.settings.crawl.max_lost_share)
        runner.depend_on([shard.manifest["finished"] for shard in shards], current)
        corpus = Corpus.of(spark, [file for shard in shards for file in shard.document_files()])
        learned = Pipeline(job, output, runner, previous, job.settings.store.held_out_pages).learn(corpus)
        judged = (
            previous
            and learned.held_out
            and compare_models(previous.classifier, learned.model.classifier, learned.held_out)
        )
        before = {name: versions[current].table(name) for name in COMPARED} if current else {}
        after = {name: read_table(output.path(name)) for name in COMPARED}
        write_table(output.cleared("changes"), changes_between(before, after))
        history = {
            "version": number,
            "replaces": current,
            "comparison": judged or None,
            "identity": identity,
            "rules": rules,
            "shards": [archive.shard for archive in archives],
            "archives": [archive.record() for archive in archives],
        }
        content = manifest("relearn", job.settings, intake, **learned.facts, **history, **runner.facts())
        return output.commit(content, (*LEARNED, "changes"))


def _starting_point(store: Store) -> TrainedModel | None:
    """The current model, told of the cluster ids that later versions have used up."""
    if store.current() is None:
        return None
    current = TrainedModel.load(store.folder)
    newest = TrainedModel.load(store.versions()[max(store.versions())].folder)
    ids_used = max(current.classifier.ids_used, newest.classifier.ids_used)
    return replace(current, classifier=replace(current.classifier, ids_used=ids_used))
