"""What both solvers take: a matrix L_A + diag(ground) + R, and masses M."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.engine.laplacian import Laplacian
from popout.engine.multigrid import Multigrid
from popout.engine.ordering import breadth_first, is_scattered
from popout.engine.sparse import canonical, submatrix

# Past this ratio between masses, a float32 cycle would overflow or flush weights that matter.
_SINGLE_PRECISION_RANGE = 1e14


class System:
    """Attraction A and repulsion R are symmetric, positive and free of loops; masses are positive.
    In a linear solve, A and `ground` may have negative entries if the whole is positive definite.

    A system keeps its multigrid once built. Inside, nodes may be reordered and all is multiplied
    by `scale`; `inward` and `outward` undo the order.
    """

    def __init__(
        self,
        attraction: Sparse,
        mass: Array,
        ground: Array | None = None,
        repulsion: Sparse | None = None,
        exact: bool = False,
    ) -> None:
        self.attraction, self.mass, self.repulsion = attraction, mass, repulsion
        self.ground = np.zeros(len(mass)) if ground is None else ground
        self.is_plain = repulsion is None and (ground is None or not ground.any())
        lightest, heaviest = np.log2([mass.min(), mass.max()])
        self.scale = 2.0 ** np.clip(-8 * round((lightest + heaviest) / 16), -1000, 1000)
        wide = heaviest - lightest > np.log2(_SINGLE_PRECISION_RANGE)
        self.precision: Any = np.float64 if wide or exact else np.float32

    @property
    def size(self) -> int:
        return len(self.mass)

    @cached_property
    def in_double_precision(self) -> "System":
        if self.precision == np.float64:
            return self
        return System(self.attraction, self.mass, self.ground, self.repulsion, exact=True)

    @cached_property
    def _search(self) -> tuple[Array, Array, int]:
        return breadth_first(self.attraction)

    @property
    def components(self) -> Array:
        """Each node's component of the attraction graph, numbered by first node."""
        return self._search[1]

    @property
    def depth(self) -> int:
        """From half the attraction graph's diameter, in edges, to all of it."""
        return self._search[2]

    @cached_property
    def whole_ground(self) -> Array:
        """g, where (Lx)_i = g_i x_i + sum_j (A - R)_ij (x_i - x_j)."""
        return self.ground if self.repulsion is None else self.ground + _sums(self.repulsion)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """On the eigenvalues, from Gershgorin's discs."""
        lowest = (2 * self.ground - self.whole_ground) / self.mass
        highest = (2 * _sums(self.attraction) + self.whole_ground) / self.mass
        return float(lowest.min()), float(highest.max())

    @cached_property
    def pieces(self) -> list[tuple[Array, "System"]]:
        """The nodes and the system of each component of a plain system."""
        members = (self.components == c for c in range(self.components.max() + 1))
        return [
            (np.flatnonzero(own), System(submatrix(self.attraction, own), self.mass[own]))
            for own in members
        ]

    @cached_property
    def _order(self) -> tuple[Array, Array] | None:
        if not is_scattered(self.attraction):
            return None
        order = self._search[0]
        rank = np.empty_like(order)
        rank[order] = np.arange(self.size)
        return order, rank

    def inward(self, rows: Any) -> Any:
        return rows if self._order is None else rows[self._order[0]]

    def outward(self, rows: Array) -> Array:
        return rows if self._order is None else rows.take(self._order[1], axis=0)

    def _laplacian(self, graph: Sparse, ground: Array) -> Laplacian:
        columns = graph.indices if self._order is None else self._order[1].take(graph.indices)
        rows = self.inward(graph.indptr[:-1]), self.inward(np.diff(graph.indptr))
        # Most graphs need no scaling, and then no copies.
        ground, mass = (
            np.ascontiguousarray(self.inward(each if self.scale == 1 else each * self.scale), float)
            for each in (ground, self.mass)
        )
        return Laplacian.from_rows(
            *rows, columns, graph.data, ground, mass, self.precision, self.scale
        )

    @cached_property
    def multigrid(self) -> Multigrid:
        """The hierarchy of L_A + diag(ground)."""
        return Multigrid(self._laplacian(self.attraction, self.ground))

    @cached_property
    def operator(self) -> Laplacian:
        if self.repulsion is None:
            return self.multigrid.levels[0]
        return self._laplacian(self.signed_links(), self.whole_ground)

    def signed_links(self) -> Sparse:
        """A - R."""
        if self.repulsion is None:
            return self.attraction
        return canonical(self.attraction - self.repulsion)

    def matrix(self) -> Sparse:
        """The assembled matrix, in the caller's order and units."""
        diagonal = scipy.sparse.diags_array(self.attraction.sum(axis=1) + self.ground)
        matrix = scipy.sparse.csr_array(diagonal - self.attraction)
        return matrix if self.repulsion is None else matrix + self.repulsion


def _sums(matrix: Sparse) -> Array:
    return np.asarray(matrix @ np.ones(matrix.shape[0]))
