"""Rank the pages of a run for a query, one row group at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from nonword_spark.store.tables import read_batches
from nonword_spark.text.counts import TermCounts
from nonword_spark.topics.query import Query, find_keys
from nonword_spark.topics.vectors import DECIMALS, inverse_frequencies, unit_rows

PAGE = np.dtype([("doc_id", np.int64), ("file", np.int32), ("row", np.int32), ("score", np.float64)])
COLUMNS = ["doc_id", "language", "words", "word_counts", "nonwords", "nonword_counts"]


@dataclass(frozen=True)
class Block:
    """The pages of one row group."""

    pages: np.ndarray
    languages: pa.StringArray
    counted: TermCounts
    """Words and non-words side by side."""


@dataclass(frozen=True)
class Ranking:
    best: np.ndarray
    """Of type PAGE, the best first."""
    matches: int


def read_blocks(document_files: Sequence[str], only: np.ndarray | None = None) -> Iterator[Block]:
    """All pages, or only the given ones."""
    for number, file in enumerate(document_files):
        rows = None if only is None else np.sort(only["row"][only["file"] == number])
        if rows is not None and not len(rows):
            continue
        done = 0
        for batch in read_batches(file, COLUMNS, None if rows is None else rows.tolist()):
            pages = np.zeros(len(batch), PAGE)
            places = np.arange(done, done + len(batch))
            pages["doc_id"], pages["file"] = batch["doc_id"], number
            pages["row"] = places if rows is None else rows[places]
            done += len(batch)
            yield Block(pages, batch["language"], _all_terms(batch))


def best_pages(pages: np.ndarray, limit: int) -> np.ndarray:
    return pages[np.lexsort((pages["doc_id"], -pages["score"]))[:limit]]


def rank(scored: Iterable[np.ndarray], limit: int) -> Ranking:
    best, matches = np.empty(0, PAGE), 0
    for pages in scored:
        best, matches = best_pages(np.concatenate([best, pages]), limit), matches + len(pages)
    return Ranking(best, matches)


def rank_by_cosine(document_files: Sequence[str], query: Query, limit: int) -> Ranking:
    """Tf-idf cosine with the idf on the query's side (SMART's lnc.ltc), which one pass can compute."""
    total, frequencies = 0, defaultdict[str, int](int)
    found = []
    for block in read_blocks(document_files):
        total += len(block.pages)
        for keys, pages, weights in _matches(block, query):
            found.append((keys, pages, weights))
            for key, holders in zip(keys, weights.count_nonzero(axis=0), strict=True):
                frequencies[key] += holders
    for keys, pages, weights in found:
        # With the page that is added, a term that all pages hold still counts.
        idf = inverse_frequencies(np.array([frequencies[key] for key in keys]), total + 1)
        pages["score"] = (weights @ idf / np.linalg.norm(idf)).round(DECIMALS)
    return rank((pages for _, pages, _ in found), limit)


def _matches(block: Block, query: Query) -> Iterator[tuple[list[str], np.ndarray, sp.csr_array]]:
    """For each language: the query's keys, the pages that hold any, and their weights for each key."""
    languages = block.languages.dictionary_encode()
    keys_by_language = [query.keys(language) for language in languages.dictionary.to_pylist()]
    all_keys = query.all_keys()
    key_numbers = find_keys(block.counted.terms, all_keys)
    columns = np.flatnonzero(key_numbers >= 0)
    if not len(columns):
        return
    to_keys = sp.eye_array(len(all_keys), format="csr")[key_numbers[columns]]
    rows = np.flatnonzero(block.counted.counts @ (key_numbers >= 0))
    weights = unit_rows(log_counts(block.counted.counts[rows]))[:, columns] @ to_keys
    for number, keys in enumerate(keys_by_language):
        own = weights[:, np.searchsorted(all_keys, keys)]
        holds = (languages.indices.to_numpy()[rows] == number) & (np.diff(own.indptr) > 0)
        if holds.any():
            yield keys, block.pages[rows[holds]], own[holds]


def log_counts(counts: sp.csr_array) -> sp.csr_array:
    return sp.csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), shape=counts.shape)


def _all_terms(batch: pa.RecordBatch) -> TermCounts:
    words = TermCounts.from_columns(batch["words"], batch["word_counts"])
    nonwords = TermCounts.from_columns(batch["nonwords"], batch["nonword_counts"])
    return TermCounts(
        pa.concat_arrays([words.terms, nonwords.terms]),
        sp.hstack([words.counts, nonwords.counts], format="csr"),
    )
