"""The trials that make up each experiment."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, get_args

from nonword_spark.clustering.settings import Features
from nonword_spark.clustering.thesis import PUBLISHED_WEIGHT
from nonword_spark.experiments.settings import ExperimentSettings

BASELINE = "none"
Source = Literal["none", "word lists", "own regexes", "thesis, filtered", "thesis", "nonword"]


@dataclass(frozen=True)
class Trial:
    """One point of a sweep. A value that is None does not apply, or is the thesis's own."""

    experiment: str
    patterns: Source
    features: Features = "both"
    grouping: str | None = None
    tie_break: str | None = None
    s: int | None = None
    t: float | None = None
    limit: int | None = None
    w: float | None = None

    def learner(self) -> "Trial":
        """The part of the trial that decides its patterns."""
        return replace(self, experiment="", features="both", w=None)


def plan_trials(settings: ExperimentSettings) -> list[Trial]:
    """The chosen experiments, and clustering with no patterns to compare them with."""
    baselines = [Trial(BASELINE, "none", features) for features in get_args(Features)]
    return baselines + [trial for trial in _all_trials(settings) if trial.experiment in settings.experiments]


def _all_trials(settings: ExperimentSettings) -> Iterator[Trial]:
    for w in settings.weights:
        yield Trial("0.0", "word lists", "words", w=w)
        yield Trial("0.1", "own regexes", "nonwords", w=w)
        yield Trial("0.2", "own regexes", w=w)
        yield Trial("1.4", "nonword", w=w)
        # The couplings that the thesis found useful.
        for s, t in product((150, 200), (0.15, 0.2)):
            yield Trial("1.4", "thesis", grouping="mean", tie_break="alphabetness", s=s, t=t, w=w)
    for s, limit in product(settings.salient_terms, settings.aggregation_limits):
        yield Trial("1.0", "thesis", grouping="closest", tie_break="hash", s=s, limit=limit, w=PUBLISHED_WEIGHT)
    for s, t in product(settings.salient_terms, settings.thresholds):
        yield Trial("1.1", "thesis, filtered", grouping="mean", tie_break="alphabetness", s=s, t=t, w=PUBLISHED_WEIGHT)
        for (name, grouping), tie_break in product([("1.2", "mean"), ("1.3", "aggregate")], settings.tie_breaks):
            yield Trial(name, "thesis", grouping=grouping, tie_break=tie_break, s=s, t=t, w=PUBLISHED_WEIGHT)
