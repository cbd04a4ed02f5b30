"""Small operations on matrices with a row for each page. No row's result depends on another row.

Sparse results are in single precision, to save time and memory.
"""

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

TINY = 1e-12


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def one_hot(codes: np.ndarray, width: int) -> np.ndarray:
    """A code of -1 gives a row of zeros."""
    return (codes[:, None] == np.arange(width)).astype(np.float32)


def with_values(matrix: sp.csr_array, values: np.ndarray) -> sp.csr_array:
    return sp.csr_array((values.astype(np.float32, copy=False), matrix.indices, matrix.indptr), matrix.shape)


def scale_rows(matrix: sp.csr_array, scales: np.ndarray) -> sp.csr_array:
    return with_values(matrix, matrix.data * np.repeat(scales, np.diff(matrix.indptr)))


def scale_columns(matrix: sp.csr_array, scales: np.ndarray) -> sp.csr_array:
    return with_values(matrix, matrix.data * scales[matrix.indices])


def unit_sum(matrix: sp.csr_array) -> sp.csr_array:
    return scale_rows(matrix, 1 / np.maximum(matrix.sum(axis=1), TINY))


def unit_length(matrix: sp.csr_array) -> sp.csr_array:
    squares = with_values(matrix, matrix.data**2).sum(axis=1)
    return scale_rows(matrix, 1 / np.maximum(np.sqrt(squares), TINY))


def directions(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), TINY)


def to_column(values: np.ndarray) -> pa.Array:
    """A vector as plain values, and a matrix as one list for each row."""
    if values.ndim == 1:
        return pa.array(values)
    return pa.ListArray.from_arrays(np.arange(len(values) + 1, dtype=np.int32) * values.shape[1], values.ravel())


def from_column(column: pa.ChunkedArray) -> np.ndarray:
    values = column.combine_chunks()
    return values.flatten().to_numpy().reshape(len(values), -1) if pa.types.is_list(values.type) else values.to_numpy()


def with_32_bit_indices(matrix: sp.csr_array) -> sp.csr_array:
    """scikit-learn's solvers take no others."""
    return sp.csr_array((matrix.data, *sp.safely_cast_index_arrays(matrix)), matrix.shape)
