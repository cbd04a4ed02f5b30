"""Counting on sparse matrices with a row for each text and a column for each term."""

import numpy as np
import scipy.sparse as sp


def count_pairs(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sp.csr_array:
    """How often each pair of row and column occurs."""
    return sp.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


def document_frequencies(matrix: sp.csr_array) -> np.ndarray:
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def inverse_frequencies(frequencies: np.ndarray, texts: int) -> np.ndarray:
    return np.log(texts / np.maximum(frequencies, 1))
