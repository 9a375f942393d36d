"""A direct solve for small or narrow graphs, where setting up the multigrid would take as long."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.sparse.csgraph import reverse_cuthill_mckee

from popout.engine.arrays import Array, Sparse
from popout.engine.control import record
from popout.engine.sparse import entry_rows

_MOST_NODES, _MOST_WORK = 30_000, 1e8  # The work is the nodes times the square of the width.


def solved_if_narrow(attraction: Sparse, ground: Array, b: Array) -> Array | None:
    if len(b) > _MOST_NODES or attraction.nnz**2 > _MOST_WORK * len(b):
        return None
    rows = entry_rows(attraction)
    once = np.flatnonzero(rows < attraction.indices)
    solver = Banded(attraction, rows[once], attraction.indices[once])
    if len(b) * solver.width**2 > _MOST_WORK:
        return None
    return solver.solve(attraction.data[once], ground, b)


class Banded:
    """Systems (L + diag(ground)) x = b on one pattern of edges, each of which is listed once."""

    def __init__(self, pattern: Sparse, first: Array, second: Array) -> None:
        self._order = reverse_cuthill_mckee(pattern, True)
        self._places = np.empty_like(self._order)
        self._places[self._order] = np.arange(len(self._order))
        first, second = self._places[first], self._places[second]
        self._ends = np.minimum(first, second), np.maximum(first, second)
        self.width = int(np.max(self._ends[1] - self._ends[0], initial=1)) + 1

    def solve(self, weights: Array, ground: Array, b: Array) -> Array:
        (low, high), size = self._ends, len(ground)
        bands = np.zeros((self.width, size), order="F")
        bands[high - low, low] = -weights
        degrees = np.bincount(low, weights, size) + np.bincount(high, weights, size)
        # A part that nothing holds settles at 0.
        bands[0] = degrees * (1 + 1e-12) + ground[self._order]
        bands[0] += 1e-30 * (bands[0].max() or 1)
        record("banded", 0, 0.0)
        if size == 1:
            return b / bands[0]
        return solveh_banded(bands, b[self._order], True, lower=True, check_finite=False)[
            self._places
        ]
