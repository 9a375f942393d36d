"""The dense route, for small problems."""

import numpy as np
import scipy.linalg

from popout.engine.arrays import Array


def dense_eigenpairs(
    matrix: Array, mass: Array, constraints: Array | None = None
) -> tuple[Array, Array]:
    """All pairs of `matrix y = mu diag(mass) y` with `constraints' y = 0`, ascending."""
    root = np.sqrt(mass)[:, None]
    symmetric = matrix / root / root.T
    if constraints is None:
        values, vectors = np.linalg.eigh(symmetric)
        return values, vectors / root
    normals = constraints / root
    normals = scipy.linalg.orth(normals / np.abs(normals).max(axis=0), rcond=1e-10)
    # Project, and lift the forbidden directions above the spectrum, which ends at 2.
    lift = 4.0
    symmetric -= normals @ (normals.T @ symmetric)
    symmetric -= (symmetric @ normals - lift * normals) @ normals.T
    values, vectors = np.linalg.eigh(symmetric)
    free = len(matrix) - normals.shape[1]
    return values[:free], vectors[:, :free] / root
