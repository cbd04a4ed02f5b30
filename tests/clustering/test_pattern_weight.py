import numpy as np
import pytest

from nonword_spark.clustering.fitting import with_patterns
from nonword_spark.clustering.refining import needs_refining
from nonword_spark.clustering.scorers import class_term_counts
from nonword_spark.patterns.matching import Matcher
from nonword_spark.patterns.pattern import Pattern
from nonword_spark.patterns.rules import Rule, Rules
from tests.clustering.corpus import accuracy, agreement, fit, pages_of, texts_on, with_labels

SIZES = {"car": 400, "cat": 400}


@pytest.mark.parametrize("labels_each", [0, 5, 300])
def test_patterns_gain_where_words_are_few_and_codes_never_repeat(labels_each):
    texts, subjects = texts_on(SIZES, own_words=3, codes=2)
    pages = with_labels(pages_of(texts), subjects, labels_each)
    on, off = fit(pages, 2, learn=True), fit(pages, 2)
    assert on.evidence["pattern_weight"] == on.model.pattern_weight > 0
    assert on.evidence["gain"]["with"] > on.evidence["gain"]["without"]
    assert (on.evidence["gain"]["measure"] == "accuracy") == (labels_each == 300)
    texts, subjects = texts_on(SIZES, seed=1, own_words=3, codes=2)
    new = pages_of(texts)
    assert agreement(on.model, new, subjects) > agreement(off.model, new, subjects) + 0.05


def test_misleading_patterns_get_no_weight():
    texts, subjects = texts_on(SIZES, own_words=4, codes=1)
    rules = Rules(rules=(Rule(cluster="cat", regex="XJ[0-9]+"), Rule(cluster="car", regex="P-[0-9]+")))
    evidence = fit(with_labels(pages_of(texts), subjects, 200), rules=rules).evidence
    assert (evidence["pattern_weight"], evidence["rounds"]) == (0, 0)
    assert evidence["gain"]["with"] == evidence["gain"]["without"]


def test_in_the_thesis_a_matched_token_moves_to_its_class_term():
    pages = pages_of(["car XJ6 XJ6 XJ220 90kg", "cat 90kg 5cm"])
    space = fit(pages, 2, method="kmeans").model.space
    patterns = [Pattern("car", "XJ[0-9]+"), Pattern("car", "XJ6"), Pattern("animal", "[0-9]+kg")]
    counts = class_term_counts(space, Matcher(patterns), 10, pages).toarray()
    terms = np.array([*space.terms.to_pylist(), "ANIMAL", "CAR"])
    assert [dict(zip(terms[row > 0], row[row > 0], strict=True)) for row in counts] == [
        {"car": 1, "CAR": 30, "ANIMAL": 10},
        {"cat": 1, "5cm": 1, "ANIMAL": 10},
    ]


def test_in_the_thesis_patterns_decide_and_labels_only_name():
    texts, subjects = texts_on({"car": 30, "cat": 50}, own_words=0, codes=1)
    pages = with_labels(pages_of(texts), subjects, 30)
    plain = fit(pages, method="kmeans")
    model = with_patterns(plain, plain.model, pages, [Pattern("car", "XJ[0-9]+"), Pattern("cat", "P-[0-9]+")])
    assert (model.pattern_weight, needs_refining(model)) == (1_000_000, False)
    assert agreement(plain.model, pages, subjects) < 0.2
    assert accuracy(model, pages, subjects) == 1
