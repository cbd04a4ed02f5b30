"""Groups of passages, as the algorithms find them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Group:
    label: str
    score: float
    members: np.ndarray
    """Numbers of passages, the most typical first."""
