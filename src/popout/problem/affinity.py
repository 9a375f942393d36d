"""Attraction and repulsion between nodes."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.engine.ordering import breadth_first
from popout.engine.sparse import (
    canonical,
    entry_rows,
    membership,
    side_of,
    split_diagonal,
    submatrix,
    with_entries,
)
from popout.engine.system import System


@dataclass(frozen=True, eq=False)
class Affinity:
    """Symmetric, positive matrices A and R, with their diagonals kept apart.

    Where the matrix as given was not symmetric, `directed` is its A before that was averaged.
    """

    attraction: Sparse
    loops: Array | float = 0.0
    repulsion: Sparse | None = None
    repulsion_loops: Array | float = 0.0
    directed: Sparse | None = None
    scales: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, attraction: Sparse, repulsion: Sparse | None = None) -> "Affinity":
        """From matrices that may have diagonals."""
        affinity = cls(*split_diagonal(canonical(attraction)))
        if repulsion is None or not repulsion.nnz:
            return affinity
        between, within = split_diagonal(canonical(repulsion))
        return replace(affinity, repulsion=between, repulsion_loops=within)

    @classmethod
    def signed(cls, matrix: Sparse) -> "Affinity":
        """Positive entries attract and negative ones repel."""
        matrix = canonical(matrix)
        return cls.of(side_of(matrix, 1), side_of(matrix, -1))

    @property
    def size(self) -> int:
        return int(self.attraction.shape[0])

    def whole_attraction(self) -> Sparse:
        return _with_diagonal(self.attraction, self.loops)

    def whole_directed(self) -> Sparse | None:
        return None if self.directed is None else _with_diagonal(self.directed, self.loops)

    def whole_repulsion(self) -> Sparse | None:
        return (
            None if self.repulsion is None else _with_diagonal(self.repulsion, self.repulsion_loops)
        )

    def signed_edges(self) -> Sparse:
        """A - R without loops. It is `attraction` itself if nothing repels."""
        if self.repulsion is None:
            return self.attraction
        return canonical(self.attraction - self.repulsion)

    @cached_property
    def degrees(self) -> Array:
        """D = D_A + D_R. A node with no edges is given a loop of the mean degree."""
        ones = np.ones(self.size)
        degrees = self.attraction @ ones + self.loops
        if self.repulsion is not None:
            degrees += self.repulsion @ ones + self.repulsion_loops
        if not degrees.all():
            degrees[degrees == 0] = degrees[degrees > 0].mean() if degrees.any() else 1.0
        return np.asarray(degrees)

    @cached_property
    def system(self) -> System:
        """D - W with W = A - R + D_R, which is L_A + R."""
        ground = None if self.repulsion is None else np.zeros(self.size) + self.repulsion_loops
        return System(self.attraction, self.degrees, ground, self.repulsion)

    @cached_property
    def components(self) -> Array:
        """Each node's connected component, by edges of either sign."""
        parts = self.system.components  # By attraction alone.
        if self.repulsion is None or not parts.any():
            return parts
        sums = membership(parts, int(parts.max()) + 1)
        return breadth_first(canonical(sums @ self.repulsion @ sums.T))[1][parts]

    def with_repulsion(self, more: Sparse) -> "Affinity":
        own = self.whole_repulsion()
        both = Affinity.of(self.whole_attraction(), more if own is None else own + more)
        return replace(both, directed=self.directed)

    def contracted(self, owners: Array) -> "Affinity":
        """The graph of the sets of nodes that share an owner; every volume is kept."""
        sums = membership(owners, int(owners.max()) + 1)
        repulsion = self.whole_repulsion()
        merged = None if repulsion is None else sums @ repulsion @ sums.T
        affinity = Affinity.of(sums @ self.whole_attraction() @ sums.T, merged)
        # A node with no edges has a degree all the same, which its set keeps as a loop.
        bare = self.degrees - self.whole_attraction().sum(axis=1)
        bare -= 0 if repulsion is None else repulsion.sum(axis=1)
        return replace(
            affinity, loops=affinity.loops + sums @ np.where(bare > self.degrees / 2, bare, 0)
        )

    def part(self, kept: Array) -> "Affinity":
        """The graph among the nodes where `kept` is true."""
        loops, within = (
            np.broadcast_to(each, self.size)[kept] for each in (self.loops, self.repulsion_loops)
        )
        part = Affinity(submatrix(self.attraction, kept), loops)
        if self.repulsion is None:
            return part
        between = submatrix(self.repulsion, kept)
        if not (between.nnz or within.any()):
            return part
        return replace(part, repulsion=between, repulsion_loops=within)

    def modulated(self, exponents: Array) -> "Affinity":
        """Each weight, scaled into [0, 1], to the mean of its two ends' exponents."""

        def raised(matrix: Sparse) -> Sparse:
            top = matrix.data.max(initial=1e-300)
            power = (exponents[entry_rows(matrix)] + exponents[matrix.indices]) / 2
            # No lower than the weakest edge was, or 1e-6: attention should not shatter the graph.
            least = min(matrix.data.min(initial=top) / top, 1e-6)
            return with_entries(matrix, top * np.maximum((matrix.data / top) ** power, least))

        repulsion, directed = (
            m if m is None else raised(m) for m in (self.repulsion, self.directed)
        )
        return replace(
            self, attraction=raised(self.attraction), repulsion=repulsion, directed=directed
        )


def _with_diagonal(matrix: Sparse, diagonal: Array | float) -> Sparse:
    if not np.any(diagonal):
        return matrix
    return canonical(matrix + scipy.sparse.diags_array(np.zeros(matrix.shape[0]) + diagonal))
