"""Algebra on blocks stored as slabs: arrays of shape (slabs, n, 16).

A row of a slab fills a line of the cache, which is what a step to a scattered neighbour fetches.
The kernels see it as two rows of 8 lanes.
"""

from typing import Any

import numpy as np

from popout.engine import blocks
from popout.engine.arrays import Array
from popout.engine.blocks import TILE, new_tiles
from popout.engine.jit import inlined, kernel
from popout.engine.lanes import (
    WIDTH,
    load,
    load_square,
    outer,
    store,
    times_square,
    widen,
    zero_row,
    zero_square,
)
from popout.engine.memory import aligned_empty
from popout.engine.threads import each_chunk, sum_chunks

SLAB = 2 * WIDTH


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
    squares = coefficients.reshape(len(coefficients), -1, WIDTH).transpose(1, 0, 2)
    each_chunk(_mix, x.shape[1], x, np.ascontiguousarray(squares, x.dtype))


def column_products(a: Array, b: Array, mass: Array) -> Array:
    """The diagonals of A'MA and of A'MB."""
    return np.asarray(sum_chunks(_column_products, len(mass), a, b, mass)).reshape(2, -1)


@inlined
def _row(panel: int, i: int, size: int) -> int:
    """Where 8 columns of a node lie."""
    return 2 * ((panel >> 1) * size + i) + (panel & 1)


@kernel
def _upper_product(start: int, stop: int, a: Array, b: Array, mass: Array) -> Array:
    panels, size = 2 * len(a), len(mass)
    squares, tile = np.zeros((panels, panels, WIDTH, WIDTH)), new_tiles(1, a)
    for first in range(start, stop, TILE):
        count = min(TILE, stop - first)
        for column in range(panels):
            for k in range(count):
                weight = a.dtype.type(load(mass, first + k))
                store(tile, k, load(b, _row(column, first + k, size)) * weight)
            for q in range(column + 1):
                square, index = zero_square(a), q * panels + column
                for k in range(count):
                    square += outer(a, _row(q, first + k, size), load(tile, k))
                store(squares, index, load_square(squares, index) + square)
    return squares


@kernel
def _mix(start: int, stop: int, x: Array, coefficients: Array) -> None:
    panels, size = 2 * len(x), x.shape[1]
    tiles = new_tiles(panels, x)
    for first in range(start, stop, TILE):
        count = min(TILE, stop - first)
        for target in range(panels):
            for k in range(count):
                store(tiles, target * TILE + k, zero_row(x))
            for q in range(panels):
                square = load_square(coefficients, target * panels + q)
                for k in range(count):
                    term = times_square(x, _row(q, first + k, size), square)
                    store(tiles, target * TILE + k, load(tiles, target * TILE + k) + term)
        for q in range(panels):
            for k in range(count):
                store(x, _row(q, first + k, size), load(tiles, q * TILE + k))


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
