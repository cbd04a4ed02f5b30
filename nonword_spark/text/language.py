"""Tell a text's language from its start."""

import re
from collections.abc import Iterable

import pycld2

FALLBACK = "en"
PREFIX_BYTES = 1500

# The detector refuses control characters and non-characters; those past the basic plane tell it nothing.
_REFUSED = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe-\U0010ffff]")
_ISO_CODES = {"iw": "he", "jw": "jv"}


def detect_languages(texts: Iterable[str]) -> list[str]:
    """ISO 639-1 codes. A text that gives too little evidence counts as English."""
    return [detect_language(text[:PREFIX_BYTES].encode(errors="replace")) for text in texts]


def detect_language(utf8: bytes) -> str:
    prefix = _REFUSED.sub(" ", utf8[:PREFIX_BYTES].decode(errors="ignore"))
    reliable, _, guesses = pycld2.detect(prefix, isPlainText=True)
    code = guesses[0][1].partition("-")[0]
    if not reliable or code in ("un", "xx", FALLBACK):
        return FALLBACK
    return _ISO_CODES.get(code, code)
