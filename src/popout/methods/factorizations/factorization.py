"""Perona and Freeman's affinity factorization: the p for which pp' is nearest to A."""

from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse.linalg import splu

from popout.engine.arrays import Array, Sparse
from popout.engine.control import checkpoint
from popout.engine.lanczos import largest_pairs
from popout.engine.ordering import breadth_first
from popout.engine.sparse import canonical, entry_rows, submatrix
from popout.errors import ConvergenceError, InputError
from popout.scenes.checks import counting
from popout.scenes.dense_affinity import positive_part
from popout.scenes.graph import is_symmetric, square_matrix

_DENSE_NODES = 200
_TRUSTED = 1e-3  # Of the largest entry: above this, an eigensolver's digits are all good.
_FAR_FROM_UNDERFLOW = 1e-200


def factorize(
    A: Any, *, log: bool = False, iterations: int | None = None, damping: float = 0.5
) -> Array:
    """p = sqrt(lambda_1) v_1 for a symmetric, non-negative matrix (Eq. 3).

    With `log`, log p, right to the last digits even where p underflows; it is -inf only where no
    path leads to the foreground. With `iterations`, that many steps of Eq. 11 from p = 1, each
    moving by `damping`: at 1, as in the paper, the direction settles but the length never does.
    """
    matrix = affinity_matrix(A)
    if iterations is not None:
        p = _iterate(matrix, counting(iterations, "iterations"), damping)
        return np.log(p, out=np.full_like(p, -np.inf), where=p > 0) if log else p
    value, vector = leading_pair(matrix)
    return _logarithm(matrix, value, vector) if log else np.sqrt(value) * vector


def affinity_matrix(given: Any, symmetric: bool = True) -> Sparse:
    matrix = square_matrix(given, "the affinity")
    if matrix.min() < 0:
        raise InputError(
            "factorization needs affinities of at least 0; normalized cuts take repulsion"
        )
    if symmetric and not is_symmetric(matrix):
        raise InputError(
            "the affinity is not symmetric: use factorize_directed, or average it with its "
            "transpose"
        )
    if isinstance(matrix, np.ndarray):
        return positive_part(matrix, is_averaged=symmetric)
    matrix.eliminate_zeros()
    return canonical((matrix + matrix.T) / 2) if symmetric else matrix


def leading_pair(matrix: Sparse) -> tuple[float, Array]:
    """The Perron pair, exactly zero outside its own component."""
    if not matrix.nnz:
        return 0.0, np.zeros(matrix.shape[0])
    if matrix.shape[0] <= _DENSE_NODES:
        values, vectors = (part[..., ::-1] for part in np.linalg.eigh(matrix.toarray()))
    else:
        # Not quite constant: on a regular graph that is the answer, and Lanczos would break down.
        start = 1 + 0.01 * np.random.default_rng(0).random(matrix.shape[0])
        values, vectors = lanczos_pairs(matrix, start, tolerance=1e-13)
    components = breadth_first(matrix)[1]
    vector = np.abs(vectors[:, 0])
    vector[components != components[vector.argmax()]] = 0
    return float(values[0]), vector / np.linalg.norm(vector)


def lanczos_pairs(matrix: Sparse, start: Array, **settings: Any) -> tuple[Array, Array]:
    """`largest_pairs`, in a unit in which no square overflows. A power of two changes no digit."""
    unit = 2.0 ** np.floor(np.log2(matrix.data.max()))
    values, vectors = largest_pairs(lambda x: matrix @ x / unit, start, **settings)
    return values * unit, vectors


def _iterate(matrix: Sparse, steps: int, damping: float) -> Array:
    if not 0 < damping <= 1:
        raise InputError(f"damping must be above 0 and at most 1, not {damping}")
    p = np.ones(matrix.shape[0])
    for step in range(steps):
        checkpoint(f"factorization: step {step + 1}")
        length = scipy.linalg.norm(p) or 1  # Its square could overflow.
        p = (1 - damping) * p + damping * (matrix @ (p / length)) / length
    return p


def _logarithm(matrix: Sparse, value: float, vector: Array) -> Array:
    """Solve (lambda I - A) p = 0 for the small entries, given the large ones.

    Without pivoting the substitutions only add, so each entry keeps its relative accuracy. What
    comes near underflow is solved again, rescaled, from what did not.
    """
    logs = np.full(len(vector), -np.inf)
    known = vector > _TRUSTED * vector.max()
    logs[known] = np.log(vector[known] * np.sqrt(value))
    components = breadth_first(matrix)[1]
    pending = ~known & (components == components[vector.argmax()]) & (value > 0)
    while pending.any():
        checkpoint(f"log p: {np.count_nonzero(pending):,} entries left")
        nodes = np.flatnonzero(pending)
        rows = matrix[nodes]
        inflows = np.log(rows.data) - np.log(value) + logs[rows.indices]
        b = np.bincount(entry_rows(rows), np.exp(inflows - inflows.max()), len(nodes))
        inner = scipy.sparse.eye_array(len(nodes)) - submatrix(matrix, pending) / value
        x = splu(inner.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve(b)
        if not x.min() >= 0:
            raise ConvergenceError(
                "two groups tie for the foreground, so log p is not determined", logs
            )
        solved = x > _FAR_FROM_UNDERFLOW
        logs[nodes[solved]] = np.log(x[solved]) + inflows.max()
        pending[nodes[solved]] = False
    return logs
