"""Numbers for tokens and terms. The rule runs once for each distinct token, and its answer is kept."""

import struct
import threading
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from nonword_spark.text.rules import BREAK, INNER, SPACE, Token, TokenRule, split_chunk

SPACE_NUMBER, BREAK_NUMBER = 0, 1

# In bytes: what a lexicon may hold before a fresh one takes its place, and about what one entry takes.
MEMORY_LIMIT = 160_000_000
ENTRY_SIZE = 200

_pack = struct.Struct("i").pack


@dataclass(frozen=True)
class Scan:
    """The tokens of some texts, end to end. The numbers depend on earlier texts: no result may show them."""

    starts: np.ndarray
    """Where each text's tokens start, and where the last text's end."""
    tokens: np.ndarray
    kinds: np.ndarray
    token_terms: np.ndarray
    """The term's number, by token number."""
    spellings: list[str]
    """By token number."""
    term_names: list[str]
    """By term number."""

    def is_whole_token(self) -> np.ndarray:
        return self.kinds & (SPACE | BREAK | INNER) == 0


class Lexicon:
    def __init__(self) -> None:
        self.size = 0
        self._spellings = ["", ""]
        self._kinds = array("H", [SPACE, BREAK])
        self._terms = array("i", [0, 0])
        self._term_names = [""]
        self._term_numbers = {"": 0}
        self._coders: dict[tuple[str, int], Coder] = {}

    def coder(self, language: str, max_token_length: int) -> "Coder":
        key = (language, max_token_length)
        if key not in self._coders:
            self._coders[key] = Coder(self, TokenRule(*key))
        return self._coders[key]

    def add(self, token: Token) -> bytes:
        """A number for the token, packed."""
        spelling, term, kind = token
        if kind == BREAK:
            return _pack(BREAK_NUMBER)
        number = self._term_numbers.setdefault(term, len(self._term_names))
        if number == len(self._term_names):
            self._term_names.append(term)
        self._spellings.append(spelling)
        self._kinds.append(kind)
        self._terms.append(number)
        self.size += ENTRY_SIZE
        return _pack(len(self._spellings) - 1)

    def describe(self, tokens: np.ndarray, starts: np.ndarray) -> Scan:
        kinds = np.asarray(self._kinds).take(tokens)
        return Scan(starts, tokens, kinds, np.array(self._terms), self._spellings, self._term_names)

    def release(self) -> None:
        """Break the cycle with the coders, so that the memory is free at once."""
        self._coders.clear()


class Coder(dict[str, bytes]):
    """The packed numbers that each token of one language stands for."""

    def __init__(self, lexicon: Lexicon, rule: TokenRule) -> None:
        self._lexicon = lexicon
        self._rule = rule

    def chunk(self, chunk: str) -> bytes:
        """The packed numbers of the tokens in a piece of text without spaces."""
        return b"".join(map(self.__getitem__, split_chunk(chunk)))

    def __missing__(self, token: str) -> bytes:
        codes = self[token] = b"".join(map(self._lexicon.add, self._rule.tokens(token)))
        self._lexicon.size += ENTRY_SIZE // 2 + len(token)
        return codes


AnyLexicon = TypeVar("AnyLexicon", bound=Lexicon)


class Shared(Generic[AnyLexicon]):
    """One lexicon for the process, used by one thread at a time and replaced when it is full."""

    def __init__(self, make: Callable[[], AnyLexicon]) -> None:
        self._make = make
        self._lexicon = make()
        self._lock = threading.Lock()

    @contextmanager
    def use(self) -> Iterator[AnyLexicon]:
        with self._lock:
            # Work that is interrupted leaves the fresh lexicon behind, not a half-updated one.
            lexicon, self._lexicon = self._lexicon, self._make()
            yield lexicon
            if lexicon.size <= MEMORY_LIMIT:
                self._lexicon = lexicon
            else:
                lexicon.release()
