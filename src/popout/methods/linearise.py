"""Eigenvectors under general constraints Psi(y) = 0, by repeated linearisation."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.engine.control import checkpoint
from popout.engine.eigen import Eigenpairs
from popout.errors import ConvergenceError

Solve = Callable[[int, list[Sparse], Array | None], Eigenpairs]
Psi = Callable[[Array], tuple[Array, Sparse]]

_MOST_ROUNDS = 300
_SETTLED = 1e-5


def nonlinear_eigenpairs(solve: Solve, psi: Psi, degrees: Array, count: int) -> Eigenpairs:
    """One vector after another, each a local optimum that is D-orthogonal to those before it."""
    found: list[Eigenpairs] = []
    for _ in range(count):
        earlier = [scipy.sparse.csr_array(degrees[:, None] * pair.vectors) for pair in found]
        found.append(_one_pair(solve, psi, degrees, earlier))
    found.sort(key=lambda pair: pair.values[0])
    values, vectors, residuals = zip(
        *((p.values, p.vectors, p.residuals) for p in found), strict=True
    )
    return Eigenpairs(np.hstack(values), np.hstack(vectors), np.hstack(residuals), "linearised")


def _one_pair(solve: Solve, psi: Psi, degrees: Array, earlier: list[Sparse]) -> Eigenpairs:
    pair = solve(1, earlier, None)
    if not len(pair.values):
        raise ConvergenceError("the constraints leave no further vector", pair)
    # An eigenvector has no sign but Psi may have one: begin on the side that is nearer to holding.
    y = min(
        pair.vectors[:, 0],
        -pair.vectors[:, 0],
        key=lambda side: float(np.linalg.norm(psi(side)[0])),
    )
    stride, last = 1.0, np.zeros_like(y)
    for step in range(_MOST_ROUNDS):
        checkpoint(f"linearising: round {step + 1}")
        values, gradients = psi(y)
        # Psi + J'(x - y) = 0 is affine in x. With y'Dx = 1 it becomes linear.
        offsets = values - gradients.T @ y
        offsets[np.abs(offsets) <= 1e-12 * (abs(gradients).T @ np.abs(y))] = 0
        tangent = gradients + scipy.sparse.csr_array(
            (degrees * y)[:, None]
        ) @ scipy.sparse.csr_array(offsets[None])
        pair = solve(1, [*earlier, tangent], y[:, None])
        if not len(pair.values):
            break
        target = pair.vectors[:, 0] * (1 if pair.vectors[:, 0] @ (degrees * y) >= 0 else -1)
        move = target - y
        if move @ (degrees * move) < _SETTLED**2:
            return replace(pair, vectors=target[:, None])
        # Linearising leaves out Psi's curvature, so full steps can swing to and fro.
        stride = stride / 2 if move @ (degrees * last) < 0 else min(1.0, 1.2 * stride)
        y, last = y + stride * move, move
        y /= np.sqrt(y @ (degrees * y))
    raise ConvergenceError(
        "Psi(y) = 0 was not reached; check its gradients, and that it can hold with y'Dy = 1", pair
    )
