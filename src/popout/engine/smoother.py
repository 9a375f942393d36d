"""The kernels of one multigrid cycle on L + shift M, for a vector or an (n, 8) panel.

Gauss-Seidel runs within a chunk and Jacobi between chunks, so that chunks are independent.
`shift` holds one row: each lane has its own.
"""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.engine.lanes import load, store, widen, zero_row
from popout.engine.laplacian import Edges, add_pull, row_product

# A level's edges, diagonal, ground and masses, and the shift.
Shifted = tuple[Edges, Array, Array, Array, Array]


@kernel
def sweep_forward(
    start: int, stop: int, level: Shifted, again: bool, known: Array, b: Array, x: Array
) -> None:
    """The first sweep, from x = 0. With `again`, b first loses what `known` accounts for."""
    (parts, columns, weights), diagonal, ground, mass, shift = level
    real, shifts = diagonal.dtype.type, load(shift, 0)
    for i in range(start, stop if again else start):
        product = row_product(parts, columns, weights, ground, known, i)
        store(b, i, load(b, i) - product - load(known, i) * shifts * real(load(mass, i)))
    for i in range(start, stop):
        inverse = real(1) / (shifts * real(load(mass, i)) + load(diagonal, i))
        total = add_pull(
            load(b, i), columns, weights, x, load(parts, 3 * i), load(parts, 3 * i + 1)
        )
        store(x, i, total * inverse)


@kernel
def restrict_residual(
    start: int, stop: int, edges: Edges, transfer: tuple[Array, Array, Array], x: Array, out: Array
) -> None:
    """Each aggregate's sum of what the sweep left: the pull of neighbours that it took as zero."""
    (parts, columns, weights), (parents, offsets, ascending) = edges, transfer
    for k in range(start, stop):
        store(out, k, zero_row(x))
    for place in range(load(offsets, start), load(offsets, stop)):
        i = load(ascending, place)
        first, last, k = load(parts, 3 * i + 1), load(parts, 3 * i + 3), load(parents, i)
        store(out, k, load(out, k) + add_pull(zero_row(x), columns, weights, x, first, last))


@kernel
def sweep_backward(
    start: int,
    stop: int,
    level: Shifted,
    parents: Array,
    coarse: Array,
    b: Array,
    x: Array,
    out: Array,
) -> None:
    """The last sweep, from x plus the `coarse` correction."""
    (parts, columns, weights), diagonal, _, mass, shift = level
    real, shifts = diagonal.dtype.type, load(shift, 0)
    for i in range(start, stop):
        store(out, i, load(x, i) + load(coarse, load(parents, i)))
    for i in range(stop - 1, start - 1, -1):
        inverse = real(1) / (shifts * real(load(mass, i)) + load(diagonal, i))
        elsewhere, later = load(parts, 3 * i + 1), load(parts, 3 * i + 2)
        total = add_pull(load(b, i), columns, weights, out, load(parts, 3 * i), elsewhere)
        for edge in range(elsewhere, later):
            j = load(columns, edge)
            total += (load(x, j) + load(coarse, load(parents, j))) * load(weights, edge)
        total = add_pull(total, columns, weights, out, later, load(parts, 3 * i + 3))
        store(out, i, total * inverse)


@kernel
def combine(size: int, first: Array, second: Array, twice: bool, factor: float) -> None:
    """The visits' corrections as one, in `first`."""
    gain = first.dtype.type(factor)
    for i in range(size):
        store(first, i, (load(first, i) + load(second, i) if twice else load(first, i)) * gain)


@kernel
def solve_coarsest(modes: Array, values: Array, shift: Array, b: Array, out: Array) -> None:
    """Exactly, and in float64. Each row of `modes` is an eigenvector."""
    size = len(values)
    amounts = np.empty(out[:size].shape)
    for k in range(size):
        total = widen(zero_row(b))
        for i in range(size):
            total += widen(load(b, i)) * modes[k, i]
        store(amounts, k, total / (widen(load(shift, 0)) + values[k]))
    for i in range(size):
        total = widen(zero_row(b))
        for k in range(size):
            total += load(amounts, k) * modes[k, i]
        store(out, i, total)
