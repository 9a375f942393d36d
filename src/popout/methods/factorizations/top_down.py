"""Factorization under top-down attention: the group around given elements."""

from typing import Any

import numpy as np

from popout.engine.arrays import Array, Sparse
from popout.engine.control import checkpoint
from popout.errors import InputError
from popout.methods.factorizations.factorization import affinity_matrix, leading_pair
from popout.scenes.checks import whole

_MARGIN = 1.1  # The gain is this much below the one at which p would grow without end.
_STEPS = 250  # Each shrinks the error by the margin: to 5e-11 in all.


def factorize_around(A: Any, elements: Any) -> Array:
    """Ap, for the p that solves (I - A / (1.1 lambda_1)) p = b, with b = 1 on `elements`.

    `elements` are indices or a boolean mask. Their group stands out even beside a stronger one.
    """
    matrix = affinity_matrix(A)
    chosen = np.asarray(elements)
    size = matrix.shape[0]
    if chosen.dtype == bool and chosen.size != size:
        raise InputError(
            f"the mask of elements has {chosen.size} entries, the affinity {size} rows"
        )
    indices = np.flatnonzero(chosen) if chosen.dtype == bool else whole(chosen, "elements").ravel()
    if not len(indices) or indices.min() < 0 or indices.max() >= size:
        raise InputError(f"elements must name at least one index from 0 to {size - 1}")
    return resonance(matrix, np.isin(np.arange(size), indices).astype(float))


def resonance(matrix: Sparse, b: Array) -> Array:
    """Eq. 11 with a bias term and a fixed gain: its own normalisation would forget b."""
    gain = 1 / (_MARGIN * leading_pair(matrix)[0] or 1)
    p = b
    for step in range(_STEPS):
        checkpoint(f"top-down attention: step {step + 1}")
        p = b + gain * (matrix @ p)
    return np.asarray(matrix @ p)
