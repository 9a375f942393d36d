"""Factorization of a three-way or n-way affinity."""

import math
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.errors import ConvergenceError, InputError
from popout.scenes.checks import finite, whole

_MOST_STEPS = 20_000


def factorize_hyperedges(hyperedges: Any, weights: Any = None, *, size: int | None = None) -> Array:
    """A p for which p_i p_j p_k ... fits a symmetric tensor, by shifted power iteration from p = 1.

    Each row of `hyperedges`, (m, order), lists distinct elements once, in any order, and stands
    for all its permutations. A step costs m x order. Above order 2 the fit is a local optimum.
    """
    members = whole(hyperedges, "the hyperedges").astype(np.int64)
    if members.ndim != 2 or members.shape[1] < 2 or not len(members):
        raise InputError(
            f"the hyperedges must be (m, order) with order 2 or more, not {members.shape}"
        )
    count, order = members.shape
    size = int(members.max()) + 1 if size is None else size
    if members.min() < 0 or members.max() >= size:
        raise InputError(f"the hyperedges must hold indices from 0 to {size - 1}")
    for row in np.flatnonzero((np.diff(np.sort(members)) == 0).any(axis=1))[:1]:
        raise InputError(f"hyperedge {row} names an element twice")
    strengths = np.ones(count) if weights is None else finite(weights, "the weights")
    if strengths.shape != (count,) or strengths.min() < 0 or not strengths.any():
        raise InputError(f"the weights must be {count} numbers of at least 0, not all 0")

    v = np.full(size, size**-0.5)
    for step in range(_MOST_STEPS):
        checkpoint(f"hyperedges: step {step + 1}")
        products = strengths * v[members].prod(axis=1)
        image = np.bincount(members.ravel(), np.repeat(products, order), size) / v
        value = float(image @ v)
        if np.linalg.norm(image - value * v) <= 1e-9 * value:
            return (math.factorial(order - 1) * value) ** (1 / order) * v
        v = np.maximum(image + value * v, 1e-30 * value)  # The shift stops it from swinging.
        v /= np.linalg.norm(v)
    raise ConvergenceError(f"the tensor's fit did not settle in {_MOST_STEPS} steps", v)
