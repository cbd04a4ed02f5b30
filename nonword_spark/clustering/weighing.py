"""Learn patterns, choose their weight on held-out pages, and cluster again with them while that helps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from nonword_spark.clustering.evaluation import Exam, is_real_gain
from nonword_spark.clustering.grouping import Grouping
from nonword_spark.clustering.model import Model
from nonword_spark.clustering.pages import Pages
from nonword_spark.clustering.sample import Sample
from nonword_spark.clustering.scorers import vote_scores, votes
from nonword_spark.patterns.matching import Matcher
from nonword_spark.patterns.pattern import Pattern

WEIGHTS = (0.25, 0.5, 1.0, 2.0, 4.0)
# Patterns learned again would hardly differ unless this share of the pages has moved.
LEAST_MOVED = 0.01

Learner = Callable[[Pages, pa.StringArray], Sequence[Pattern]]


@dataclass(frozen=True)
class Trial:
    """A model that has not learned from the held-out pages, and how it does on them."""

    model: Model
    rounds: int
    gain: dict[str, Any] | None

    @property
    def evidence(self) -> dict[str, Any]:
        return {"pattern_weight": self.model.pattern_weight, "rounds": self.rounds, "gain": self.gain}


def weigh_patterns(sample: Sample, grouping: Grouping, is_held: np.ndarray, learn: Learner) -> Trial:
    kept = np.flatnonzero(~is_held)
    plain = Model(grouping.names, sample.space, sample.profiles(grouping, kept), grouping.boundaries)
    exam = Exam.for_model(plain, sample.pages.take(np.flatnonzero(is_held)))
    plain_marks = exam.mark(plain.scores(exam.pages)[0])
    best, best_marks, model, rounds = plain, plain_marks, plain, 0
    while rounds < sample.settings.rounds:
        patterns = learn(sample.pages.take(kept), pa.array(grouping.names).take(grouping.best[kept]))
        model, marks = _best_weight(replace(model, matcher=Matcher(patterns)), exam, sample.settings.pattern_weight)
        is_imposed = sample.settings.pattern_weight is not None and not rounds
        if not (is_imposed or is_real_gain(marks - best_marks)):
            break
        best, best_marks, rounds = model, marks, rounds + 1
        before, grouping = grouping, recluster(sample, grouping, model)
        if (grouping.best != before.best).mean() < LEAST_MOVED:
            break
        model = replace(model, profiles=sample.profiles(grouping, kept))
    if not len(exam.pages):
        return Trial(best, rounds, None)
    gain = {"measure": exam.measure, "pages": len(exam.pages)}
    gain |= {"without": float(plain_marks.mean()), "with": float(best_marks.mean())}
    return Trial(replace(best, sharpness=exam.sharpness(best.scores(exam.pages)[0])), rounds, gain)


def recluster(sample: Sample, grouping: Grouping, model: Model) -> Grouping:
    """A step of EM in which the model's patterns vote."""
    if not (model.pattern_weight and model.patterns):
        return grouping
    cast = votes(model.matcher, sample.pages, grouping.names)
    return sample.settle(grouping, 1, model.pattern_weight * vote_scores(cast, sample.vectors))


def _best_weight(model: Model, exam: Exam, imposed: float | None) -> tuple[Model, np.ndarray]:
    """The model at the weight that earns the best marks, and those marks. A tie goes to the lowest."""
    vectors = model.space.vectors(exam.pages)
    plain = replace(model, pattern_weight=0.0).scores_of_vectors(vectors, exam.pages)[0]
    voted = vote_scores(votes(model.matcher, exam.pages, model.columns), vectors)
    marks = {weight: exam.mark(plain + weight * voted) for weight in (WEIGHTS if imposed is None else [imposed])}
    weight = max(marks, key=lambda weight: marks[weight].sum())
    return replace(model, pattern_weight=weight), marks[weight]
