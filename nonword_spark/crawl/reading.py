"""Read one split, whatever kind of file it is a part of."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from nonword_spark import files
from nonword_spark.crawl import names, sniffing, tables, wacz
from nonword_spark.crawl.archives import Content, find_archive
from nonword_spark.crawl.compression import CORRUPT
from nonword_spark.crawl.members import FAR
from nonword_spark.crawl.records import Page, Record, Skip, too_large
from nonword_spark.crawl.settings import CrawlSettings
from nonword_spark.crawl.sources import Source
from nonword_spark.crawl.splits import Split
from nonword_spark.crawl.window import Window


def read_split(split: Split, settings: CrawlSettings) -> Iterator[Record]:
    """Every record of the split. Bad data gives a `Skip`; only a lasting network failure raises."""
    source = split.source
    try:
        with files.open_stream(source.path, settings.retries) as stream:
            yield from _records(stream, split, settings)
    except OSError as error:
        detail = files.redact(error.strerror or str(error))
        yield Skip(
            source.file, split.start, None, "unreadable", detail, (split.end or source.size) - split.start
        )


def _records(stream: IO[bytes], split: Split, settings: CrawlSettings) -> Iterator[Record]:
    source, start, end = split.source, split.start, split.end or FAR
    name, content = names.name_of(source.path), Content.of(Window(stream))
    table = tables.Table(source.file, source.size, settings.max_record_bytes)
    records: Iterator[Record] | None = None
    if not content.codec and content.head.startswith(wacz.MAGIC):
        records = wacz.read_wacz(stream, split, settings)
    elif not content.codec and content.head.startswith(b"PAR1\x15"):
        records = table.parquet(stream, start, end)
    elif archive := find_archive(content, expected=bool(names.ARCHIVE.search(name))):
        records = archive.read(source.file, start, end, settings)
    elif not names.ARCHIVE.search(name):
        stream.seek(0)
        stream = content.codec.open(stream) if content.codec else stream
        if not content.codec and tables.is_json_lines(content.head):
            records = table.json_lines(stream, start, end)
        elif not start:
            records = _read_whole(stream, content.head, source, table)
    if records is None:
        return iter([] if start else [_no_input(source, content.head)])
    return records


def _read_whole(
    stream: IO[bytes], head: bytes, source: Source, table: tables.Table
) -> Iterator[Record] | None:
    """The kinds of file that cannot be divided."""
    name = names.name_of(source.path)
    if tables.is_json_lines(head):
        return table.json_lines(stream, 0, FAR)
    if sniffing.is_binary(head):
        return None
    if names.HTML.search(name) or sniffing.is_html(head):
        return iter([_loose_page(stream, source, table.limit, is_html=True)])
    # A line of prose may say just "Text", so it takes a table's name or several known columns.
    header = tables.find_csv_header(head)
    if header and (names.TABLE.search(name) or len(tables.COLUMNS.intersection(header.columns)) > 1):
        return table.csv(stream, header, sniffing.encoding_of(head))
    if names.TEXT.search(name):
        return iter([_loose_page(stream, source, table.limit, is_html=False)])
    return None


def _loose_page(stream: IO[bytes], source: Source, limit: int, is_html: bool) -> Record:
    file = source.file
    try:
        body = stream.read(limit + 1)
    except (EOFError, *CORRUPT) as error:
        return Skip(file, 0, file, "damaged", str(error))
    if len(body) > limit:
        return replace(too_large(file, 0, file, max(source.size, len(body))), lost_bytes=source.size)
    return Page(file, body, is_html, "text/html" if is_html else "text/plain", file=file)


def _no_input(source: Source, head: bytes) -> Skip:
    looks = sniffing.looks_like(head)
    if source.named or names.HOLDS_PAGES.search(names.name_of(source.path)):
        return Skip(source.file, 0, None, "not_an_archive", f"looks like {looks}", source.size)
    return Skip(source.file, 0, None, "other_file", f"looks like {looks}")
