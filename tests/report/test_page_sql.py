import pytest

from nonword_spark.report.sql import spark_sql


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
    assert spark_sql(regex) == f"regexp_extract_all(text, '{literal}', 1)"
