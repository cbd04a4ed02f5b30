"""The token rule: cut a chunk of text without spaces into tokens, and tell words from non-words."""

import re
import unicodedata

from nonword_spark.text import wordlists
from nonword_spark.text.boundaries import INSIDE, OUTER

# A token's kind is a set of these bits.
WORD = 1
STOP_WORD = 2
NONWORD = 4
BREAK = 8  # punctuation or the end of a line
SPACE = 16
INNER = 32  # a word inside the token before it, as "known" is in "well-known"
OVERLAP = 64  # a pair of characters whose first ends the pair before
NUMBER = 128
UNIT = 256  # joins the number before it
PREFIX = 512  # joins the number after it

Token = tuple[str, str, int]
"""Spelling, term and kind."""

BREAK_TOKEN: Token = ("", "", BREAK)

_CHARACTERS = "".join(map(chr, range(0x2200)))
_OUTER = "".join(re.findall(f"[{OUTER}]", _CHARACTERS))
_MARKS = "".join(mark for mark in _CHARACTERS if unicodedata.category(mark)[0] == "M")
_CURRENCIES = "$¢-¥₠-₿"
_LETTERS = rf"[^\W\d_](?:[^\W\d_]|[{_MARKS}])*"

_SEGMENTS = re.compile(f"([{INSIDE}]+)|((?:(?![{INSIDE}])[\\w{_MARKS}])+)|.", re.DOTALL)
_PARTS = re.compile(f"({_LETTERS}(?:['’]{_LETTERS})*|\\d\\w*)")
_NUMBER = re.compile(rf"[-+~{_CURRENCIES}]?[0-9]+(?:[-–.,/x][0-9]+)*")
_LONE_SIGN = re.compile(f"[%{_CURRENCIES}]")
_CODE_SIGN = re.compile(rf"[\d@#%&+=\\^_.°{_CURRENCIES}]")
_HYPHENS = frozenset("-‐‑")
_ENDING = re.compile("(?:'(?:s|d|m|ll|re|ve))+$")
_ELISION = re.compile("^(?:[cdjlmnst]|qu|un|\\w{1,4}ll)'")
_NAME_SHAPE = re.compile("[a-z]{3}|[a-z][A-Z][a-z]{2}")  # "YouTube" and "iPad", but not "GHz" or "mAh"
_UNIT_SYMBOL = re.compile("[µμ][A-Za-z]{1,2}|[a-z]{1,2}[²³]|[kmM]?[ΩΩ]")

# Marks that no token can hold.
_FIRST_PAIR, _LATER_PAIR = "\x01", "\x02"
_LONGEST_UNIT = 6
_LONGEST_COMPOUND = 1000  # anything longer is encoded data, not words
_SYLLABIC_CONSONANTS = {"cy": "w"} | dict.fromkeys(["bs", "cs", "hr", "sk", "sl", "sr"], "lr")


def split_chunk(chunk: str) -> list[str]:
    """The tokens of a piece of text without spaces, with "" for the punctuation around them."""
    if chunk.isascii() and chunk.isprintable():  # most chunks, and no need to look for their segments
        return _strip_punctuation(chunk) if chunk else []
    pieces = []
    for spaced, unspaced in _SEGMENTS.findall(chunk):
        if unspaced:
            # Overlapping pairs stand in for the words of a script that does not separate them.
            pieces.append(_FIRST_PAIR + unspaced[:2])
            pieces += [_LATER_PAIR + unspaced[at : at + 2] for at in range(1, len(unspaced) - 1)]
        else:
            pieces += _strip_punctuation(spaced)
    return pieces


def _strip_punctuation(segment: str) -> list[str]:
    token = segment.strip(_OUTER)
    if token == segment or not token:
        return [token]
    return [""] * (segment[0] != token[0]) + [token] + [""] * (segment[-1] != token[-1])


