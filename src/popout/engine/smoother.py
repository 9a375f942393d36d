"""The kernels of one multigrid cycle on L + shift M, for a vector or an (n, 8) panel.

Gauss-Seidel runs within a chunk and Jacobi between chunks, so that chunks are independent.
`shift` holds one row: each lane has its own.
"""

from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.engine.lanes import load, store, zero_row
from popout.engine.laplacian import Edges, add_pull, row_product


@kernel
def sweep_forward(
    start: int,
    stop: int,
    edges: Edges,
    diagonal: Array,
    mass: Array,
    shift: Array,
    b: Array,
    x: Array,
) -> None:
    """The first sweep, from x = 0."""
    parts, columns, weights = edges
    one, shifts = diagonal.dtype.type(1), load(shift, 0)
    for i in range(start, stop):
        inverse = one / (shifts * diagonal.dtype.type(load(mass, i)) + load(diagonal, i))
        total = load(b, i)
        total = add_pull(total, columns, weights, x, load(parts, 3 * i), load(parts, 3 * i + 1))
        store(x, i, total * inverse)


@kernel
def sweep_residual(start: int, stop: int, edges: Edges, x: Array, out: Array) -> None:
    """What `sweep_forward` leaves: the pull of the neighbours that it took as zero."""
    parts, columns, weights = edges
    for i in range(start, stop):
        total = zero_row(x)
        total = add_pull(total, columns, weights, x, load(parts, 3 * i + 1), load(parts, 3 * i + 3))
        store(out, i, total)


@kernel
def restrict(
    start: int, stop: int, offsets: Array, members: Array, fine: Array, out: Array
) -> None:
    for k in range(start, stop):
        total = zero_row(fine)
        for place in range(load(offsets, k), load(offsets, k + 1)):
            total += load(fine, members[place])
        store(out, k, total)


@kernel
def prolong(start: int, stop: int, parents: Array, coarse: Array, factor: float, x: Array) -> None:
    gain = x.dtype.type(factor)
    for i in range(start, stop):
        store(x, i, load(x, i) + load(coarse, load(parents, i)) * gain)


@kernel
def sweep_backward(
    start: int,
    stop: int,
    edges: Edges,
    diagonal: Array,
    mass: Array,
    shift: Array,
    b: Array,
    x: Array,
    out: Array,
) -> None:
    parts, columns, weights = edges
    one, shifts = diagonal.dtype.type(1), load(shift, 0)
    for i in range(stop - 1, start - 1, -1):
        inverse = one / (shifts * diagonal.dtype.type(load(mass, i)) + load(diagonal, i))
        total = load(b, i)
        total = add_pull(total, columns, weights, x, load(parts, 3 * i), load(parts, 3 * i + 2))
        total = add_pull(
            total, columns, weights, out, load(parts, 3 * i + 2), load(parts, 3 * i + 3)
        )
        store(out, i, total * inverse)


@kernel
def subtract_product(
    start: int,
    stop: int,
    edges: Edges,
    ground: Array,
    mass: Array,
    shift: Array,
    x: Array,
    b: Array,
) -> None:
    """b -= (L + shift M) x."""
    parts, columns, weights = edges
    shifts = load(shift, 0)
    for i in range(start, stop):
        product = row_product(parts, columns, weights, ground, x, i)
        store(b, i, load(b, i) - product - load(x, i) * shifts * load(mass, i))
