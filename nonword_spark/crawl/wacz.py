"""Read the archives inside a WACZ or any other ZIP file."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from nonword_spark.crawl import names, sniffing
from nonword_spark.crawl.archives import Content, find_archive
from nonword_spark.crawl.members import FAR
from nonword_spark.crawl.records import Record, Skip
from nonword_spark.crawl.settings import CrawlSettings
from nonword_spark.crawl.splits import Split
from nonword_spark.crawl.window import Window

MAGIC = b"PK\x03\x04"
# The lengths of the name and of the extra field close a member's local header.
_LOCAL_HEADER = struct.Struct("<26xHH")
# The last stands for an encrypted member.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError, RuntimeError)


def read_wacz(stream: IO[bytes], split: Split, settings: CrawlSettings) -> Iterator[Record] | None:
    """The split's records, or None if the file's directory is lost or lists no archives."""
    try:
        package = zipfile.ZipFile(stream)
    except _UNREADABLE:
        return None
    members = [
        member
        for member in package.infolist()
        if names.ARCHIVE.search(member.filename) and not names.HIDDEN.search(f"/{member.filename}")
    ]
    if not members:
        return None
    return (record for member in members for record in _read_member(stream, package, member, split, settings))


def _read_member(
    stream: IO[bytes], package: zipfile.ZipFile, member: zipfile.ZipInfo, split: Split, settings: CrawlSettings
) -> Iterator[Record]:
    file, top = split.source.file, max(member.header_offset, 0)
    start, end = split.start - top, (split.end or FAR) - top
    has_top = start <= 0 < end
    is_stored = member.compress_type == zipfile.ZIP_STORED
    # A stored member is shared out like a file; a compressed one goes whole to the split with its top.
    if not has_top and not (is_stored and 0 < start < member.compress_size):
        return
    lost_bytes = min(member.compress_size, split.source.size)
    try:
        if not is_stored and member.compress_type != zipfile.ZIP_DEFLATED:
            # `zipfile` expands the other methods without bound.
            raise zipfile.BadZipFile("it is neither stored nor deflated")
        stream.seek(top)
        base = top + _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size)))
        content = Content.of(Window(stream, base, member.compress_size) if is_stored else Window(package.open(member)))
        if archive := find_archive(content, member.filename):
            yield from archive.read(file, max(start, 0), end if is_stored else FAR, settings, base)
        elif has_top:
            detail = f"{member.filename} looks like {sniffing.looks_like(content.head)}"
            yield Skip(file, top, None, "not_an_archive", detail, lost_bytes)
    except _UNREADABLE as error:
        yield Skip(file, top, None, "damaged", f"{member.filename}: {error}", lost_bytes)
