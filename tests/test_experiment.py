import random

import pytest

from examples.make_jaguar import PAGES, jaguar_pages, write_labels
from tests.commands import EXAMPLE, ROOT, nonword, refusal, rows

pytestmark = pytest.mark.usefixtures("spark")

SWEEPS = {"seeds": 2, "salient_terms": [25, 150], "thresholds": [0.2], "weights": [1, 1e6], "aggregation_limits": [10]}
SMALL = [word for key, value in SWEEPS.items() for word in ("--set", f"experiment.{key}={value}")]


def test_every_experiment_gives_rows_and_a_figure(tmp_path):
    labels, out = write_labels(tmp_path / "labels.csv", jaguar_pages(PAGES)), tmp_path / "out"
    patterns = ROOT / "examples" / "jaguar-patterns.csv"
    nonword("experiment", EXAMPLE, "--labels", labels, "--patterns", patterns, "--out", out, *SMALL)
    results = rows(out, "results", "experiment")
    names = ["0.0", "0.1", "0.2", "1.0", "1.1", "1.2", "1.3", "1.4"]
    assert sorted({row["experiment"] for row in results}) == [*names, "none"]
    assert sorted(path.name for path in (out / "figures").iterdir()) == [f"experiment-{name}.png" for name in names]
    assert {row["grouping"] for row in results} == {None, "closest", "mean", "aggregate"}
    assert all(row["seeds"] == 2 and (row["count"] > 0) == (row["patterns"] != "none") for row in results)
    assert all(row["accuracy"] > 0.95 for row in results if row["experiment"] == "0.0")


def test_random_labels_score_as_chance_so_none_leak(tmp_path):
    draw = random.Random(0)
    labels = write_labels(tmp_path / "labels.csv", [(url, b"", draw.choice("ab")) for url, _, _ in jaguar_pages(PAGES)])
    only = ["--set", "experiment.experiments=[0.0, 1.2]", "--set", "experiment.thresholds=[0]"]
    said = nonword("experiment", EXAMPLE, "--labels", labels, "--out", tmp_path / "out", *SMALL, *only)
    assert "Left out, for want of regexes or word lists in --patterns: 0.0" in said.err
    assert max(row["ari"] for row in rows(tmp_path / "out", "results", "experiment")) < 0.1


def test_one_class_is_refused(tmp_path):
    labels = write_labels(tmp_path / "labels.csv", jaguar_pages(10)[::2])
    assert "two classes" in refusal("experiment", EXAMPLE, "--labels", labels, "--out", tmp_path / "out")
