"""One step of learning over a corpus that is larger than the sample."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nonword_spark.clustering.model import Model
from nonword_spark.clustering.pages import Pages


def needs_refining(model: Model) -> bool:
    return True


def statistics(model: Model, pages: Pages) -> np.ndarray:
    found = pc.index_in(model.assign(pages)[0], pa.array(model.clusters)).fill_null(-1).to_numpy()
    members = (found[:, None] == np.arange(len(model.clusters))).astype(np.int64)
    return (model.vectors(pages) * 1024).astype(np.int64).T @ members


def refined(model: Model, summed: np.ndarray) -> Model:
    background = (summed.sum(axis=1, keepdims=True) + 1) / (summed.sum() + 1)
    return replace(model, coefficients=np.log(0.3 + 0.7 * summed / (summed.sum(axis=0) + 1) / background))
