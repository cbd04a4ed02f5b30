"""A pattern as Spark SQL."""

import re

from nonword_spark.text.boundaries import text_regex

# Spark replaces `${...}` with a variable even inside a string, and only ASCII is sure to survive a paste.
_FRAGILE = re.compile(r"[^ -~]|\$(?=\{)")


def spark_sql(regex: str) -> str:
    """The expression that lists a pattern's tokens in the column `text`, which may come from anywhere."""
    return f"regexp_extract_all(text, {string_literal(text_regex(regex, look_ahead=True))}, 1)"


def string_literal(text: str) -> str:
    quoted = text.replace("\\", "\\\\").replace("'", "\\'")
    return f"'{_FRAGILE.sub(_code_units, quoted)}'"


def _code_units(character: re.Match[str]) -> str:
    return "".join(f"\\u{unit}" for unit in character[0].encode("utf-16-be").hex(" ", 2).split())
