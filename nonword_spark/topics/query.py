"""A query as the terms that the pages of each language would hold."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nonword_spark.errors import UsageError
from nonword_spark.text.settings import TextSettings
from nonword_spark.text.terms import count_terms

MAX_CHARACTERS = 500
GAP = "[ -]?"
EXCERPT_CHARACTERS = 500
SHORT_STEM = 4

# People part letters from digits in every way: XJ220, XJ-220, XJ 220.
_JOINT = re.compile(r"(?<=[^\W\d_])[ -]?(?=\d)|(?<=\d)[ -]?(?=[^\W\d_])")
_FIRST_WORD = re.compile(r"^\S{0,30}\s")
_LAST_WORD = re.compile(r"\s\S{0,30}$")


class Query:
    def __init__(self, text: str, settings: TextSettings) -> None:
        self.text = " ".join(text.split())
        if not self.text or len(self.text) > MAX_CHARACTERS:
            raise UsageError(f"A query has 1 to {MAX_CHARACTERS} characters; this has {len(self.text)}")
        self._settings = settings
        self._by_language: dict[str, list[str]] = {}

    def keys(self, language: str) -> list[str]:
        """The query's terms in a page of the language, each as `key_of` writes it."""
        if language not in self._by_language:
            words, nonwords = count_terms([self.text], [language], self._settings)
            keys = {key_of(term) for counted in (words, nonwords) for term in counted.terms.to_pylist()}
            # One identifier, such as "16 GB", does not ask for every page that holds a 16.
            whole = key_of(self.text)
            is_identifier = whole in keys and "\0" in whole
            self._by_language[language] = [whole] if is_identifier else sorted(keys)
        return self._by_language[language]

    def all_keys(self) -> list[str]:
        """The keys of every language asked for so far."""
        return sorted(set().union(*self._by_language.values()))


def key_of(term: str) -> str:
    """What all ways to write a term have in common."""
    return _JOINT.sub("\0", term.lower())


def key_regex(key: str) -> str:
    return GAP.join(re.escape(part).replace("\\ ", " ") for part in key.split("\0"))


def find_keys(terms: pa.StringArray, keys: Sequence[str]) -> np.ndarray:
    """For each term the number of its key, or -1."""
    numbers = np.full(len(terms), -1)
    if keys:
        regex = f"^(?:{'|'.join(map(key_regex, keys))})$"
        found = pc.indices_nonzero(pc.match_substring_regex(terms, regex, ignore_case=True))
        known = {key: number for number, key in enumerate(keys)}
        numbers[found.to_numpy()] = [known.get(key_of(term), -1) for term in terms.take(found).to_pylist()]
    return numbers


def excerpts(text: str, keys: Sequence[str], characters: int) -> str:
    """About so many characters of the text, a line for each stretch around the keys, or else its start."""
    if len(text) <= characters:
        return text
    # A stem may end in a letter that its words lack: "batteri".
    starts = [key[:-1] if key.isalpha() and len(key) > SHORT_STEM else key for key in keys]
    regex = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(map(key_regex, starts))})", re.IGNORECASE)
    length = min(characters, EXCERPT_CHARACTERS)
    parts, end = [], 0
    while len(parts) < characters // length and (match := regex.search(text, end)):
        start = max(end, match.start() - length // 3)
        end = start + length
        parts.append(_whole_words(text, start, end))
    return "\n".join(parts) or _whole_words(text, 0, characters)


def _whole_words(text: str, start: int, end: int) -> str:
    part = text[start:end]
    if start and not text[start - 1].isspace():
        part = _FIRST_WORD.sub("", part)
    return _LAST_WORD.sub("", part) if text[end : end + 1].strip() else part
