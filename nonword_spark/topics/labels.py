"""Choose the phrases that say what a group of passages is about."""

from collections.abc import Iterator

import numpy as np

from nonword_spark.topics.passages import TITLE
from nonword_spark.topics.phrases import MIN_PASSAGES, Phrases
from nonword_spark.topics.vectors import DECIMALS, scale_columns, unit_rows

CANDIDATES = 40
PHRASE_BONUS = 1.6
CUT_OFF_SHARE = 0.65
CUT_OFF_PENALTY = 0.4
WEAK_PENALTY = 0.6
ENOUGH_COVERAGE = 0.5
MIN_ADDED_SCORE = 0.25


class Labeller:
    """Scores a phrase by Lingo's cosine with the group's concept, by who uses it, and by how well it reads."""

    def __init__(self, phrases: Phrases, phrases_per_name: int) -> None:
        passages = phrases.passages
        self._phrases = phrases
        self._phrases_per_name = phrases_per_name
        self._terms = phrases.terms()
        self._telling = ~(passages.in_query | passages.is_weak | passages.is_fragment)
        self._vectors = unit_rows(scale_columns(self._terms, ~passages.in_query))
        self._holders = phrases.holders().T.tocsr()
        self._in_titles = phrases.holders(passages.field[phrases.start] == TITLE).T.tocsr()
        self._all_holders = np.diff(self._holders.indptr)
        self._readability = (
            (self._terms @ self._telling > 0)
            * np.where(phrases.lengths > 1, PHRASE_BONUS, 1)
            * np.where(phrases.cut_off >= CUT_OFF_SHARE, CUT_OFF_PENALTY, 1)
            * WEAK_PENALTY ** (self._terms @ passages.is_weak)
        )

    def names(self, concept: np.ndarray, is_member: np.ndarray) -> Iterator[tuple[str, float]]:
        """Names with their scores, the best first. The concept has a weight for each term."""
        holders = self._holders @ is_member
        coverage = (holders + self._in_titles @ is_member) / (2 * is_member.sum())
        cosines = self._vectors @ concept / (np.linalg.norm(concept) or 1)
        scores = cosines * np.sqrt(coverage * holders / self._all_holders) * self._readability
        scores = np.where(holders >= MIN_PASSAGES, scores, 0).round(DECIMALS)
        ranked = np.argsort(-scores, kind="stable")[: min(CANDIDATES, np.count_nonzero(scores))].tolist()
        for place, first in enumerate(ranked):
            others = [
                other for other in ranked[place + 1 :] if scores[other] >= MIN_ADDED_SCORE * scores[first]
            ]
            chosen = self._complete([first], others, holders / is_member.sum())
            yield ", ".join(self._phrases.spelling(each, is_member) for each in chosen), float(scores[first])

    def _complete(self, chosen: list[int], others: list[int], coverage: np.ndarray) -> list[int]:
        """Add phrases with new words to a name that is one word, or that most of the group does not use."""
        for other in others:
            says_enough = (
                self._phrases.lengths[chosen].sum() > 1 and coverage[chosen].sum() >= ENOUGH_COVERAGE
            )
            if says_enough or len(chosen) == self._phrases_per_name:
                break
            if all(self._telling_terms(other).isdisjoint(self._telling_terms(each)) for each in chosen):
                chosen.append(other)
        return chosen

    def _telling_terms(self, phrase: int) -> set[int]:
        terms = self._terms.indices[self._terms.indptr[phrase] : self._terms.indptr[phrase + 1]]
        return set(terms[self._telling[terms]].tolist())
