"""Turn what the user named into a list of files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from nonword_spark import files
from nonword_spark.crawl.settings import CrawlSettings
from nonword_spark.errors import UsageError


@dataclass(frozen=True, order=True)
class Source:
    path: str
    size: int
    modified: int


def find_sources(inputs: Sequence[str], settings: CrawlSettings) -> list[Source]:
    found = set()
    for path in map(files.absolute, inputs):
        if not files.exists(path):
            raise UsageError(f"No such input: {path}")
        for name in [files.join(path, n) for n in files.names_in(path)] if files.is_folder(path) else [path]:
            found.add(Source(name, os.stat(name).st_size, os.stat(name).st_mtime_ns))
    return sorted(found)
