"""The wider shapes that a person might write on seeing an aggregate.

Each keeps some literal start or end, and turns the rest into classes: of the lengths seen, of any length,
or one class for all that follows. Which of them are right is for the evidence to say.
"""

import string
from collections.abc import Iterator
from functools import lru_cache

from nonword_spark.patterns.atoms import (
    DIGIT,
    LETTER,
    SYMBOL,
    UNBOUNDED,
    Atom,
    Shape,
    charset,
    collapse,
    types_of,
)

CLASSES = (string.digits, string.ascii_uppercase, string.ascii_lowercase)
SHORT_PREFIX = 4
FIELDS_KEPT = 3


@lru_cache(maxsize=1 << 14)
def _class_of(atom: Atom) -> Atom:
    whole = "".join(chars for chars in CLASSES if not set(chars).isdisjoint(atom.chars))
    return atom._replace(chars=charset(atom.chars + whole))


def to_classes(shape: Shape) -> Shape:
    """`XJ-40` becomes `[A-Z]{2}-[0-9]{2}`."""
    return collapse(tuple(map(_class_of, shape)))


def loosen(shape: Shape) -> Shape:
    """`[A-Z]{2}-[0-9]{2}` becomes `[A-Z]+-[0-9]+`."""
    return tuple(
        [Atom(atom.chars, min(atom.low, 1), UNBOUNDED) if len(atom.chars) > 9 else atom for atom in shape]
    )


def _open_end(shape: Shape) -> Shape:
    """One class for the whole of the shape."""
    chars = charset("".join(atom.chars for atom in shape))
    if types_of(chars) & LETTER:
        chars = charset(chars + string.digits)
    if set(chars).isdisjoint(".,:;"):
        return (Atom(chars, 1, UNBOUNDED),)
    # In running text the class would otherwise take the full stop after the token.
    last = "".join(filter(str.isalnum, chars))
    return (Atom(chars, 0, UNBOUNDED), Atom(last)) if last else shape


@lru_cache(maxsize=1 << 16)
def _middles(classes: Shape, open_ends: bool) -> tuple[Shape, ...]:
    classes = collapse(classes)
    forms = [classes, loosen(classes)]
    for kept in range(min(len(classes) - 1, FIELDS_KEPT + 1) if open_ends else 0):
        tail = _open_end(classes[kept:])
        forms += [classes[:kept] + tail, loosen(classes[:kept]) + tail][: 1 + (kept > 1)]
    return tuple(dict.fromkeys(forms))


def _literal_cuts(shape: Shape, anywhere: int) -> list[int]:
    """The numbers of leading atoms that may stay literal: any of the first few, then whole fields."""
    cuts, fields = [], 0
    for count, atom in enumerate(shape, 1):
        if len(atom.chars) > 1 or atom.low < atom.high or fields > FIELDS_KEPT or count == len(shape):
            break
        field_ends = types_of(atom.chars) != types_of(shape[count].chars)
        fields += field_ends
        if field_ends or count <= anywhere:
            cuts.append(count)
    return cuts


def widenings(shape: Shape) -> Iterator[Shape]:
    """Shapes that match all that this one does. They may repeat, and need not be tame."""
    classes = tuple(map(_class_of, shape))
    prefixes, suffixes = _literal_cuts(shape, SHORT_PREFIX), _literal_cuts(shape[::-1], 1)
    for start in (0, *prefixes):
        for middle in _middles(classes[start:], True):
            yield shape[:start] + middle
    for end in suffixes:
        for start in (0, *prefixes[:2]):
            if start + end < len(shape):
                for middle in _middles(classes[start:-end], False):
                    yield shape[:start] + middle + shape[-end:]
        if len(head := collapse(classes[:-end])) > 1:
            yield (Atom(charset("".join(atom.chars for atom in head)), 1, UNBOUNDED), *shape[-end:])
    numbers = [
        wide if types_of(atom.chars) == DIGIT else atom for atom, wide in zip(shape, classes, strict=True)
    ]
    yield from _middles(tuple(numbers), False)


def is_code(shape: Shape) -> bool:
    """Whether it can match no word: some atom that it needs is no letter, nor a word's hyphen or apostrophe."""
    return any(atom.low and _marks_code(atom.chars) for atom in shape)


@lru_cache(maxsize=1 << 14)
def _marks_code(chars: str) -> bool:
    return not types_of(chars) & LETTER and (types_of(chars) != SYMBOL or chars not in "'’")
