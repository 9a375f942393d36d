"""Links that spread to their neighbours, after Yu and Shi's smoothed constraints.

An edge between two nodes bends only those nodes. Among the lowest eigenvectors, y = Qz, nothing can
bend alone, so there a link moves the regions around its ends.
"""

import numpy as np

from popout.engine.arrays import Array


def spread(
    values: Array, vectors: Array, together: Array, apart: Array, strength: float
) -> tuple[Array, Array]:
    """The eigenpairs within the span of `vectors`, once links are edges of this weight."""
    steps = vectors[together[:, 0]] - vectors[together[:, 1]]
    products = vectors[apart[:, 0]].T @ vectors[apart[:, 1]]
    energy = np.diag(values) + strength * (steps.T @ steps + products + products.T)
    values, turn = np.linalg.eigh(energy)
    return values, vectors @ turn


def vectors_for(k: int) -> int:
    """How many eigenvectors leave links room to choose k groups."""
    return 2 * k + 8
