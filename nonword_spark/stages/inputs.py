"""What a command was given to read: archives and tables, and the documents of earlier runs."""

import logging
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeAlias

import numpy as np
import pyarrow as pa
from pyspark import TaskContext

from nonword_spark import files
from nonword_spark.config import Settings
from nonword_spark.crawl.reading import read_split
from nonword_spark.crawl.records import Ignored, Page, Skip
from nonword_spark.crawl.sources import Source, find_sources
from nonword_spark.crawl.splits import Split, plan_tasks
from nonword_spark.errors import UsageError
from nonword_spark.store.formats import read_marked
from nonword_spark.store.intake import Intake
from nonword_spark.store.runs import MANIFEST, STARTED, STORE_MARK, Run, refuse_unfinished
from nonword_spark.store.schemas import DOCUMENTS
from nonword_spark.store.tables import read_batches, read_part
from nonword_spark.text.documents import build_documents
from nonword_spark.text.fingerprint import fingerprint
from nonword_spark.text.terms import count_terms

log = logging.getLogger(__name__)

Item: TypeAlias = pa.RecordBatch | Skip | Ignored
Reading = Callable[[], Iterator[Item]]

NOT_SAMPLED = "not_sampled"


@dataclass(frozen=True)
class Inputs:
    sources: Sequence[Source]
    runs: Sequence[Run]
    settings: Settings
    share: float = 1.0

    @classmethod
    def find(cls, paths: Sequence[str], settings: Settings, share: float = 1.0) -> Self:
        if not 0 < share <= 1:
            raise UsageError(f"--sample is a share above 0 and up to 1, such as 0.1; not {share}")
        folders = sorted({files.absolute(path) for path in paths if _is_folder(path)})
        runs = {folder: run for folder in folders if (run := Run.find(folder))}
        for folder in set(folders) - runs.keys():
            refuse_unfinished(folder)
        archives = [path for path in paths if files.absolute(path) not in runs]
        sources = find_sources(archives, settings.crawl) if archives else []
        return cls(_outside_our_folders(sources), list(runs.values()), settings, share)

    def identity(self) -> object:
        """All that the documents depend on."""
        stored = [(run.folder, run.manifest["finished"]) for run in self.runs]
        return self.sources, stored, self.share, reading_identity(self.settings)

    def extent(self) -> Intake:
        earlier = [Intake.model_validate(run.manifest["read"]) for run in self.runs]
        return Intake(
            files=len(self.sources) + sum(intake.files for intake in earlier),
            bytes=sum(source.size for source in self.sources) + sum(intake.bytes for intake in earlier),
        )

    def readings(self, slots: int) -> list[Reading]:
        """What each task reads."""
        readings: list[Reading] = [
            partial(_read_archives, splits, self.settings, self.share)
            for splits in plan_tasks(self.sources, self.settings.crawl, slots)
        ]
        for run in self.runs:
            recount = run.manifest["tokeniser"] != fingerprint(self.settings.text)
            readings += [
                partial(_read_stored, file, recount, self.settings, self.share) for file in run.document_files()
            ]
            readings.append(partial(_read_skips, run.skipped_files()))
        return readings


def reading_identity(settings: Settings) -> object:
    """The settings that decide what becomes of a record."""
    limits = settings.crawl.model_dump(exclude={"base_url", "split_bytes", "retries", "max_lost_share"})
    return limits, settings.text.model_dump(), fingerprint(settings.text)


def _outside_our_folders(sources: list[Source]) -> list[Source]:
    """A run or a store that lies inside an input folder, perhaps this command's own, is no input."""
    ours = tuple(
        source.path.removesuffix(mark)
        for source in sources
        for mark in (MANIFEST, STARTED, STORE_MARK)
        if source.path.endswith(f"/{mark}") and read_marked(source.path)
    )
    if ours:
        log.info("Passing over nonword's own output in %s", min(ours))
    return [source for source in sources if source.named or not source.path.startswith(ours)]


def _is_folder(path: str) -> bool:
    return not files.is_http(path) and files.is_folder(path)


def _is_sampled(url: str, share: float) -> bool:
    # The multiplication spreads the checksums of URLs that differ in one digit.
    return share == 1 or zlib.crc32(url.encode(errors="replace")) * 2654435761 % 2**32 < share * 2**32


def _read_archives(splits: Sequence[Split], settings: Settings, share: float) -> Iterator[Item]:
    records = (
        Ignored(NOT_SAMPLED) if isinstance(record, Page) and not _is_sampled(record.url, share) else record
        for split in splits
        for record in read_split(split, settings.crawl)
    )
    # The first attempt may have died in the native parser.
    task = TaskContext.get()
    return build_documents(records, settings.text, isolate=task is not None and task.attemptNumber() > 0)


def _read_stored(file: str, recount: bool, settings: Settings, share: float) -> Iterator[Item]:
    for documents in read_batches(file):
        sampled = np.array([_is_sampled(url, share) for url in documents["url"].to_pylist()])
        spoken = np.isin(documents["language"].to_pylist(), settings.text.languages) | (not settings.text.languages)
        yield Ignored(NOT_SAMPLED, int((~sampled).sum()))
        yield Ignored("other_language", int((sampled & ~spoken).sum()))
        kept = documents.filter(sampled & spoken).cast(DOCUMENTS)
        yield _recounted(kept, settings) if recount else kept


def _recounted(documents: pa.RecordBatch, settings: Settings) -> pa.RecordBatch:
    words, nonwords = count_terms(documents["text"], documents["language"].to_pylist(), settings.text)
    others = documents.drop_columns(["words", "word_counts", "nonwords", "nonword_counts"]).columns
    return pa.record_batch([*others, *words.to_columns(), *nonwords.to_columns()], DOCUMENTS)


def _read_skips(skipped_files: Sequence[str]) -> Iterator[Item]:
    return (Skip(**row) for file in skipped_files for row in read_part(file).to_pylist())
