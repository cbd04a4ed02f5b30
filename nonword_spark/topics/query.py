"""A query as the terms that the pages of each language would hold."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nonword_spark.errors import UsageError
from nonword_spark.text.settings import TextSettings
from nonword_spark.text.tokens import token_sequences

MAX_CHARACTERS = 500
JOINT = "\t"
EXCERPT_CHARACTERS = 500
SHORT_STEM = 4

# People part letters from digits in every way: XJ220, XJ-220, XJ 220.
_JOINTS = re.compile(r"(?<=[^\W\d_])[ -]?(?=\d)|(?<=\d)[ -]?(?=[^\W\d_])")
_FIRST_WORD = re.compile(r"^\S{0,30}\s")
_LAST_WORD = re.compile(r"\s\S{0,30}$")


class Query:
    def __init__(self, text: str, settings: TextSettings) -> None:
        self.text = " ".join(unicodedata.normalize("NFC", text).split())
        if not self.text or len(self.text) > MAX_CHARACTERS:
            raise UsageError(f"A query has 1 to {MAX_CHARACTERS} characters; this has {len(self.text)}")
        self.whole = key_of(self.text)
        self.is_identifier = JOINT in self.whole
        self._settings = settings
        self._by_language: dict[str, list[str]] = {}

    def keys(self, language: str) -> list[str]:
        """The query's terms in a page of the language, each as `key_of` writes it."""
        if language not in self._by_language:
            tokens = token_sequences([self.text], [language], self._settings)
            counted = np.flatnonzero(~tokens.is_stop)
            stems = [tokens.terms[number] for number in tokens.term_ids[counted]]
            # What is typed as a word, such as "gpus", may be a non-word in the pages, and so not stemmed.
            typed = [tokens.spellings[number] for number in tokens.spelling_ids[counted]]
            joined = [f"{left} {right}" for left, right in pairwise(typed) if left[-1].isdigit() != right[0].isdigit()]
            self._by_language[language] = sorted(set(map(key_of, [*stems, *typed, *joined])))
        return self._by_language[language]

    def all_keys(self) -> list[str]:
        """The keys of every language asked for so far."""
        return sorted(set().union(*self._by_language.values()))


def key_of(term: str) -> str:
    """What all ways to write a term have in common."""
    return _JOINTS.sub(JOINT, term.lower())


def key_regex(key: str) -> str:
    return "[ -]?".join(re.escape(part).replace("\\ ", " ") for part in key.split(JOINT))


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
    parts: list[str] = []
    end = 0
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
