"""Small synthetic crawls, and ways to read them back."""

import gzip
import random
from itertools import pairwise

import lz4.frame

from nonword_spark.crawl.compression import zstd
from nonword_spark.crawl.reading import read_split
from nonword_spark.crawl.records import Page, Skip
from nonword_spark.crawl.settings import CrawlSettings
from nonword_spark.crawl.sources import find_sources
from nonword_spark.crawl.splits import Split

COMPRESSORS = {
    "": bytes,
    ".gz": lambda data: gzip.compress(data, 1, mtime=0),
    ".zst": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
    ".lz4": lambda data: lz4.frame.compress(data, content_checksum=True),
}


def url(number):
    return f"http://site.invalid/{number}"


def html(number, noise=0):
    """A page. Its `noise` bytes of hexadecimal digits keep it large when compressed."""
    return f"<html><p>Gasket GK-{number} {random.Random(number).randbytes(noise // 2).hex()}</p></html>".encode()


def http(body, *headers, status="200 OK", media_type="text/html"):
    lines = [f"HTTP/1.1 {status}", *([f"Content-Type: {media_type}"] if media_type else []), *headers]
    return "\r\n".join([*lines, "", ""]).encode() + body


def record(target, block, *headers, kind="response", version="1.0", length=None):
    lines = [
        f"WARC/{version}",
        f"WARC-Type: {kind}",
        f"WARC-Target-URI: {target}",
        "WARC-Date: 2026-01-02T03:04:05Z",
        *headers,
        f"Content-Length: {len(block) if length is None else length}",
    ]
    return "\r\n".join([*lines, "", ""]).encode() + block + b"\r\n\r\n"


def page_records(count, noise=0):
    return [record(url(number), http(html(number, noise))) for number in range(count)]


def arc_records(count, noise=0, extra=""):
    blocks = {"filedesc://crawl.arc": b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"}
    blocks |= {url(number): http(html(number, noise)) for number in range(count)}
    return [
        f"{target} 127.0.0.1 20260102030405 text/html {extra}{len(block)}\n".encode() + block + b"\n"
        for target, block in blocks.items()
    ]


def pack(records, suffix=".gz"):
    return b"".join(map(COMPRESSORS[suffix], records))


def read(*inputs, cuts=(), **settings):
    """The records of the inputs, each file divided at `cuts`."""
    settings = CrawlSettings(**settings)
    return [
        item
        for source in find_sources(list(map(str, inputs)), settings)
        for start, end in pairwise([0, *sorted({cut for cut in cuts if 0 < cut < source.size}), None])
        for item in read_split(Split(source, start, end), settings)
    ]


def read_bytes(folder, name, data, **options):
    (folder / name).write_bytes(data)
    return read(folder / name, **options)


def pages(records):
    return [item for item in records if isinstance(item, Page)]


def skips(records):
    return [item for item in records if isinstance(item, Skip)]


def bodies(records):
    return [page.body for page in pages(records)]


def reasons(records):
    return [getattr(item, "reason", "page") for item in records]
