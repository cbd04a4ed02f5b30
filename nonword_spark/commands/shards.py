"""The archives that a store learns from, each ingested once into a shard that never changes."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from nonword_spark import files
from nonword_spark.config import Settings
from nonword_spark.engine.stages import StageRunner, digest
from nonword_spark.engine.tasks import slots
from nonword_spark.errors import UsageError
from nonword_spark.report.sentences import counted
from nonword_spark.stages.ingest import ingest, tasks_for
from nonword_spark.stages.inputs import Inputs, reading_identity
from nonword_spark.store.formats import write_marked
from nonword_spark.store.intake import Intake
from nonword_spark.store.manifest import manifest
from nonword_spark.store.runs import MANIFEST, Run
from nonword_spark.store.tables import Json
from nonword_spark.store.versions import Store

NANOSECONDS_A_DAY = 86_400 * 10**9


@dataclass(frozen=True)
class Archive:
    path: str
    size: int
    modified: int
    shard: str
    inputs: Inputs | None = field(default=None, compare=False)
    """How to read it; None for an archive that only the store remembers."""
    earlier_shard: str = ""

    def record(self) -> Json:
        return {"path": self.path, "size": self.size, "modified": self.modified}


def archives_to_learn_from(inputs: Inputs, newest: Run | None) -> list[Archive]:
    """Those of the last version, with new and changed ones from the input, as far as the window reaches back."""
    settings = inputs.settings
    reading = reading_identity(settings)

    def archive(path: str, size: int, modified: int, own: Inputs | None, earlier_shard: str = "") -> Archive:
        return Archive(path, size, modified, digest(path, size, modified, reading), own, earlier_shard)

    history = zip(newest.manifest["archives"], newest.manifest["shards"], strict=True) if newest else ()
    found = [
        *(archive(**record, own=None, earlier_shard=shard) for record, shard in history),
        *(archive(one.file, one.size, one.modified, Inputs([one], [], settings)) for one in inputs.sources),
        *(archive(files.redact(run.folder), 0, run.finished_ns(), Inputs([], [run], settings)) for run in inputs.runs),
    ]
    latest = sorted({one.path: one for one in found}.values(), key=lambda one: one.path)
    if not latest:
        raise UsageError("The input holds no finished archive, and the store has none yet.")
    if (days := settings.store.window_days) is None:
        return latest
    oldest = max(one.modified for one in latest) - days * NANOSECONDS_A_DAY
    return [one for one in latest if one.modified >= oldest]


def ingest_shards(store: Store, archives: list[Archive], settings: Settings, runner: StageRunner) -> list[Run]:
    """Each archive's shard, made now if it is missing."""
    folders = [store.shard_folder(archive.shard) for archive in archives]
    with ThreadPoolExecutor() as pool:
        missing = {
            folder: archive.inputs or Inputs([], [Run.open(store.shard_folder(archive.earlier_shard))], settings)
            for archive, folder, shard in zip(archives, folders, pool.map(Run.find, folders), strict=True)
            if shard is None
        }
        with runner.timed("ingest", f"Reading {counted(len(missing), 'new or changed file')} of {len(archives):,}"):
            list(pool.map(files.delete, missing))
            share_of_slots = -(-slots(runner.spark) // max(len(missing), 1))
            tasks = [
                task for folder, own in missing.items() for task in tasks_for(folder, own.readings(share_of_slots))
            ]
            intakes = defaultdict(list)
            for task, intake in zip(tasks, ingest(runner.spark, tasks), strict=True):
                intakes[task.folder].append(intake)
            for folder, own in missing.items():
                intake = Intake.total([own.extent(), *intakes[folder]])
                write_marked(files.join(folder, MANIFEST), manifest("ingest", settings, intake))
        return list(pool.map(Run.open, folders))
