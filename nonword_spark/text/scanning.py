"""Texts as arrays of numbered tokens. The rule runs once for each distinct chunk, and its answer is kept."""

import struct
import threading
from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nonword_spark.text.rules import BREAK_TOKEN, SPACE, Token, TokenRule

# What one process remembers before it starts afresh, in bytes, and about what one entry takes besides its text.
MEMORY_LIMIT = 160_000_000
ENTRY_SIZE = 150

_pack = struct.Struct("i").pack


@dataclass(frozen=True)
class Scan:
    """The tokens of some texts, end to end. A SPACE stands for each space and line feed, and ends each text."""

    starts: np.ndarray
    """Where each text's tokens start, and where the last text's end."""
    tokens: np.ndarray
    kinds: np.ndarray
    terms: np.ndarray
    spellings: list[str]
    """By token number. It also holds those of earlier texts."""
    term_names: list[str]
    """By term number, likewise."""


class _Lexicon:
    """Numbers for the tokens and terms seen so far."""

    def __init__(self) -> None:
        self.size = 0
        self.chunks: dict[tuple[str, int], _Chunks] = {}
        self.spellings: list[str] = []
        self.kinds = array("H")
        self.terms = array("i")
        self.term_names: list[str] = []
        self._term_numbers: dict[str, int] = {}
        self._codes: dict[Token, bytes] = {}
        self.space = self.code(("", "", SPACE))
        self.line_feed = self.code(BREAK_TOKEN)

    def code(self, token: Token) -> bytes:
        """The token's number, packed."""
        code = self._codes.get(token)
        if code is None:
            spelling, term, kind = token
            code = self._codes[token] = _pack(len(self.spellings))
            number = self._term_numbers.setdefault(term, len(self.term_names))
            if number == len(self.term_names):
                self.term_names.append(term)
            self.spellings.append(spelling)
            self.kinds.append(kind)
            self.terms.append(number)
            self.size += 2 * ENTRY_SIZE
        return code


class _Chunks(dict[str, bytes]):
    """The packed token numbers of each chunk of one language, so that a join of look-ups scans a text."""

    def __init__(self, lexicon: _Lexicon, rule: TokenRule) -> None:
        self._lexicon = lexicon
        self._rule = rule

    def __missing__(self, chunk: str) -> bytes:
        lexicon = self._lexicon
        if chunk[:1] == "\n":
            codes = lexicon.line_feed + self[chunk[1:]]
        else:
            codes = b"".join(map(lexicon.code, self._rule.tokens(chunk))) + lexicon.space
        lexicon.size += ENTRY_SIZE + len(chunk) + len(codes)
        self[chunk] = codes
        return codes


_lexicon = _Lexicon()
_lock = threading.Lock()


def scan(texts: Sequence[str], languages: Sequence[str], max_token_length: int) -> Scan:
    global _lexicon
    with _lock:
        if _lexicon.size > MEMORY_LIMIT:
            _lexicon.chunks.clear()
            _lexicon = _Lexicon()
        look_up = {language: _chunks(language, max_token_length).__getitem__ for language in set(languages)}
        coded = [
            b"".join(map(look_up[language], text.replace("\n", " \n").split(" ")))
            for text, language in zip(texts, languages, strict=True)
        ]
        tokens = np.frombuffer(b"".join(coded), np.int32)
        return Scan(
            starts=np.cumsum([0, *map(len, coded)]) // tokens.itemsize,
            tokens=tokens,
            kinds=np.asarray(_lexicon.kinds).take(tokens),
            terms=np.asarray(_lexicon.terms).take(tokens),
            spellings=_lexicon.spellings,
            term_names=_lexicon.term_names,
        )


def _chunks(language: str, max_token_length: int) -> _Chunks:
    key = (language, max_token_length)
    if key not in _lexicon.chunks:
        _lexicon.chunks[key] = _Chunks(_lexicon, TokenRule(*key))
    return _lexicon.chunks[key]