class TokenRule:
    """The rule for one language."""

    def __init__(self, language: str, max_length: int) -> None:
        self._language = language
        self._max_length = max_length
        self._stem = wordlists.stemmer(language)
        self._stop_words = wordlists.stop_words(language)
        self._has_vowel = re.compile(f"[aeiouy{_SYLLABIC_CONSONANTS.get(language, '')}]").search

    def tokens(self, token: str) -> list[Token]:
        """What one piece of `split_chunk` stands for."""
        if not token or len(token) > _LONGEST_COMPOUND:
            return [BREAK_TOKEN]
        if token[0] in (_FIRST_PAIR, _LATER_PAIR):
            pair = token[1:]
            kind = STOP_WORD if pair in self._stop_words else WORD
            return [(pair, pair, kind if token[0] == _FIRST_PAIR else kind | OVERLAP)]
        if token.isalpha():
            return [self._letters(token)]
        if _NUMBER.fullmatch(token):
            return [self._nonword(token, NUMBER)]
        if _LONE_SIGN.fullmatch(token):
            return [self._nonword(token, UNIT if token == "%" else UNIT | PREFIX)]
        return self._compound(token)

    def _compound(self, token: str) -> list[Token]:
        """A token that holds more than letters, and the words inside it."""
        pieces = _PARTS.split(token)
        signs, spellings = pieces[::2], pieces[1::2]
        if not spellings:
            return [BREAK_TOKEN]
        if spellings[0] == token and not token[0].isdigit():
            return [self._letters(token)]
        parts = [self._letters(spelling) for spelling in spellings if not spelling[0].isdigit()]
        inner = [(spelling, term, WORD | INNER) for spelling, term, kind in parts if kind & WORD]
        if _CODE_SIGN.search(token):
            return [self._nonword(token, UNIT if token[0] == "°" else 0), *inner]
        # One small letter is no code: compare "e-mail" with "S-Type".
        if any(kind & NONWORD and not (len(part) == 1 and part.islower()) for part, _, kind in parts):
            return [self._nonword(token, UNIT if "/" in signs and len(token) <= _LONGEST_UNIT else 0), *inner]
        if len(token) <= self._max_length and _HYPHENS.issuperset(signs[1:-1]) and signs[0] == signs[-1] == "":
            return [(token, self._stem("-".join(spellings).lower()), WORD), *inner]
        words = (part for part in parts if not part[2] & NONWORD)
        return [BREAK_TOKEN, *(each for word in words for each in (word, BREAK_TOKEN))]

    def _letters(self, token: str) -> Token:
        """A token of letters, perhaps with apostrophes."""
        if len(token) > self._max_length:
            return BREAK_TOKEN
        lower = token.lower()
        if "'" in lower or "’" in lower:
            return self._contraction(token, lower.replace("’", "'"))
        if lower in self._stop_words:
            return token, lower, STOP_WORD
        role = PREFIX if token.isupper() and 1 < len(token) <= wordlists.LONGEST_ACRONYM else 0
        if self._is_code(token, lower):
            return token, token, NONWORD | role | (UNIT if len(token) <= _LONGEST_UNIT else 0)
        return token, self._stem(lower) or lower, WORD | role | (UNIT if len(token) <= 2 else 0)

    def _contraction(self, token: str, lower: str) -> Token:
        english = self._language == "en"
        base = (_ENDING if english else _ELISION).sub("", lower)
        if base in self._stop_words or lower in self._stop_words or (english and base.endswith("n't")):
            return token, base, STOP_WORD
        return token, self._stem(base) or base, WORD

    def _is_code(self, token: str, lower: str) -> bool:
        """Whether letters alone make a non-word. The doubt goes to words: no dictionary has every name."""
        if not token.isascii():
            return bool(_UNIT_SYMBOL.fullmatch(token))
        if len(token) == 1 or not self._has_vowel(lower):
            return True
        if token == lower or token.istitle():
            return False
        if not token.isupper():
            return not _NAME_SHAPE.search(token)
        return len(token) <= wordlists.LONGEST_ACRONYM and not (
            lower in wordlists.short_words("en") or lower in wordlists.short_words(self._language)
        )

    def _nonword(self, token: str, role: int) -> Token:
        return (token, token, NONWORD | role) if len(token) <= self._max_length else BREAK_TOKEN
