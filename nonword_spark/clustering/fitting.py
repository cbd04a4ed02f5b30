"""Learn a model from a sample of pages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nonword_spark.clustering.model import Model
from nonword_spark.clustering.pages import OTHER, Pages
from nonword_spark.clustering.refining import refined, statistics
from nonword_spark.clustering.settings import ClusteringSettings


@dataclass(frozen=True)
class Fit:
    model: Model
    evidence: dict[str, Any]


def fit_sample(
    sample: Pages,
    settings: ClusteringSettings,
    pattern_settings: Any,
    rules: Any,
    *,
    clusters: int | None,
    previous: Model | None = None,
) -> Fit:
    labels = sorted(set(sample.labels.drop_null().to_pylist()) - {OTHER})
    names = labels or [f"c{n + 1}" for n in range(min(clusters or 8, len(sample)))]
    words = sample.words.terms.take(np.unique(sample.words.counts.indices)).sort()
    start = np.random.default_rng(settings.seed).normal(size=(len(words), len(names)))
    model = Model(tuple(names), words, start)
    if labels:
        known = pc.index_in(sample.labels, pa.array(names)).fill_null(-1).to_numpy()
        model = refined(model, model.vectors(sample).T @ (known[:, None] == np.arange(len(names))) * 1024)
    for _ in range(0 if labels else 15):
        model = refined(model, statistics(model, sample))
    return Fit(model, {"pattern_weight": 0.0, "rounds": 0, "gain": None})


def with_patterns(fit: Fit, model: Model, sample: Pages, patterns: Sequence[Any]) -> Model:
    return replace(model, patterns=tuple(patterns))
