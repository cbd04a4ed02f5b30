import random
import re

import pyarrow as pa
import pytest

from nonword_spark.patterns.atoms import atoms_of, tame
from nonword_spark.patterns.buckets import group_terms
from nonword_spark.patterns.grouping import group_shapes
from nonword_spark.patterns.regexes import render
from nonword_spark.patterns.settings import PatternSettings
from tests.patterns.generators import random_terms

GROUPINGS = ["mean", "aggregate", "closest"]


def groups(terms, **settings):
    found = group_shapes(list(map(atoms_of, terms)), PatternSettings(**settings))
    return [[terms[position] for position in members] for _, members in found]


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_like_terms_are_grouped(grouping):
    terms = ["XJ-40", "$199", "XJ-41", "lbs", "$299", "XK-40"]
    assert groups(terms, grouping=grouping) == [["XJ-40", "XJ-41", "XK-40"], ["$199", "$299"], ["lbs"]]


def test_a_mix_of_members_is_near_their_aggregate_but_not_their_mean():
    terms = ["abcde", "vwcde", "abcyz", "vwcyz"]
    assert groups(terms, grouping="aggregate") == [terms]
    assert len(groups(terms, grouping="mean")) == 2


def test_the_threshold_applies_to_the_finished_mean():
    # The last term is 0.1 from the first and 0.2 from the second.
    assert groups(["abcde", "xbcde", "abcdy"], threshold=0.1) == [["abcde", "xbcde"], ["abcdy"]]
    assert len(groups(["abcde", "xbcde", "abcdy"], threshold=0.15)) == 1


@pytest.mark.parametrize(("limit", "left"), [(0, 4), (1, 3), (3, 1), (99, 1)])
def test_the_aggregation_limit_counts_merges(limit, left):
    assert len(groups(["a1", "a2", "$$$", "lbs"], grouping="closest", aggregation_limit=limit)) == left


def test_groups_merge_across_buckets():
    terms = pa.array(["XJ-40", "XJ220", "a-7777777", "b8888888888"])
    found = group_terms({"car": terms}, PatternSettings(bucket_size=3, threshold=0.3))["car"]
    assert [group.terms for group in found] == [2, 1, 1]
    assert all(re.fullmatch(render(found[0].aggregate), term) for term in ("XJ-40", "XJ220"))


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_no_term_is_lost_in_the_buckets(grouping):
    draw = random.Random(2)
    terms = sorted({term for _ in range(40) for term in random_terms(draw)})
    found = group_terms({"c": pa.array(terms)}, PatternSettings(bucket_size=16, grouping=grouping))["c"]
    regexes = [re.compile(render(tame(group.aggregate))) for group in found]
    assert len(found) < sum(group.terms for group in found) == len(terms)
    assert all(any(regex.fullmatch(term) for regex in regexes) for term in terms)
