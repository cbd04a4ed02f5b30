import gzip
import re
from collections import defaultdict
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nonword_spark.crawl.reading import read_split
from nonword_spark.crawl.settings import MEGABYTE, CrawlSettings
from nonword_spark.crawl.sources import Source, find_sources
from nonword_spark.crawl.splits import plan_tasks
from tests.crawl.builders import (
    COMPRESSORS,
    arc_records,
    html,
    http,
    pack,
    page_records,
    pages,
    read,
    read_bytes,
    record,
    skips,
    url,
)

COUNT = 120


@cache
def nested_crawl(suffix):
    """Pages, and among them downloads of another archive in the same format."""
    inner = pack((record(url(f"inner/{n}"), http(html(n + 1000, 9000))) for n in range(60)), suffix)
    records = page_records(COUNT, noise=100_000 if suffix == ".lz4" else 10_000)
    members = list(map(COMPRESSORS[suffix], records))
    download = record(url("download"), http(inner, media_type="application/warc"))
    for place in (100, 50, 3):
        # Level 0 gives the longest stretches that gzip stores as they are.
        members.insert(place, gzip.compress(download, 0) if suffix == ".gz" else pack([download], suffix))
    return b"".join(members)


@pytest.mark.parametrize("suffix", COMPRESSORS)
@settings(max_examples=12)
@given(data=st.data())
def test_each_record_is_read_once_at_any_split_size(tmp_path_factory, suffix, data):
    path, size = tmp_path_factory.getbasetemp() / f"nested.warc{suffix}", len(nested_crawl(suffix))
    path.write_bytes(nested_crawl(suffix))
    limits = CrawlSettings(split_bytes=data.draw(st.integers(size // 20, 2 * size)))
    tasks = plan_tasks(find_sources([str(path)], limits), limits, data.draw(st.integers(1, 8)))
    found = [item for task in tasks for split in task for item in read_split(split, limits)]
    assert [page.url for page in pages(found)] == list(map(url, range(COUNT)))
    assert found == read(path)


@pytest.mark.parametrize("suffix", ["", ".gz", ".zst"])
@settings(max_examples=25)
@given(data=st.data())
def test_damage_is_reported_alike_wherever_a_file_is_divided(tmp_path_factory, suffix, data):
    crawl, folder = bytearray(nested_crawl(suffix)), tmp_path_factory.getbasetemp()
    places = st.floats(0, 1).map(lambda share: int(share * len(crawl)))
    for at in data.draw(st.lists(places, min_size=1, max_size=3)):
        crawl[at : at + 300] = bytes(data.draw(st.sampled_from([0, 300])))
    whole = read_bytes(folder, f"harmed.warc{suffix}", crawl)
    assert read(folder / f"harmed.warc{suffix}", cuts=data.draw(st.lists(places, min_size=1))) == whole


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_split_that_starts_at_an_archive_inside_a_payload_is_not_fooled(tmp_path, suffix):
    crawl = nested_crawl(suffix)
    starts = [found.start() for found in re.finditer(re.escape(crawl[:4]), crawl)]
    assert len(starts) > COUNT + 20, "the inner records must show in the stored bytes"
    found = read_bytes(tmp_path, f"a.warc{suffix}", crawl, cuts=starts[:70:3])
    assert [page.url for page in pages(found)] == list(map(url, range(COUNT)))
    assert not skips(found)


@pytest.mark.parametrize("layout", [page_records(50, 20_000), arc_records(50, 20_000)], ids=["warc", "arc"])
def test_both_halves_of_a_divided_archive_get_work(tmp_path, layout):
    (tmp_path / "a.gz").write_bytes(pack(layout))
    limits = CrawlSettings(split_bytes=len(pack(layout)) * 6 // 10)
    tasks = plan_tasks(find_sources([str(tmp_path)], limits), limits, 2)
    counts = [len(pages(read_split(split, limits))) for [split] in tasks]
    assert counts == pytest.approx([25, 25], abs=1)


def test_a_whole_file_gzip_is_read_once_although_it_is_divided(tmp_path):
    data = pack([b"".join(page_records(50, 20_000))])
    assert len(read_bytes(tmp_path, "a.warc.gz", data, cuts=[1, 100_000, 300_000])) == 50


def plan(sizes, slots, name="{}.warc.gz", **limits):
    sources = [Source("/" + name.format(number), size, 0) for number, size in enumerate(sizes)]
    return plan_tasks(sources, CrawlSettings(**limits), slots)


@pytest.mark.parametrize(
    ("sizes", "slots", "name", "count"),
    [
        ([], 2, "{}.warc.gz", 0),
        ([20_000], 16, "{}.warc.gz", 1),
        ([30 * MEGABYTE], 2, "{}.warc.gz", 2),
        ([2100 * MEGABYTE], 2, "{}.warc.gz", 10),
        ([2100 * MEGABYTE], 2, "{}.warc", 2),
        ([2100 * MEGABYTE], 2, "{}.csv", 1),
        ([3000] * 10_000, 4, "{}.html", 4),
    ],
)
def test_number_of_tasks(sizes, slots, name, count):
    assert len(plan(sizes, slots, name)) == count


def test_tasks_are_balanced_across_uneven_files():
    tasks = plan([70 * MEGABYTE, MEGABYTE, 5 * MEGABYTE, 24 * MEGABYTE], 4)
    loads = [sum((split.end or split.source.size) - split.start for split in task) for task in tasks]
    assert loads == pytest.approx([25 * MEGABYTE] * 4, rel=0.05)


@given(
    st.lists(st.integers(0, 5000)),
    st.integers(1, 9),
    st.sampled_from(["{}.warc.gz", "{}.warc", "{}.csv"]),
    st.integers(100, 10_000),
)
def test_splits_tile_every_file(sizes, slots, name, split_bytes):
    reached = defaultdict(int)
    for task in plan(sizes, slots, name, split_bytes=split_bytes):
        for split in task:
            assert reached[split.source] == split.start != split.end
            reached[split.source] = split.end
    assert list(reached.values()) == [None] * len(sizes)
