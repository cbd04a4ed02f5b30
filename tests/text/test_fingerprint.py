import pytest

from nonword_spark.text import fingerprint as module
from nonword_spark.text import wordlists
from nonword_spark.text.fingerprint import fingerprint
from nonword_spark.text.settings import TextSettings


def test_filters_leave_it_alone():
    assert fingerprint(TextSettings(languages=["de"], min_words=150)) == fingerprint(TextSettings())


@pytest.mark.parametrize("change", [{"keep_comments": True}, {"join_numbers": False}, {"max_token_length": 20}])
def test_settings_that_change_terms_change_it(change):
    assert fingerprint(TextSettings(**change)) != fingerprint(TextSettings())


@pytest.mark.parametrize("part", ["stop_words", "short_words", "stemmer"])
def test_a_library_that_answers_otherwise_changes_it(monkeypatch, part):
    before, real = fingerprint(TextSettings()), getattr(wordlists, part)
    other = str if part == "stemmer" else frozenset({"neu"})
    monkeypatch.setattr(wordlists, part, lambda language: other if language == "de" else real(language))
    monkeypatch.setattr(module, "_behaviour", module._behaviour.__wrapped__)
    assert fingerprint(TextSettings()) != before
