"""Algebra on blocks stored as slabs: arrays of shape (slabs, n, 16).

A row of a slab fills a line of the cache, which is what a step to a scattered neighbour fetches.
"""

from typing import Any

import numpy as np

from popout.engine import blocks
from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.engine.lanes import PAIR, WIDTH, load, load_pair, store, widen, zero_pair
from popout.engine.memory import aligned_empty
from popout.engine.threads import each_chunk, sum_chunks
from popout.engine.tiles import TILE, add_product, new_rows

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


@kernel
def _upper_product(start: int, stop: int, a: Array, b: Array, mass: Array) -> Array:
    slabs, size = len(a), len(mass)
    squares, tile = np.zeros((2 * slabs, slabs, WIDTH, SLAB)), new_rows(2 * TILE, a)
    for first in range(start, stop, TILE):
        count = min(TILE, stop - first)
        for column in range(slabs):
            for k in range(count):
                weight = a.dtype.type(load(mass, first + k))
                store(tile, k, load_pair(b, column * size + first + k) * weight)
            for half in range(2 * column + 2):
                source = (half // 2 * size + first) * SLAB + half % 2 * WIDTH
                places = (half * slabs + column) * WIDTH * SLAB, source, 0
                add_product(squares, a, tile, places, (1, SLAB), count)
    return squares


@kernel
def _mix(start: int, stop: int, x: Array, coefficients: Array) -> None:
    (slabs, size), depth = x.shape[:2], len(x) * SLAB
    old, new = new_rows(2 * TILE * slabs, x), new_rows(2 * TILE, x)
    old[:] = 0
    for first in range(start, stop, TILE):
        count = min(TILE, stop - first)
        for slab in range(slabs):
            for k in range(count):
                store(old, k * slabs + slab, load_pair(x, slab * size + first + k))
        for slab in range(slabs):
            for k in range(TILE):
                store(new, k, zero_pair(x))
            for k in range(0, count, WIDTH):
                places = k * SLAB, k * depth, slab * depth * SLAB
                add_product(new, old, coefficients, places, (depth, 1), depth)
            for k in range(count):
                store(x, slab * size + first + k, load_pair(new, k))


@kernel
def _column_products(start: int, stop: int, a: Array, b: Array, mass: Array) -> Array:
    result = np.empty((2 * len(a), SLAB))
    for slab in range(len(a)):
        own = mixed = widen(zero_pair(a))
        for i in range(start, stop):
            row = slab * len(mass) + i
            weighted = widen(load_pair(a, row)) * load(mass, i)
            own += weighted * load_pair(a, row)
            mixed += weighted * load_pair(b, row)
        store(result, slab, own)
        store(result, len(a) + slab, mixed)
    return result
