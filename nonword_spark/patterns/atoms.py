"""Atoms, the characters of an aggregate: a set of characters and how often it repeats."""

from functools import lru_cache
from itertools import groupby
from math import prod
from typing import NamedTuple

UNBOUNDED = 10_000
MAX_REPEAT = 1_000  # RE2 takes no higher count
MAX_TERM_LENGTH = 256
LETTER, DIGIT, SYMBOL = 1, 2, 4
# The most ways in which a backtracking engine may have to split a token among the atoms.
MAX_SPLITS = 256


class Atom(NamedTuple):
    chars: str
    """Distinct and sorted."""
    low: int = 1
    high: int = 1


Shape = tuple[Atom, ...]
"""Atoms in a row: a term, an aggregate of terms, or a widened aggregate."""


@lru_cache(maxsize=1 << 14)
def types_of(chars: str) -> int:
    """The types among the characters, as bits."""
    return sum({DIGIT if "0" <= char <= "9" else LETTER if char.isalnum() else SYMBOL for char in chars})


@lru_cache(maxsize=1 << 14)
def charset(chars: str) -> str:
    return "".join(sorted(set(chars)))


@lru_cache(maxsize=1 << 14)
def _run(char: str, length: int) -> Atom:
    return Atom(char, length, length)


def atoms_of(term: str) -> Shape:
    """The shape that matches only this term. Runs collapse: `$199` is `$19{2}`."""
    return tuple([_run(char, len(list(run))) for char, run in groupby(term)])


def fuse(atoms: Shape) -> Atom:
    """One atom that matches all that the row of atoms does."""
    chars, lows, highs = zip(*atoms, strict=True)
    high = sum(highs)
    return Atom(charset("".join(chars)), sum(lows), high if high <= MAX_REPEAT else UNBOUNDED)


def collapse(shape: Shape) -> Shape:
    """The same shape, with neighbours that have the same characters fused."""
    atoms: list[Atom] = []
    for atom in shape:
        atoms.append(fuse((atoms.pop(), atom)) if atoms and atoms[-1].chars == atom.chars else atom)
    return tuple(atoms)


def rivals_in(shape: Shape) -> list[tuple[int, int]]:
    """Each atom of variable length that can take a character from a later one, with the first such."""
    pairs = []
    for first, atom in enumerate(shape):
        if atom.low < atom.high:
            for later in range(first + 1, len(shape)):
                if not set(atom.chars).isdisjoint(shape[later].chars):
                    pairs.append((first, later))
                    break
                if shape[later].low:
                    break
    return pairs


def tame(shape: Shape) -> Shape:
    """The shape, with rival atoms fused until no engine can backtrack badly on it."""
    shape = collapse(shape)
    while True:
        rivals = rivals_in(shape)
        splits = prod(min(shape[i].high - shape[i].low + 1, MAX_SPLITS // 2) for i, _ in rivals)
        if splits <= MAX_SPLITS and all(shape[later].high < UNBOUNDED for _, later in rivals):
            return shape
        first, last = min(rivals, key=lambda pair: pair[1] - pair[0])
        shape = collapse((*shape[:first], fuse(shape[first : last + 1]), *shape[last + 1 :]))
