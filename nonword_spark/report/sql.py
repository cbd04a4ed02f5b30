"""A pattern as Spark SQL."""

import re

# Spark replaces `${...}` with a variable even inside a string, and only ASCII is sure to survive a paste.
_FRAGILE = re.compile(r"[^ -~]|\$(?=\{)")


def spark_sql(text_regex: str) -> str:
    """The expression that lists a pattern's tokens in the column `text`."""
    quoted = text_regex.replace("\\", "\\\\").replace("'", "\\'")
    return f"regexp_extract_all(text, '{_FRAGILE.sub(_code_units, quoted)}', 1)"


def _code_units(character: re.Match[str]) -> str:
    return "".join(f"\\u{unit}" for unit in character[0].encode("utf-16-be").hex(" ", 2).split())
