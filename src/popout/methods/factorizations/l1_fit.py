"""Factorization in the L1 norm, which a few false affinities cannot pull off the foreground."""

from typing import Any

import numpy as np

from popout.engine.arrays import Array, Sparse
from popout.engine.control import checkpoint
from popout.engine.jit import kernel
from popout.engine.sparse import entry_rows, split_diagonal
from popout.errors import ConvergenceError
from popout.methods.factorizations.factorization import affinity_matrix, leading_pair

_MOST_SWEEPS = 5000
_ROW_STARTS = 8  # Rows of A from which the descent also starts.


def factorize_l1(A: Any) -> Array:
    """A p that minimises the sum of |A_ij - p_i p_j| over all i != j, zeros included.

    Each entry in turn moves to its exact optimum, a weighted median, so a sweep costs about as
    much as A has entries. It is the best local minimum from the L2 fit and from a few rows of A.
    """
    matrix = split_diagonal(affinity_matrix(A))[0]
    value, vector = leading_pair(matrix)
    ranking = np.argsort(-vector, kind="stable")
    places = np.unique(np.geomspace(1, len(vector), _ROW_STARTS).astype(int)) - 1
    rows = [np.sqrt(matrix[[node]].toarray()[0]) for node in ranking[places]]
    fits = [_descend(matrix, start) for start in (np.sqrt(value) * vector, *rows)]
    return min(fits, key=lambda p: _misfit(matrix, p))


def _misfit(matrix: Sparse, p: Array) -> float:
    products = p[entry_rows(matrix)] * p[matrix.indices]
    return float(p.sum() ** 2 - p @ p + (np.abs(matrix.data - products) - products).sum())


def _descend(matrix: Sparse, p: Array) -> Array:
    before = np.inf
    for sweep in range(_MOST_SWEEPS):
        checkpoint(f"L1 fit: sweep {sweep + 1}")
        _sweep(matrix.indptr, matrix.indices, matrix.data, p)
        if (misfit := _misfit(matrix, p)) >= before - 1e-10 * matrix.data.sum():
            return p
        before = misfit
    raise ConvergenceError(f"the L1 fit did not settle in {_MOST_SWEEPS} sweeps", p)


@kernel
def _sweep(pointers: Array, columns: Array, weights: Array, p: Array) -> None:
    total = p.sum()
    for i in range(len(p)):
        others = p[columns[pointers[i] : pointers[i + 1]]]
        total -= p[i]
        p[i] = 0.0
        if 2 * others.sum() > total:  # Otherwise the row's zeros hold the majority.
            ratios = weights[pointers[i] : pointers[i + 1]] / (others + 1e-300)
            above = 0.0
            for k in np.argsort(-ratios):
                above += others[k]
                if 2 * above > max(total, 0.0):
                    p[i] = ratios[k]
                    break
        total += p[i]
