"""Turn what the user named into a list of files."""

import logging
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from nonword_spark import files
from nonword_spark.crawl import names, sniffing
from nonword_spark.crawl.compression import CODECS, CORRUPT
from nonword_spark.crawl.settings import CrawlSettings
from nonword_spark.errors import UsageError

_PATHS_AT_ONCE = 1024
_WILDCARD = re.compile(r"[*?\[]")
_LIST_HEAD = 1 << 14

logger = logging.getLogger(__name__)


@dataclass(frozen=True, order=True)
class Source:
    path: str = field(repr=False)
    """Absolute, and with any credentials that it was given."""
    size: int
    modified: int
    """Nanoseconds since 1970, or 0 where the storage does not tell."""
    named: bool = True
    """False for a file that was found in a folder, and so may be something else than input."""

    @property
    def file(self) -> str:
        """The path as tables and messages give it."""
        shown = self.path if files.is_local(self.path) else files.redact(self.path)
        return shown.encode(errors="backslashreplace").decode()


def find_sources(inputs: Sequence[str], settings: CrawlSettings) -> list[Source]:
    """The distinct files that the inputs stand for, sorted by path."""
    try:
        found = list(_expand(inputs, settings, follow_lists=True))
    except OSError as error:
        raise UsageError(files.redact(f"Cannot read the input: {error}")) from None
    # Links give one file several paths.
    distinct: dict[str, Source] = {}
    for source in sorted(found, key=lambda source: (not source.named, source.path)):
        distinct.setdefault(files.absolute(source.path), source)
    return sorted(distinct.values())


def _expand(paths: Sequence[str], settings: CrawlSettings, follow_lists: bool) -> Iterator[Source]:
    if "" in paths:
        raise UsageError("An input is given as an empty string")
    for path, entry in zip(paths, _describe_all(paths, settings), strict=True):
        if entry is None:
            yield from _choose(*_glob(path))
        elif entry.is_folder:
            yield from _choose(entry.path, list(files.walk(entry.path)))
        elif files.is_local(path) and not Path(entry.path).is_file():
            raise UsageError(f"{path} is a pipe or a device. Save the input to a file first.")
        elif names.UNFINISHED.search(names.name_of(path)):
            logger.warning("%s is still being written, and is left out", files.redact(path))
        elif follow_lists and (listed := _listed_paths(entry.path, settings)):
            yield from _expand(listed, settings, follow_lists=False)
        else:
            yield Source(entry.path, entry.size, entry.modified)


def _describe_all(paths: Sequence[str], settings: CrawlSettings) -> Iterator[files.Entry | None]:
    describe = partial(files.describe, retries=settings.retries)
    targets = list(map(files.absolute, paths))
    if all(map(files.is_local, targets)):
        yield from map(describe, targets)
        return
    with ThreadPoolExecutor(files.CONCURRENT_REQUESTS) as pool:
        # In batches, so that a wrong base URL is reported after few requests.
        for start in range(0, len(targets), _PATHS_AT_ONCE):
            yield from pool.map(describe, targets[start : start + _PATHS_AT_ONCE])


def _choose(folder: str, entries: list[files.Entry]) -> Iterator[Source]:
    """The files of a folder, without those that are hidden, unfinished or a crawler's side files."""
    unwanted = [names.HIDDEN, names.UNFINISHED, names.SIDE_FILE]
    has_archives = any(names.ARCHIVE.search(entry.path.removesuffix(".open")) for entry in entries)
    for entry in entries:
        name = entry.path[len(folder.rstrip("/")) :]
        is_note = has_archives and names.BESIDE_ARCHIVES.search(name) and not names.ARCHIVE.search(name)
        if not is_note and not any(pattern.search(name) for pattern in unwanted):
            yield Source(entry.path, entry.size, entry.modified, named=False)


def _glob(pattern: str) -> tuple[str, list[files.Entry]]:
    """The folder above the first wildcard, and the files that match or that lie in a folder that does."""
    wildcard = None if files.is_http(pattern) else _WILDCARD.search(pattern)
    if not wildcard:
        raise UsageError(f"No such input: {files.redact(pattern)}")
    cut = pattern.rfind("/", 0, wildcard.start()) + 1
    folder = files.absolute(pattern[:cut] or ".")
    entries = list(_matches(folder, [part for part in pattern[cut:].split("/") if part]))
    if not entries:
        raise UsageError(f"No file matches {files.redact(pattern)}")
    return folder, entries


def _matches(folder: str, parts: list[str]) -> Iterator[files.Entry]:
    if not parts or parts[0] == "**":
        rest = "/".join(parts[1:]).replace("**/", "*") or "*"
        yield from (e for e in files.walk(folder) if fnmatchcase(e.path[len(folder) :], f"*/{rest}"))
        return
    for entry in files.entries_in(folder):
        if fnmatchcase(entry.path.rpartition("/")[2], parts[0]):
            if entry.is_folder:
                yield from _matches(entry.path, parts[1:])
            elif len(parts) == 1:
                yield entry


def _listed_paths(path: str, settings: CrawlSettings) -> list[str]:
    """The entries of a path list. A text file is one if it starts with the name of an archive."""
    name = names.name_of(path)
    if not names.PATH_LIST.search(name):
        if not names.PROSE.search(name):
            return []
        first = next(iter(_lines(path, settings, _LIST_HEAD)), "")
        if not names.ARCHIVE.search(names.name_of(first)) or " " in first.partition("/")[0]:
            return []
    lines = _lines(path, settings, -1)
    if not lines:
        raise UsageError(f"The path list {files.redact(path)} is empty")
    if not files.is_local(path) and any(line.startswith("file://") for line in lines):
        raise UsageError(f"The remote path list {files.redact(path)} may not name local files")
    base = settings.base_url or name.rpartition("/")[0]
    return [
        line
        if "://" in line or (line[0] == "/" and files.is_local(base))
        else files.join(base, line.lstrip("/"))
        for line in lines
    ]


def _lines(path: str, settings: CrawlSettings, size: int) -> list[str]:
    with files.open_stream(path, settings.retries) as stream:
        magic = stream.read(4)
        stream.seek(0)
        codec = next((codec for codec in CODECS if magic.startswith(codec.magic)), None)
        try:
            data = (codec.open(stream) if codec else stream).read(size)
        except (EOFError, *CORRUPT) as error:
            raise UsageError(f"{files.redact(path)} is damaged: {error}") from None
    lines = map(str.strip, data.decode(sniffing.encoding_of(data), "replace").splitlines())
    return [line for line in lines if line and not line.startswith("#")]
