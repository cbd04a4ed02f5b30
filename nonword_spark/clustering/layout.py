"""Places on a map for a few pages."""

import numpy as np

from nonword_spark.clustering.model import Model
from nonword_spark.clustering.pages import Pages


def layout(model: Model, pages: Pages) -> np.ndarray:
    angles = 2 * np.pi * np.arange(len(model.clusters)) / len(model.clusters)
    return model.vectors(pages) @ model.coefficients @ np.column_stack([np.cos(angles), np.sin(angles)])
