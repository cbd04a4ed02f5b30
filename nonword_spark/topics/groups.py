"""What both algorithms find."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Group:
    label: str
    score: float
    members: np.ndarray
    """Numbers of passages, the most typical first."""
