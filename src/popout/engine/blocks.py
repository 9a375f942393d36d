"""Algebra on blocks of vectors, stored as panels: arrays of shape (panels, n, 8)."""

from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.engine.lanes import PAIR, WIDTH, load, store, widen, zero_row
from popout.engine.laplacian import Edges, Laplacian, row_product
from popout.engine.memory import aligned_zeros
from popout.engine.threads import each_chunk, sharing_threads, sum_chunks
from popout.engine.tiles import TILE, add_product, new_rows


def to_panels(columns: Array, precision: Any = np.float64) -> Array:
    """An (n, k) matrix as panels, padded with zero columns."""
    size, count = columns.shape
    panels = aligned_zeros((-(-count // WIDTH), size, WIDTH), precision)
    for p, panel in enumerate(panels):
        part = columns[:, p * WIDTH : (p + 1) * WIDTH]
        panel[:, : part.shape[1]] = part
    return panels


def to_columns(panels: Array, count: int | None = None, factor: float = 1.0) -> Array:
    """The first `count` columns times `factor`, in float64."""
    columns = np.empty((panels.shape[1], panels[:, 0].size if count is None else count))
    each_chunk(_to_columns, len(columns), np.ascontiguousarray(panels), float(factor), columns)
    return columns


def gram(operator: Laplacian, x: Array, p: Array, w: Array) -> tuple[Array, Array, Array]:
    """S'LW, S'MW and S'M1 for S = [X, P, W], in one pass. Each may have any number of panels."""
    shared = operator.edges, operator.ground, operator.mass, x, p, w
    found = zip(*each_chunk(_gram, operator.size, *shared), strict=True)
    squares, sums = (np.sum(each, axis=0) for each in found)
    squares = squares.reshape(len(squares), len(w), WIDTH, 2, WIDTH).transpose(3, 0, 2, 1, 4)
    products = squares.reshape(2, -1, len(w) * WIDTH)
    own = products[:, -len(w) * WIDTH :]
    own[:] = np.triu(own) + np.triu(own, 1).transpose(0, 2, 1)
    return products[0], products[1], sums.ravel()


def recombine(x: Array, p: Array, w: Array, coefficients: Array, offsets: Array) -> None:
    """[X, P] = [X, P, W] @ coefficients + offsets, in place."""
    squares = coefficients.reshape(-1, WIDTH, len(x), PAIR)
    # X comes last, so that the small terms are summed before the large.
    sources = np.flatnonzero(squares.any(axis=(1, 2, 3)))[::-1].copy()
    pairs = squares[sources].transpose(2, 0, 1, 3)
    small = (np.ascontiguousarray(each, x.dtype) for each in (pairs, offsets.reshape(-1, WIDTH)))
    each_chunk(_recombine, x.shape[1], x, p, w, sources, *small, pairs.any(axis=(1, 2, 3)))


def residual(operator: Laplacian, x: Array, values: Array, out: Array) -> tuple[Array, Array]:
    """out = LX - MX diag(values). Returns its columns' norms by 1/M, and their dots with X."""
    shared = operator.edges, operator.ground, operator.mass
    rows = values.reshape(-1, 1, WIDTH).astype(x.dtype)
    jobs = [(_residual, operator.size, *shared, *panel) for panel in zip(x, rows, out, strict=True)]
    squares, excesses = np.hstack(sharing_threads(sum_chunks, jobs))
    return np.sqrt(squares), excesses


def dots(a: Array, b: Array) -> Array:
    """The dot products of matching columns of two vectors or two (n, 8) panels."""
    return np.asarray(sum_chunks(_dots, len(a), a, b)[0])


def norms(panel: Array, mass: Array) -> Array:
    """The M-norms of a panel's columns."""
    return np.asarray(np.sqrt(sum_chunks(_weighted_squares, len(mass), panel, mass)[0]))


def add_scaled(x: Array, keep: Array | float, y: Array, gain: Array | float) -> None:
    """x = keep x + gain y, column by column, for two vectors or two (n, 8) panels."""
    factors = np.empty((2, *x.shape[1:]))
    factors[0], factors[1] = keep, gain
    each_chunk(_add_scaled, len(x), x, y, factors)


def fill_noise(panel: Array, mass: Array, seed: int) -> None:
    """A repeatable random residual that excites every eigenvector equally."""
    each_chunk(_fill_noise, len(mass), mass, seed, panel.reshape(-1))


@kernel
def _to_columns(start: int, stop: int, panels: Array, factor: float, out: Array) -> None:
    width, count = panels.shape[2], out.shape[1]
    for i in range(start, stop):
        for first in range(0, count, width):
            panel = first // width
            for k in range(min(width, count - first)):
                out[i, first + k] = panels[panel, i, k] * factor


@kernel
def _gram(
    start: int, stop: int, edges: Edges, ground: Array, mass: Array, x: Array, p: Array, w: Array
) -> tuple[Array, Array]:
    """A tile's sums are in the vectors' precision, and the sums of tiles in float64. Of the
    products among W, those below the diagonal are left out."""
    parts, columns, weights = edges
    (panels, size), known = w.shape[:2], len(x) + len(p)
    squares = np.zeros((known + panels, panels, WIDTH, PAIR))
    sums = np.zeros((known + panels, WIDTH))
    tile = new_rows(2 * TILE, w)  # LW beside MW, for one panel.
    for first in range(start, stop, TILE):
        count = min(TILE, stop - first)
        for column in range(panels):
            panel, place = w[column], 0
            for k in range(count):
                store(tile, 2 * k, row_product(parts, columns, weights, ground, panel, first + k))
                store(tile, 2 * k + 1, load(panel, first + k) * w.dtype.type(load(mass, first + k)))
            for rows in (x, p, w):
                for q in range(min(len(rows), known + column + 1 - place)):
                    places = (place * panels + column) * WIDTH * PAIR, (q * size + first) * WIDTH, 0
                    add_product(squares, rows, tile, places, (1, WIDTH), count)
                    if column == panels - 1:
                        total = zero_row(w)
                        for i in range(first, first + count):
                            total += load(rows, q * size + i) * w.dtype.type(load(mass, i))
                        store(sums, place, load(sums, place) + total)
                    place += 1
    return squares, sums


@kernel
def _fill_noise(start: int, stop: int, mass: Array, seed: int, out: Array) -> None:
    for i in range(start, stop):
        # A hash of the row (SplitMix64), so that the noise does not depend on who computes it.
        bits = np.uint64(seed * len(mass) + i + 1) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
        amplitude = np.sqrt(mass[i])
        for lane in range(WIDTH):
            byte = np.int32(bits >> np.uint64(8 * lane)) & 255
            store(out, i * WIDTH + lane, (byte - 127.5) * amplitude)


@kernel
def _recombine(
    start: int,
    stop: int,
    x: Array,
    p: Array,
    w: Array,
    sources: Array,
    coefficients: Array,
    offsets: Array,
    is_used: Array,
) -> None:
    (panels, size), depth = x.shape[:2], len(sources) * WIDTH
    old, new = new_rows(TILE * len(sources), x), new_rows(2 * TILE, x)
    old[:] = 0
    for first in range(start, stop, TILE):
        count = min(TILE, stop - first)
        for column, source in enumerate(sources):
            rows, base = (x, p, w)[source // panels], source % panels * size + first
            for k in range(count):
                store(old, k * len(sources) + column, load(rows, base + k))
        for pair in range(panels):
            for k in range(2 * TILE):
                store(new, k, load(offsets, 2 * pair + (k & 1)))
            for k in range(0, count * is_used[pair], WIDTH):
                places = k * PAIR, k * depth, pair * depth * PAIR
                add_product(new, old, coefficients, places, (depth, 1), depth)
            for half in range(2):
                target = 2 * pair + half
                rows, base = (x, p)[target // panels], target % panels * size + first
                for k in range(count):
                    store(rows, base + k, load(new, 2 * k + half))


@kernel
def _residual(
    start: int,
    stop: int,
    edges: Edges,
    ground: Array,
    mass: Array,
    x: Array,
    values: Array,
    out: Array,
) -> Array:
    parts, columns, weights = edges
    sums = np.zeros((2, WIDTH))
    for first in range(start, stop, TILE):
        squares, excesses = zero_row(x), zero_row(x)
        for i in range(first, min(first + TILE, stop)):
            weight = x.dtype.type(load(mass, i))
            row = row_product(parts, columns, weights, ground, x, i)
            row -= load(x, i) * load(values, 0) * weight
            store(out, i, row)
            squares += row * (row * (x.dtype.type(1) / weight))
            excesses += row * load(x, i)
        store(sums, 0, load(sums, 0) + squares)
        store(sums, 1, load(sums, 1) + excesses)
    return sums


@kernel
def _dots(start: int, stop: int, a: Array, b: Array) -> Array:
    total = widen(zero_row(a))
    for i in range(start, stop):
        total += widen(load(a, i)) * load(b, i)
    result = np.empty(a[:1].shape)
    store(result, 0, total)
    return result


@kernel
def _add_scaled(start: int, stop: int, x: Array, y: Array, factors: Array) -> None:
    keep, gain = load(factors, 0), load(factors, 1)
    for i in range(start, stop):
        store(x, i, load(x, i) * keep + load(y, i) * gain)


@kernel
def _weighted_squares(start: int, stop: int, panel: Array, mass: Array) -> Array:
    total = widen(zero_row(panel))
    for i in range(start, stop):
        total += widen(load(panel, i)) * load(mass, i) * load(panel, i)
    result = np.empty((1, WIDTH))
    store(result, 0, total)
    return result
