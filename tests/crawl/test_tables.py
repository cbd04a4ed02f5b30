import csv
import io
import json
from datetime import UTC, datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from tests.crawl.builders import bodies, html, pack, pages, read, read_bytes, reasons, skips, url

ROWS = [
    {"URL": url(number), "Text": f'Coupé "XK{number}",\nsecond; line', "label": f"class {number % 2}"}
    for number in range(40)
]
EXPECTED = [(row["URL"], row["Text"].encode(), row["label"], "text/plain; charset=utf-8") for row in ROWS]


def as_parquet(rows):
    stream = io.BytesIO()
    parquet.write_table(pa.Table.from_pylist(rows), stream, row_group_size=7)
    return stream.getvalue()


def as_json_lines(rows):
    return "".join(json.dumps(row) + "\r\n" for row in rows).encode()


def as_csv(rows, separator=",", encoding="utf-8", title=""):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return (title + text.getvalue() + "\r\n").encode(encoding)


TABLES = {
    "a.parquet": as_parquet(ROWS),
    "a.jsonl": b"\xef\xbb\xbf" + as_json_lines(ROWS),
    "a.json.gz": pack([as_json_lines(ROWS)]),
    "a.jsonl.zst": pack([as_json_lines(ROWS)], ".zst"),
    "a.csv": as_csv(ROWS),
    "excel.csv": as_csv(ROWS, ";", "utf-8-sig", "Export of pages\r\n\r\n"),
    "excel.txt": as_csv(ROWS, "\t", "utf-16"),
    "a.tsv.lz4": pack([as_csv(ROWS, "\t")], ".lz4"),
}


@pytest.mark.parametrize("name", TABLES)
@settings(max_examples=15)
@given(cuts=st.lists(st.integers(0, 5000)))
def test_each_row_is_one_page_wherever_the_file_is_divided(tmp_path_factory, name, cuts):
    found = read_bytes(tmp_path_factory.getbasetemp(), name, TABLES[name], cuts=cuts)
    assert [(page.url, page.body, page.label, page.content_type) for page in found] == EXPECTED


@pytest.mark.parametrize(("name", "write"), [("a.parquet", as_parquet), ("a.jsonl", as_json_lines), ("a.csv", as_csv)])
def test_optional_columns(tmp_path, name, write):
    rows = [
        {"id": 0, "html": "<p>XK8</p>", "text": "XK8", "date": "2026-01-02T04:00:00+01:00"},
        {"id": None, "html": None, "text": "XJ6", "date": "soon"},
        {"id": 2, "html": None, "text": None, "date": None},
    ]
    first, second, third = read_bytes(tmp_path, name, write(rows))
    assert (first.url, first.body, first.is_html) == ("0", b"<p>XK8</p>", True)
    assert first.crawl_date == datetime(2026, 1, 2, 3, tzinfo=UTC)
    assert (second.url, second.is_html, second.crawl_date) == (f"{tmp_path / name}#{second.offset}", False, None)
    assert third.body == b""


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.csv", b"text\nCoup\xe9\n"), ("a.parquet", as_parquet([{"text": b"Coup\xe9"}]))],
    ids=["csv", "parquet"],
)
def test_bytes_that_are_not_utf8_are_passed_on_without_a_charset(tmp_path, name, data):
    [page] = read_bytes(tmp_path, name, data)
    assert (page.body, page.content_type) == (b"Coup\xe9", "text/plain")


def test_bad_json_rows_cost_only_themselves(tmp_path):
    lines = [b"oops", b'{"text": "a\\ud83d"}', b"[1]", b'{"id": 1}', b'{"text": [1]}', b"x" * 5000, b'{"text": 7}']
    found = read_bytes(tmp_path, "a.jsonl", b"\n".join(lines), max_record_bytes=1024)
    assert reasons(found) == ["bad_row", "page", *["bad_row"] * 3, "record_too_large", "page"]
    assert bodies(found) == [b"a?", b"7"]


def test_bad_csv_rows_are_losses_by_line(tmp_path):
    data = b"id,text\n1,one\n2,too,many\n3," + b"x" * 5000 + b'\n4,four\n5,"never closed\n6,six\n'
    found = read_bytes(tmp_path, "a.csv", data, max_record_bytes=1024)
    assert bodies(found) == [b"one", b"four"]
    assert [skip.offset for skip in skips(found)] == [3, 4, 6, 7]


@pytest.mark.parametrize("name", ["a.parquet", "a.json.gz", "a.tsv.lz4"])
def test_a_cut_table_is_reported(tmp_path, name):
    assert reasons(read_bytes(tmp_path, name, TABLES[name][:-6]))[-1] == "damaged"


@pytest.mark.parametrize(("name", "write"), [("a.parquet", as_parquet), ("a.jsonl", as_json_lines), ("a.csv", as_csv)])
def test_a_table_without_pages_is_a_loss_only_if_it_was_named(tmp_path, name, write):
    [named] = read_bytes(tmp_path, name, write([{"url": url(1), "label": "text"}]))
    [found] = read(tmp_path)
    assert (named.is_loss, found.is_loss) == (True, False)
    assert "without a text or html" in named.detail


@settings(max_examples=400)
@given(st.sampled_from(list(TABLES)), st.floats(0, 1), st.binary(max_size=9), st.integers(0, 9))
def test_fuzzed_tables_give_records_that_can_be_stored(tmp_path_factory, name, place, added, dropped):
    at = int(place * len(TABLES[name]))
    data = TABLES[name][:at] + added + TABLES[name][at + dropped :]
    found = read_bytes(tmp_path_factory.getbasetemp(), name, data)
    texts = [item.url for item in found] + [skip.detail for skip in skips(found)]
    assert len(pa.array(texts, pa.string())) > 0


def test_loose_files(tmp_path):
    contents = {
        "a.HTML": b"<b>XK8</b>",
        "b.txt": b"Text\nabout the XK8",
        "c.php?page=2": html(1),
        "d.html.gz": pack([html(2)]),
        "e/10432": b"Subject: XK8",
        "f.png": b"\x89PNG\r\n\x1a\n\0\0\0\r",
        "g.tar.xz": b"\xfd7zXZ\0\0\x04",
    }
    (tmp_path / "e").mkdir()
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    found = read(tmp_path)
    assert [(page.body, page.is_html) for page in pages(found)] == [
        (b"<b>XK8</b>", True),
        (b"Text\nabout the XK8", False),
        (html(1), True),
        (html(2), True),
        (b"Subject: XK8", False),
    ]
    assert found[0].url == str(tmp_path / "a.HTML")
    assert [(skip.reason, skip.is_loss) for skip in skips(found)] == [("other_file", False), ("not_an_archive", True)]
