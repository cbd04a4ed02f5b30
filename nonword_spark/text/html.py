"""Text from a fragment of HTML. Whole pages go through `extraction`, which takes longer to import."""

import re
from html import unescape

from nonword_spark.text import tags

_INLINE_TAG = re.compile(rf"</?(?:{tags.INLINE.replace(' ', '|')})(?:[\s/][^<>]*)?>", re.IGNORECASE)
_OTHER_TAG = re.compile("<[A-Za-z/!?][^<>]*>")


def fragment_text(fragment: str) -> str:
    """A short piece of HTML, such as a search snippet, as one line of text."""
    return " ".join(unescape(_OTHER_TAG.sub(" ", _INLINE_TAG.sub("", fragment))).split())
