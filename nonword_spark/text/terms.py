"""Count the words and the non-words of texts."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from nonword_spark.text.counts import TermCounts
from nonword_spark.text.rules import NONWORD, NUMBER, PREFIX, SPACE, UNIT, WORD
from nonword_spark.text.scanning import Scan, scan
from nonword_spark.text.settings import TextSettings


def count_terms(
    texts: Sequence[str] | pa.StringArray, languages: Sequence[str], settings: TextSettings
) -> tuple[TermCounts, TermCounts]:
    """The words and the non-words of each text. A row lists its terms in the order that they first occur."""
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        texts = texts.to_pylist()
    scanned = scan(texts, languages, settings.max_token_length)
    return count_words(scanned), count_nonwords(scanned, find_joins(scanned, settings))


def find_joins(scanned: Scan, settings: TextSettings) -> np.ndarray:
    """The places of the spaces that join a number to its unit or, if it has none, to its prefix."""
    if not settings.join_numbers:
        return np.empty(0, np.int64)
    kinds = np.append(scanned.kinds, np.zeros(2, scanned.kinds.dtype))
    kinds[scanned.starts[1:] - 1] = 0  # the end of a text is no space
    numbers = np.flatnonzero(kinds & NUMBER > 0)
    has_unit = (kinds[numbers + 1] == SPACE) & (kinds[numbers + 2] & UNIT > 0)
    kinds[numbers[has_unit] + 2] = 0  # a unit is not also the prefix of the next number
    has_prefix = (kinds[numbers - 1] == SPACE) & (kinds[numbers - 2] & PREFIX > 0)
    return np.where(has_unit, numbers + 1, numbers - 1)[has_unit | has_prefix]


def count_words(scanned: Scan) -> TermCounts:
    places = np.flatnonzero(scanned.kinds & WORD > 0)
    return _count(*_named_terms(scanned, places), np.searchsorted(places, scanned.starts))


def count_nonwords(scanned: Scan, joins: np.ndarray) -> TermCounts:
    places = np.flatnonzero(scanned.kinds & NONWORD > 0)
    names, columns = _named_terms(scanned, places)
    pairs = zip(scanned.tokens[joins - 1].tolist(), scanned.tokens[joins + 1].tolist(), strict=True)
    spellings = scanned.spellings
    joined = pa.array([f"{spellings[left]} {spellings[right]}" for left, right in pairs], pa.string())
    coded = joined.dictionary_encode()
    at = np.searchsorted(places, joins)
    starts = np.searchsorted(places, scanned.starts) + np.searchsorted(joins, scanned.starts)
    columns = np.insert(columns, at, coded.indices.to_numpy() + len(names))
    return _count(pa.concat_arrays([names, coded.dictionary]), columns, starts)


def _named_terms(scanned: Scan, places: np.ndarray) -> tuple[pa.StringArray, np.ndarray]:
    """The distinct terms at the places, and which of them is at each."""
    coded = pa.array(scanned.terms[places]).dictionary_encode()
    names = list(map(scanned.term_names.__getitem__, coded.dictionary.to_numpy().tolist()))
    return pa.array(names, pa.string()), coded.indices.to_numpy()


def _count(names: pa.StringArray, columns: np.ndarray, starts: np.ndarray) -> TermCounts:
    row_keys = np.arange(len(starts), dtype=np.int64) << 32
    tally = pa.array(np.repeat(row_keys[:-1], np.diff(starts)) | columns).value_counts()
    cells, counts = tally.field("values").to_numpy(), tally.field("counts").to_numpy()
    row_starts = np.searchsorted(cells >> 32, np.arange(len(starts)))
    parts = (counts.astype(np.int32), cells.astype(np.int32), row_starts.astype(np.int32))
    return TermCounts(names, sp.csr_array(parts, shape=(len(starts) - 1, len(names))))
