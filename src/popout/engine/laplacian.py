"""A graph Laplacian plus a diagonal, stored for the smoother and applied in edge form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.engine.jit import inlined, kernel
from popout.engine.lanes import load, store
from popout.engine.memory import aligned_empty, aligned_zeros
from popout.engine.threads import each_chunk

# (parts, columns, weights). Row i holds its earlier neighbours in the same chunk from parts[3i],
# those in other chunks from parts[3i + 1], and its later ones from parts[3i + 2] to parts[3i + 3].
# Each part is padded with weightless loops to whole quads: rows then mostly take the same number
# of steps, and the processor predicts where they end.
Edges = tuple[Array, Array, Array]
QUAD = 4


@dataclass(frozen=True, eq=False)
class Laplacian:
    """(Lx)_i = ground_i x_i + sum_j w_ij (x_i - x_j), with the masses of its eigenproblem."""

    edges: Edges
    ground: Array
    mass: Array
    diagonal: Array
    strongest: Array

    @classmethod
    def from_rows(
        cls,
        starts: Array,
        counts: Array,
        columns: Array,
        weights: Array,
        ground: Array,
        mass: Array,
        precision: Any,
        scale: float = 1.0,
    ) -> "Laplacian":
        """From symmetric, loop-free rows that lie anywhere in `columns` and `weights`."""
        size = len(starts)
        parts = aligned_zeros((3 * size + 1,), np.uint32)
        given = starts.astype(np.int64), counts.astype(np.int64), columns.view(np.uint32), weights
        each_chunk(_measure_parts, size, *given[:3], parts)
        np.cumsum(parts, out=parts)
        edges = (
            parts,
            aligned_empty((int(parts[-1]),), np.uint32),
            aligned_empty((int(parts[-1]),), precision),
        )
        diagonal, strongest = aligned_empty((2, size), precision)
        # A weight that rounded to zero would cut the graph.
        least = 1e-30 if precision == np.float32 else 1e-300
        each_chunk(_arrange, size, given, scale, least, ground, edges, diagonal, strongest)
        return cls(edges, ground, mass, diagonal, strongest)

    @property
    def size(self) -> int:
        return len(self.mass)

    @property
    def edge_count(self) -> int:
        """Stored entries, padding included: what one product costs."""
        return len(self.edges[1])

    @property
    def precision(self) -> Any:
        return self.diagonal.dtype

    def multiply(self, x: Array, out: Array) -> Array:
        """L x, for a vector or an (n, 8) panel."""
        each_chunk(_multiply, self.size, self.edges, self.ground, x, out)
        return out

    def matrix(self) -> Sparse:
        parts, columns, weights = self.edges
        rows = weights.astype(float), columns.view(np.int32), parts[::3].astype(np.int32)
        links = scipy.sparse.csr_array(rows, (self.size, self.size))
        return scipy.sparse.csr_array(
            scipy.sparse.diags_array(self.ground + links.sum(axis=1)) - links
        )


@inlined
def row_product(
    parts: Array, columns: Array, weights: Array, ground: Array, x: Array, i: int
) -> Any:
    """(Lx)_i. Differences first, so that tiny eigenvalues do not drown in rounding."""
    centre = load(x, i)
    total = centre * x.dtype.type(load(ground, i))
    edge, last = np.int64(load(parts, 3 * i)), load(parts, 3 * i + 3)
    while edge < last:
        for k in range(QUAD):
            total += (centre - load(x, load(columns, edge + k))) * load(weights, edge + k)
        edge += QUAD
    return total


@inlined
def add_pull(total: Any, columns: Array, weights: Array, x: Array, first: int, last: int) -> Any:
    """total + sum w_ij x_j over the edges from `first` to `last`."""
    edge = np.int64(first)
    while edge < last:
        for k in range(QUAD):
            total += load(x, load(columns, edge + k)) * load(weights, edge + k)
        edge += QUAD
    return total


@kernel
def _multiply(start: int, stop: int, edges: Edges, ground: Array, x: Array, out: Array) -> None:
    parts, columns, weights = edges
    for i in range(start, stop):
        store(out, i, row_product(parts, columns, weights, ground, x, i))


@kernel
def _measure_parts(
    start: int, stop: int, starts: Array, counts: Array, columns: Array, sizes: Array
) -> None:
    for i in range(start, stop):
        earlier = later = 0
        edge, last = starts[i], starts[i] + counts[i]
        while edge < last:
            j = load(columns, edge)
            earlier += (start <= j) & (j < i)
            later += (i < j) & (j < stop)
            edge += 1
        sizes[3 * i + 1] = (earlier + QUAD - 1) & -QUAD
        sizes[3 * i + 2] = (counts[i] - earlier - later + QUAD - 1) & -QUAD
        sizes[3 * i + 3] = (later + QUAD - 1) & -QUAD


@kernel
def _arrange(
    start: int,
    stop: int,
    given: tuple[Array, Array, Array, Array],
    scale: float,
    least: float,
    ground: Array,
    edges: Edges,
    diagonal: Array,
    strongest: Array,
) -> None:
    starts, counts, given_columns, given_weights = given
    parts, columns, weights = edges
    for i in range(start, stop):
        earlier, elsewhere = np.int64(load(parts, 3 * i)), np.int64(load(parts, 3 * i + 1))
        later = np.int64(load(parts, 3 * i + 3))
        place = earlier
        while place < later:
            for k in range(QUAD):
                store(columns, place + k, i)
                store(weights, place + k, 0.0)
            place += QUAD
        total, best = ground[i], 0.0
        # Arithmetic in place of branches: which part an edge goes to is unpredictable.
        for edge in range(starts[i], starts[i] + counts[i]):
            j = load(given_columns, edge)
            weight = load(given_weights, edge) * scale
            weight = least if abs(weight) < least else weight
            is_earlier, is_later = (start <= j) & (j < i), (i < j) & (j < stop)
            later -= is_later
            place = elsewhere + is_earlier * (earlier - elsewhere) + is_later * (later - elsewhere)
            earlier += is_earlier
            elsewhere += 1 - is_earlier - is_later
            store(columns, place, j)
            store(weights, place, weight)
            total += weight
            best = max(best, weight)
        diagonal[i], strongest[i] = total, best
