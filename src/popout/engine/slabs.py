"""Algebra on blocks stored as slabs: arrays of shape (slabs, n, 16).

A row of a slab fills a line of the cache, which is what a step to a scattered neighbour fetches.
The kernels see it as two rows of 8 lanes.
"""

from typing import Any

import numpy as np

from popout.engine import blocks
from popout.engine.arrays import Array
from popout.engine.jit import inlined, kernel
from popout.engine.lanes import WIDTH, load, store, widen, zero_row
from popout.engine.memory import aligned_empty
from popout.engine.threads import each_chunk, sum_chunks
from popout.engine.tiles import PAIR, TILE, add_product, new_rows

SLAB = PAIR


def of_noise(mass: Array, precision: Any, count: int) -> Array:
    slabs = aligned_empty((count, len(mass), SLAB), precision)
    squares = np.repeat(1 / mass / len(mass), 2)
    for seed, slab in enumerate(slabs):
        blocks.fill_noise(slab, squares, seed)
    return slabs


def symmetric_product(a: Array, b: Array, mass: Array) -> Array:
    """A'MB, where that is known to be symmetric."""
    squares = sum_chunks(_upper_product, len(mass), a, b, mass)
    whole = squares.transpose(0, 2, 1, 3).reshape(len(a) * SLAB, -1)
    return np.triu(whole) + np.triu(whole, 1).T


def mix(x: Array, coefficients: Array) -> None:
    """X = X @ coefficients, in place."""
    strips = coefficients.reshape(len(coefficients), -1, SLAB).transpose(1, 0, 2)
    each_chunk(_mix, x.shape[1], x, np.ascontiguousarray(strips, x.dtype))


def column_products(a: Array, b: Array, mass: Array) -> Array:
    """The diagonals of A'MA and of A'MB."""
    return np.asarray(sum_chunks(_column_products, len(mass), a, b, mass)).reshape(2, -1)


@inlined
def _row(panel: int, i: int, size: int) -> int:
    """Where 8 columns of a node lie."""
    return 2 * ((panel >> 1) * size + i) + (panel & 1)


@kernel
def _upper_product(start: int, stop: int, a: Array, b: Array, mass: Array) -> Array:
    slabs, size = len(a), len(mass)
    squares, tile = np.zeros((2 * slabs, slabs, WIDTH, SLAB)), new_rows(2 * TILE, a)
    for first in range(start, stop, TILE):
        count = min(TILE, stop - first)
        for column in range(slabs):
            for k in range(2 * count):
                weight = a.dtype.type(load(mass, first + (k >> 1)))
                store(tile, k, load(b, 2 * (column * size + first) + k) * weight)
            for q in range(2 * column + 2):
                places = (q * slabs + column) * WIDTH * SLAB, _row(q, first, size) * WIDTH, 0
                add_product(squares, a, tile, places, (1, SLAB), count)
    return squares


@kernel
def _mix(start: int, stop: int, x: Array, coefficients: Array) -> None:
    panels, size, depth = 2 * len(x), x.shape[1], len(x) * SLAB
    old, new = new_rows(TILE * panels, x), new_rows(2 * TILE, x)
    old[:] = 0
    for first in range(start, stop, TILE):
        count = min(TILE, stop - first)
        for q in range(panels):
            for k in range(count):
                store(old, k * panels + q, load(x, _row(q, first + k, size)))
        for slab in range(len(x)):
            for k in range(2 * TILE):
                store(new, k, zero_row(x))
            for k in range(0, count, WIDTH):
                places = k * SLAB, k * depth, slab * depth * SLAB
                add_product(new, old, coefficients, places, (depth, 1), depth)
            for k in range(2 * count):
                store(x, 2 * (slab * size + first) + k, load(new, k))


@kernel
def _column_products(start: int, stop: int, a: Array, b: Array, mass: Array) -> Array:
    panels, size = 2 * len(a), len(mass)
    result = np.empty((2 * panels, WIDTH))
    for q in range(panels):
        own = mixed = widen(zero_row(a))
        for i in range(start, stop):
            row = _row(q, i, size)
            weighted = widen(load(a, row)) * load(mass, i)
            own += weighted * load(a, row)
            mixed += weighted * load(b, row)
        store(result, q, own)
        store(result, panels + q, mixed)
    return result
