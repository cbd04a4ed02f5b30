"""Print shapes in the syntax that Python, Java and RE2 share, and read them back."""

import re
from functools import lru_cache
from itertools import groupby

from nonword_spark.patterns.atoms import UNBOUNDED, Atom, Shape, charset

_SPECIAL = "\\.^$|?*+()[]{}"
_SPECIAL_IN_SET = "\\^[]&"
_REPEATS = {(1, 1): "", (0, 1): "?", (0, UNBOUNDED): "*", (1, UNBOUNDED): "+"}
_BOUNDS = {text: bounds for bounds, text in _REPEATS.items()}
_CHAR = r"\\x[0-9a-f]{2}|\\.|[^\\]"
_ATOM = re.compile(rf"(\[(?:\\.|[^\\\]])+\]|{_CHAR})([?*+]|\{{[0-9]+(?:,[0-9]*)?\}}|)")
_MEMBER = re.compile(rf"([0-9A-Za-z])-([0-9A-Za-z])|({_CHAR})")


def escape(text: str, special: str = _SPECIAL) -> str:
    """Unseen characters are written by number, and so is the apostrophe, which would end an SQL string."""
    return "".join(
        f"\\x{ord(char):02x}"
        if char < " " or char == "'" or "\x7f" <= char <= "\xa0"
        else "\\" * (char in special) + char
        for char in text
    )


def _render_set(chars: str) -> str:
    plain = [char for char in chars if char.isascii() and char.isalnum()]
    runs = ["".join(c for _, c in run) for _, run in groupby(enumerate(plain), lambda x: ord(x[1]) - x[0])]
    ranges = "".join(run if len(run) <= 3 else f"{run[0]}-{run[-1]}" for run in runs)
    rest = "".join(char for char in chars if char not in plain and char != "-")
    return f"[{ranges}{escape(rest, _SPECIAL_IN_SET)}{'-' * ('-' in chars)}]"


@lru_cache(maxsize=1 << 14)
def _render_atom(atom: Atom) -> str:
    chars, low, high = atom
    body = escape(chars) if len(chars) == 1 else _render_set(chars)
    if (low, high) in _REPEATS:
        return body + _REPEATS[low, high]
    if low == high:
        return body * low if len(chars) == 1 and low <= 3 else f"{body}{{{low}}}"
    return f"{body}{{{low},{high if high < UNBOUNDED else ''}}}"


def render(shape: Shape) -> str:
    return "".join(map(_render_atom, shape))


def _unescape(text: str) -> str:
    return chr(int(text[2:], 16)) if len(text) == 4 else text[-1]


@lru_cache(maxsize=1 << 14)
def _parse_atom(body: str, repeat: str) -> Atom:
    members = _MEMBER.findall(body[1:-1]) if body[0] == "[" else [("", "", body)]
    chars = "".join(
        _unescape(single) if single else "".join(map(chr, range(ord(first), ord(last) + 1)))
        for first, last, single in members
    )
    if repeat in _BOUNDS:
        return Atom(charset(chars), *_BOUNDS[repeat])
    bounds = repeat[1:-1].split(",")
    return Atom(charset(chars), int(bounds[0]), int(bounds[-1] or UNBOUNDED))


def parse(regex: str) -> Shape | None:
    """The shape that `render` prints as this regex, if there is one."""
    shape = tuple(_parse_atom(body, repeat) for body, repeat in _ATOM.findall(regex))
    return shape if render(shape) == regex else None
