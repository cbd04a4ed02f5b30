"""Divide the input among tasks."""

from collections.abc import Sequence
from dataclasses import dataclass

from nonword_spark.crawl.settings import CrawlSettings
from nonword_spark.crawl.sources import Source


@dataclass(frozen=True)
class Split:
    source: Source
    start: int = 0
    end: int | None = None


def plan_tasks(sources: Sequence[Source], settings: CrawlSettings, slots: int) -> list[list[Split]]:
    return [[Split(source)] for source in sources]
