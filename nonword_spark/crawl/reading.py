"""Read one split."""

from collections.abc import Iterator

from fastwarc.warc import ArchiveIterator, WarcRecordType

from nonword_spark.crawl.records import Page, Record
from nonword_spark.crawl.settings import CrawlSettings
from nonword_spark.crawl.splits import Split


def read_split(split: Split, settings: CrawlSettings) -> Iterator[Record]:
    with open(split.source.path, "rb") as stream:
        for r in ArchiveIterator(stream, record_types=WarcRecordType.response, quirks_mode=True):
            kind = r.http_headers.get("Content-Type", "")
            url = r.headers["WARC-Target-URI"]
            yield Page(
                url,
                r.reader.read(),
                "html" in kind,
                kind,
                r.record_date,
                False,
                None,
                r.record_id,
                split.source.path,
                r.stream_pos,
            )
