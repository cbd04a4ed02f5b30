import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from nonword_spark.clustering.layout import layout
from nonword_spark.clustering.refining import refined, statistics
from nonword_spark.errors import UsageError
from tests.clustering.corpus import clusters_of, fit, pages_of

TEXTS = st.lists(st.sampled_from(["cat", "fur", "car", "oil", "the", "XJ6", "XJ8", "9kg"]), max_size=5).map(" ".join)
LABELS = st.sampled_from([None, None, None, "a", "b", "other"])
ROWS = st.lists(st.tuples(TEXTS, LABELS, st.sampled_from(["x.org", "y.org", ""])), min_size=1, max_size=70)
STEPS = st.tuples(ROWS, st.booleans(), st.none() | st.integers(1, 6), st.sampled_from(["mixture", "kmeans"]))


@settings(max_examples=100)
@given(st.lists(STEPS, min_size=2, max_size=2))
def test_any_sample_after_any_other_gives_a_sound_model_or_a_message(steps):
    model = None
    for rows, is_labelled, clusters, method in steps:
        texts, labels, hosts = map(list, zip(*rows, strict=True))
        pages = pages_of(texts, labels if is_labelled else None, hosts)
        try:
            fitted = fit(pages, clusters, learn=True, previous=model, method=method, starts=2)
        except UsageError:
            continue
        model = refined(fitted.model, statistics(fitted.model, pages)) if method == "mixture" else fitted.model
        json.dumps([fitted.evidence, model.to_tables()[1]], allow_nan=False)
        assert len(set(model.clusters) - {"", "other"}) == len(model.clusters) > 0
        assert set(clusters_of(model, pages)) <= {*model.clusters, "other"}
        assert ((model.assign(pages)[1] >= 0) & (model.assign(pages)[1] <= 1)).all()
        assert np.isfinite(layout(model, pages)).all()
