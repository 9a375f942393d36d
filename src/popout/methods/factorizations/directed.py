"""Factorization of an asymmetric affinity."""

from typing import Any

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array
from popout.engine.sparse import canonical
from popout.methods.factorizations.factorization import affinity_matrix, leading_pair


def factorize_directed(A: Any) -> tuple[Array, Array]:
    """The p and q, of equal length, for which pq' is nearest to A.

    A[i, j] is from i to j, so p marks the foreground's senders and q its receivers.
    """
    matrix = affinity_matrix(A, symmetric=False)
    value, both = leading_pair(
        canonical(scipy.sparse.block_array([[None, matrix], [matrix.T, None]]))
    )
    p, q = np.split(np.sqrt(2 * value) * both, 2)
    return p, q
