"""The Lanczos route, for one extreme eigenpair that lies well clear of zero."""

from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from popout.engine.arrays import Array
from popout.engine.control import checkpoint, record
from popout.engine.threads import single_threaded_blas
from popout.errors import ConvergenceError


def largest_pairs(
    multiply: Callable[[Array], Array],
    start: Array,
    count: int = 1,
    tolerance: float = 1e-10,
    restarts: int = 2000,
    by_magnitude: bool = False,
) -> tuple[Array, Array]:
    """The largest eigenvalues of a symmetric operator, descending, with unit vectors."""
    steps = 0

    def counted(x: Array) -> Array:
        nonlocal steps
        steps += 1
        checkpoint(f"Lanczos: step {steps}")
        return multiply(np.ravel(x))

    size = len(start)
    operator = LinearOperator((size, size), counted, dtype=float)
    settings = {
        "v0": start,
        "tol": tolerance,
        "maxiter": restarts,
        "ncv": min(size, 2 * count + 24),
    }
    try:
        with single_threaded_blas():
            values, vectors = eigsh(
                operator, count, which="LM" if by_magnitude else "LA", **settings
            )
    except ArpackNoConvergence as stopped:
        partial = stopped.eigenvalues, stopped.eigenvectors
        raise ConvergenceError(f"Lanczos did not converge in {steps} steps", partial) from None
    order = np.argsort(-np.abs(values) if by_magnitude else -values)
    values, vectors = values[order], vectors[:, order]
    residual = max(
        np.linalg.norm(multiply(v) - mu * v) for mu, v in zip(values, vectors.T, strict=True)
    )
    if not residual <= 100 * tolerance * np.abs(values).max():
        raise ConvergenceError("the Lanczos vectors failed their check", (values, vectors))
    record("lanczos", steps, float(residual))
    return values, vectors
