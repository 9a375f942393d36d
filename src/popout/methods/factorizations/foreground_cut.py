"""Perona and Freeman's foreground cut (their section 5.2)."""

from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.engine.limits import check_dense
from popout.methods.factorizations.factorization import affinity_matrix, lanczos_pairs

_DENSE_NODES = 1000


def foreground_cut(A: Any) -> Array:
    """The singular vector of A with the largest |u|, for u = S^(1/2) U'1; its sum is positive.

    The foreground is where it is clearly above zero.
    """
    matrix = affinity_matrix(A)
    size = matrix.shape[0]
    for count in (8, 48) if size > _DENSE_NODES and matrix.nnz else ():
        start = np.random.default_rng(0).random(size)
        values, vectors = lanczos_pairs(matrix, start, count=count, by_magnitude=True)
        vector, square = _best(values, vectors)
        # All the other vectors together have only what is left of |1|^2 to offer.
        if square >= abs(values[-1]) * (size - (vectors.sum(axis=0) ** 2).sum()):
            return vector
    check_dense(size, "the foreground cut needs every singular vector here; use factorization")
    return _best(*np.linalg.eigh(matrix.toarray()))[0]


def _best(values: Array, vectors: Array) -> tuple[Array, float]:
    sums = vectors.sum(axis=0)
    squares = np.abs(values) * sums**2
    best = squares.argmax()
    return vectors[:, best] * np.sign(sums[best]) * (squares[best] > 0), float(squares[best])
