"""From a page's bytes to its title and visible text."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_encoding, html_to_unicode

from nonword_spark.text.settings import TextSettings
from nonword_spark.text.spacing import tidy
from nonword_spark.text.thinning import thin

_COMMENT_MARKS = re.compile(b"<!--|-->")


class NestingError(ValueError):
    """The markup is nested past the limit."""


def plain_text(body: bytes, content_type: str) -> bytes:
    return tidy(html_to_unicode(content_type, body)[1])


def html_text(body: bytes, content_type: str, settings: TextSettings) -> tuple[str, bytes]:
    """The title, and the text in UTF-8, which starts with the title."""
    is_utf8 = html_encoding(content_type, body) == "utf-8"
    markup = body if is_utf8 else html_to_unicode(content_type, body)[1].encode()
    if settings.keep_comments:
        markup = _COMMENT_MARKS.sub(b"<br>", markup)
    thinned, nesting = thin(markup)
    if nesting > settings.max_nesting:
        raise NestingError(f"{nesting} tags deep, and text.max_nesting is {settings.max_nesting}")
    tree = LexborHTMLParser(b"<body>" + thinned, options=LexborDocumentOptions.WO_EVENTS)
    titles = [node for node in tree.tags("title") if node.parent and node.parent.tag == "body"]
    title = tidy(titles[0].text()).replace(b"\n", b" ").decode() if titles else ""
    tree.strip_tags(["title"])
    return title, tidy(f"{title}\n{_visible_text(tree)}")


def _visible_text(tree: LexborHTMLParser) -> str:
    """Text for readers without scripts is a mere notice, unless it is most of the page, as on many forums."""
    without_scripts = sum(_ink(node.text()) for node in tree.tags("noscript"))
    text = tree.text()
    if without_scripts and 2 * without_scripts < _ink(text):
        tree.strip_tags(["noscript"])
        return tree.text()
    return text


def _ink(text: str) -> int:
    """The number of characters that show."""
    return len(text) - text.count(" ") - text.count("\n")
