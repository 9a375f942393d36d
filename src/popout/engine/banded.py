"""A direct solve for a few thousand nodes, where setting up the multigrid would take longer."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.sparse.csgraph import reverse_cuthill_mckee

from popout.engine.arrays import Array
from popout.engine.control import record
from popout.engine.sparse import from_pairs


class Banded:
    """Systems (L + diag(ground)) x = b on one pattern of edges, each of which is listed once."""

    def __init__(self, size: int, first: Array, second: Array) -> None:
        self._order = reverse_cuthill_mckee(from_pairs(size, first, second, 1.0), True)
        self._places = np.argsort(self._order)
        self._ends = np.sort([self._places[first], self._places[second]], axis=0)

    def solve(self, weights: Array, ground: Array, b: Array) -> Array:
        (low, high), size = self._ends, len(ground)
        bands = np.zeros((np.max(high - low, initial=1) + 1, size), order="F")
        bands[high - low, low] = -weights
        degrees = np.bincount(low, weights, size) + np.bincount(high, weights, size)
        # A part that nothing holds settles at 0.
        bands[0] = degrees * (1 + 1e-12) + ground[self._order] + 1e-30
        record("banded", 0, 0.0)
        if size == 1:
            return b / bands[0]
        return solveh_banded(bands, b[self._order], True, lower=True, check_finite=False)[
            self._places
        ]
