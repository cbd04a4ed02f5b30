"""Sum up strings field by field, as a person reads a column: what never changes stays literal."""

import re
import string
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, takewhile

from nonword_spark.patterns.atoms import UNBOUNDED, Atom, Shape, atoms_of, charset, tame
from nonword_spark.patterns.widening import CLASSES

_BETWEEN_SYMBOLS = re.compile(r"[^\W_]+|.", re.DOTALL)
_BETWEEN_CLASSES = re.compile(r"[0-9]+|[A-Z]+|[a-z]+|[^\W\x00-\x7f]+|.", re.DOTALL)
_HEX = ("ABCDEF", "abcdef")
ENOUGH_HEX_LETTERS = 10
# A length or a value seen this often is a rule. A number needs more: a short list may hold only one year.
ENOUGH_REPEATS, ENOUGH_NUMBER_REPEATS = 4, 20


def _symbols(text: str) -> tuple[str, ...]:
    """Where the symbols are: `XJ40-B` and `7-x` are alike."""
    return tuple(["" if field.isalnum() else field for field in _BETWEEN_SYMBOLS.findall(text)])


def _classes(text: str) -> tuple[str, ...]:
    """Where the symbols, digits, capitals and small letters are: `XJ40-B` and `C7-RS` are alike."""
    return tuple(map(_class_of, _BETWEEN_CLASSES.findall(text)))


def _class_of(field: str) -> str:
    return next((chars for chars in CLASSES if field[0] in chars), "") if field.isalnum() else field


def profiles(texts: Sequence[str]) -> list[Shape]:
    """The profile of all the strings, and of each set of them that is laid out alike."""
    parts: dict[Hashable, list[str]] = {}
    for text in texts:
        for layout in (_symbols, _classes):
            parts.setdefault((layout, layout(text)), []).append(text)
    return list(map(profile, dict.fromkeys(map(tuple, (texts, *parts.values())))))


def profile(texts: Sequence[str]) -> Shape:
    """A tame shape that matches all the strings."""
    if len(texts) == 1 and not re.search("[0-9]", texts[0]):
        return atoms_of(texts[0])
    return tame(_phrase(texts))


def _phrase(texts: Sequence[str]) -> Shape:
    if len(set(map(_symbols, texts))) == 1:
        return tuple(chain.from_iterable(map(_word, zip(*map(_BETWEEN_SYMBOLS.findall, texts), strict=True))))
    for symbol in filter(None, _symbols(texts[0])):
        if all(text.count(symbol) == 1 for text in texts):
            before, after = zip(*(text.split(symbol) for text in texts), strict=True)
            return (*_phrase(before), Atom(symbol), *_phrase(after))
    return _by_shared_ends(texts)


def _word(texts: Sequence[str]) -> Shape:
    """One column between symbols."""
    if _is_constant(texts) or len(set(map(_classes, texts))) > 1:
        return _field(texts)
    return _fields(map(_BETWEEN_CLASSES.findall, texts))


def _by_shared_ends(texts: Sequence[str]) -> Shape:
    """The fields that all the strings start or end with, and one class for what lies between."""
    rows, layouts = list(map(_BETWEEN_CLASSES.findall, texts)), set(map(_classes, texts))
    front = _shared_start(layouts)
    back = _shared_start({layout[front:][::-1] for layout in layouts})
    between = ["".join(row[front : len(row) - back]) for row in rows]
    ends = _fields(row[:front] for row in rows), _fields(row[len(row) - back :] for row in rows)
    return (*ends[0], *(_field(between) if any(between) else ()), *ends[1])


def _shared_start(layouts: set[tuple[str, ...]]) -> int:
    return sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, zip(*layouts, strict=False)))


def _fields(rows: Iterable[Sequence[str]]) -> Shape:
    return tuple(chain.from_iterable(map(_field, zip(*rows, strict=True))))


def _is_constant(texts: Sequence[str]) -> bool:
    first = texts[0]
    if len(set(texts)) > 1 or not first.isalnum():
        return len(set(texts)) == 1
    return len(texts) >= ENOUGH_NUMBER_REPEATS if first.isdigit() else (len(texts) - 1) * len(first) >= ENOUGH_REPEATS


def _field(texts: Sequence[str]) -> Shape:
    if _is_constant(texts):
        return atoms_of(texts[0])
    initials = [text[:1] for text in texts]
    if initials[0].isupper() and _is_constant(initials) and min(map(len, texts)) > 1:
        return (Atom(initials[0]), *_field([text[1:] for text in texts]))
    joined = "".join(texts)
    seen = set(joined)
    whole = [chars for chars in CLASSES if not seen.isdisjoint(chars)]
    letters = list(filter(str.isalpha, joined))
    if string.digits in whole and len(letters) >= ENOUGH_HEX_LETTERS:
        whole = next(([string.digits, chars] for chars in _HEX if set(letters) <= set(chars)), whole)
    lengths = Counter(map(len, texts))
    bounds = _length_range(lengths) if letters or whole else (min(lengths), max(lengths))
    return (Atom(charset("".join([*seen, *whole])), *bounds),)


def _length_range(lengths: Counter[int]) -> tuple[int, int]:
    """The lengths seen. A bound that few strings reach is likely to be passed, and is dropped."""
    low, high = min(lengths), max(lengths)
    if low == high or min(lengths[low], lengths[high]) >= ENOUGH_REPEATS:
        return low, high
    return min(low, 1), UNBOUNDED
