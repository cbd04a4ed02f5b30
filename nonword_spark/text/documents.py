"""Turn the records of a crawl into batches of documents."""

from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import urlsplit

import pyarrow as pa
from w3lib.encoding import html_to_unicode
from xxhash import xxh3_64_intdigest

from nonword_spark.crawl.records import Ignored, Page, Record, Skip
from nonword_spark.store.schemas import DOCUMENTS
from nonword_spark.text.html import collapse, html_text
from nonword_spark.text.language import detect_languages
from nonword_spark.text.settings import TextSettings
from nonword_spark.text.terms import count_terms


def build_documents(
    records: Iterable[Record], settings: TextSettings, *, isolate: bool = False
) -> Iterator[pa.RecordBatch | Skip | Ignored]:
    rows, size = [], 0
    for record in records:
        if not isinstance(record, Page):
            yield record
            continue
        markup = html_to_unicode(record.content_type, record.body)[1]
        title, text = html_text(markup) if record.is_html else ("", collapse(markup))
        if not text:
            yield Skip(record.file, record.offset, record.url, "empty")
            continue
        rows.append((record, title, text))
        size += len(text) + 300
        if size > 4_000_000:
            yield _batch(rows, settings)
            rows, size = [], 0
    if rows:
        yield _batch(rows, settings)


def documents_from_texts(texts: Sequence[str], settings: TextSettings) -> pa.RecordBatch:
    """One document for each text, in order; none is left out."""
    return _batch(
        [(Page("", b"", False, record_id=str(n)), "", collapse(t)) for n, t in enumerate(texts)], settings
    )


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode()) - 2**63


def _batch(rows: list[tuple[Page, str, str]], settings: TextSettings) -> pa.RecordBatch:
    pages, titles, texts = ([row[n] for row in rows] for n in range(3))
    languages = detect_languages(texts)
    words, nonwords = count_terms(texts, languages, settings)
    hashes = [_hash(text) for text in texts]
    columns = {
        "doc_id": [
            _hash(f"{p.url} {p.crawl_date} {p.record_id} {h}") for p, h in zip(pages, hashes, strict=True)
        ],
        "host": [urlsplit(page.url).hostname or "" for page in pages],
        "title": titles,
        "text": texts,
        "language": languages,
        "content_hash": hashes,
        "near_hash": hashes,
    }
    for name in ("url", "crawl_date", "truncated", "label", "file", "offset"):
        columns[name] = [getattr(page, name) for page in pages]
    columns["words"], columns["word_counts"] = words.to_columns()
    columns["nonwords"], columns["nonword_counts"] = nonwords.to_columns()
    return pa.RecordBatch.from_pydict(columns, DOCUMENTS)
