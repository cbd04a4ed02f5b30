from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st

from tests.topics.samples import phrases_of


def cut_offs(titles, **options):
    phrases = phrases_of(titles, **options)
    return {phrases.spelling(number): phrases.cut_off[number] for number in range(len(phrases))}


def test_a_phrase_is_complete_when_its_neighbours_differ():
    found = cut_offs(["sparse singular value computation", "dense singular value analysis", "market value"])
    assert found == {"singular value": 0, "singular": 1, "value": 2 / 3}


def test_stop_words_stand_only_inside_a_phrase():
    assert set(cut_offs(["the lord of the jungle is", "the lord of the jungle is"])) == {
        "lord",
        "jungle",
        "lord of the jungle",
    }
    assert set(cut_offs(["lord of the jungle", "lord in the jungle"])) == {"lord", "jungle"}


def test_no_phrase_spans_punctuation_or_two_texts():
    assert set(cut_offs(["red. wine", "red. wine", "red", "wine"])) == {"red", "wine"}


def test_a_phrase_that_one_text_repeats_is_not_frequent():
    assert cut_offs(["red wine red wine", "goat cheese"]) == {}


def test_forms_of_a_word_count_together_and_the_commonest_is_written():
    assert "hard drives" in cut_offs(["hard drives", "hard drive", "HARD DRIVES"])


def test_a_word_in_capitals_is_the_same_word():
    assert set(cut_offs(["ASICS", "Asics"])) == {"Asics"}


def test_a_name_keeps_the_stop_word_that_opens_it():
    assert "Six Flags" in cut_offs(["at Six Flags today", "Six Flags tickets"])


@given(st.lists(st.lists(st.sampled_from(["red", "wine", "goat"]), max_size=7), min_size=2, max_size=6))
def test_phrases_are_those_of_a_plain_count(texts):
    holders = defaultdict(set)
    for number, words in enumerate(texts):
        for start in range(len(words)):
            for length in (1, 2, 3):
                holders[" ".join(words[start : start + length])].add(number)
    found = cut_offs(list(map(" ".join, texts)), max_words=3)
    assert set(found) == {phrase for phrase, held in holders.items() if len(held) > 1}
