import pytest

from nonword_spark.report.sql import string_literal


@pytest.mark.parametrize(
    ("regex", "literal"),
    [
        ("(XJ[0-9]+)", "(XJ[0-9]+)"),
        (r"(\$[0-9]\.)", r"(\\$[0-9]\\.)"),
        (r"(5'\')", r"(5\'\\\')"),
        (r"(\${1,2})", r"(\\\u0024{1,2})"),
        ("(€\n𝟘)", r"(\u20ac\u000a\ud835\udfd8)"),
    ],
)
def test_the_regex_becomes_one_ascii_string_literal(regex, literal):
    assert string_literal(regex) == f"'{literal}'"
