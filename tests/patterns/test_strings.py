import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nonword_spark.errors import UsageError
from nonword_spark.patterns import strings
from nonword_spark.patterns.settings import PatternSettings
from tests.patterns.generators import random_terms

DATES = [f"{2000 + n}-0{1 + n % 9}-{10 + n % 17}" for n in range(25)]


def learn(texts, **settings):
    return [pattern.regex for pattern in strings.learn_from_strings(texts, PatternSettings(**settings))]


def all_matched(texts, **settings):
    regexes = learn(texts, **settings)
    return all(any(re.fullmatch(regex, text) for regex in regexes) for text in texts)


@pytest.mark.parametrize(
    ("texts", "regexes"),
    [
        ([], []),
        (["658071-B21", "708641-B21", "359623-B21"], ["[0-9]{6}-B21"]),
        (["XJ-40", "XJ220", "XJ6", "XJ12"], ["XJ-?[0-9]+"]),
        ([*DATES, "N/A"], ["[0-9]{4}-[0-9]{2}-[0-9]{2}", "N/A"]),
        ([f"{n * 2654435761 % 16**8:08x}" for n in range(1, 40)], ["[0-9a-f]{8}"]),
        (["a@b.com", "john.doe@example.org", "xy@mail.co.uk"], [r"[a-z.]+@[a-z]+\.[a-z.]+"]),
        (["16 GB", "32GB", "1TB", "500GB", "2 TB", "N/A"], ["[0-9]+ ?[A-Z]{2}", "N/A"]),
    ],
)
def test_lists_get_the_regexes_that_a_person_would_write(texts, regexes):
    assert learn(texts) == regexes


@given(st.lists(st.text(max_size=12), max_size=12), st.booleans())
def test_every_string_is_matched(texts, widen):
    assert all_matched(texts, widen=widen)


def test_strings_outside_the_sample_are_matched_too(monkeypatch):
    monkeypatch.setattr(strings, "SAMPLE_CHARACTERS", 30)
    draw = random.Random(0)
    assert all_matched([term for _ in range(30) for term in random_terms(draw)])


def test_order_and_repeats_change_only_the_counts():
    texts = [*DATES, "N/A", "12 kg", "7 kg"]
    assert learn(texts) == learn(texts[::-1] * 2)
    assert [pattern.docs for pattern in strings.learn_from_strings(DATES * 2, PatternSettings())] == [50]


def test_a_string_past_the_limit_is_refused():
    assert all_matched(["ab1-" * 64])
    with pytest.raises(UsageError, match="256 characters"):
        learn(["a" * 257])
