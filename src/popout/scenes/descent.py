"""Approximate neighbours in high dimensions: random-projection leaves, then neighbours of
neighbours (after Dong, Charikar and Li, 2011). Each point writes only its own list."""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.jit import inlined, kernel
from popout.engine.lanes import WIDTH, lane_sum, load, zero_row
from popout.engine.memory import aligned_zeros
from popout.engine.threads import each_chunk, sum_chunks

_TREES = 4
_MOST_ROUNDS = 10
_SETTLED = 0.02  # Stop once a round changes less than this share of the lists.


def approximate_neighbours(points: Array, count: int) -> Array:
    size, listed = len(points), max(count + 4, 20)
    padded = aligned_zeros((size, -(-points.shape[1] // WIDTH) * WIDTH), np.float32)
    padded[:, : points.shape[1]] = points
    # Renumber along a tree, so that neighbours tend to share the cache.
    order = _tree_order(padded, listed, 0)
    padded[:] = padded[order]
    indices = np.full((size, listed), -1, np.int32)
    squares = np.full((size, listed), np.inf, np.float32)
    for tree in range(_TREES):
        checkpoint(f"neighbours: tree {tree + 1}")
        line = _tree_order(padded, listed, tree) if tree else np.arange(size)
        each_chunk(_search_line, size, padded, line, indices, squares)
    fresh = np.ones(indices.shape, bool)
    for step in range(_MOST_ROUNDS):
        checkpoint(f"neighbours: round {step + 1}")
        around, is_new = _both_ways(indices, fresh)
        before = indices.copy()
        if (
            sum_chunks(_search_around, size, padded, around, is_new, indices, squares)
            < _SETTLED * indices.size
        ):
            break
        fresh = (indices[:, :, None] != before[:, None, :]).all(axis=2)
    result = np.empty((size, count), np.int32)
    result[order] = order[indices[:, :count]]
    return result


@inlined
def _square(points: Array, i: int, j: int) -> float:
    rows = points.shape[1] // WIDTH
    total = zero_row(points)
    for k in range(rows):
        step = load(points, i * rows + k) - load(points, j * rows + k)
        total += step * step
    return lane_sum(total)


@inlined
def _offer(indices: Array, squares: Array, i: int, j: int, square: float) -> int:
    """Put j into i's sorted list if it belongs there and is not there yet."""
    place, taken = indices.shape[1] - 1, 0
    if square < squares[i, place]:
        taken = 1
        for k in range(place + 1):
            taken &= indices[i, k] != j
    if taken:
        while place and squares[i, place - 1] > square:
            indices[i, place], squares[i, place] = indices[i, place - 1], squares[i, place - 1]
            place -= 1
        indices[i, place], squares[i, place] = j, square
    return taken


@kernel
def _tree_order(points: Array, leaf: int, seed: int) -> Array:
    """The points as the leaves of a tree that halves each node between two of its points."""
    order = np.arange(len(points))
    pending = [(0, len(points))]
    while pending:
        low, high = pending.pop()
        if high - low <= leaf:
            continue
        draw = (seed + 1) * 2654435761 + low * 40503 + high * 9973
        one = draw % (high - low)
        other = (one + 1 + draw // 7 % (high - low - 1)) % (high - low)
        sides = np.empty(high - low, np.float32)
        for k in range(high - low):
            i = order[low + k]
            sides[k] = _square(points, i, order[low + one]) - _square(points, i, order[low + other])
        order[low:high] = order[low:high][np.argsort(sides)]
        pending.append((low, (low + high) // 2))
        pending.append(((low + high) // 2, high))
    return order


@kernel
def _search_line(
    start: int, stop: int, points: Array, line: Array, indices: Array, squares: Array
) -> None:
    reach = indices.shape[1]
    for place in range(start, stop):
        i = line[place]
        for other in range(max(place - reach, 0), min(place + reach + 1, len(line))):
            if other != place:
                _offer(indices, squares, i, line[other], _square(points, i, line[other]))


@kernel
def _both_ways(indices: Array, fresh: Array) -> tuple[Array, Array]:
    """Each point's neighbours, then as many that list it; -1 fills the rest."""
    size, listed = indices.shape
    around, is_new = (
        np.full((size, 2 * listed), -1, np.int32),
        np.zeros((size, 2 * listed), np.bool_),
    )
    filled = np.full(size, listed)
    for k in range(listed):
        for i in range(size):
            j = indices[i, k]
            around[i, k], is_new[i, k] = j, fresh[i, k]
            if filled[j] < 2 * listed:
                around[j, filled[j]], is_new[j, filled[j]] = i, fresh[i, k]
                filled[j] += 1
    return around, is_new


@kernel
def _search_around(
    start: int,
    stop: int,
    points: Array,
    around: Array,
    is_new: Array,
    indices: Array,
    squares: Array,
) -> int:
    seen = np.full(len(points), -1, np.int32)
    changes = 0
    for i in range(start, stop):
        seen[i] = i
        for a in range(around.shape[1]):
            via = around[i, a]
            if via < 0:
                break
            for b in range(around.shape[1]):
                j = around[via, b]
                if j < 0:
                    break
                if (is_new[i, a] | is_new[via, b]) and seen[j] != i:
                    seen[j] = i
                    changes += _offer(indices, squares, i, j, _square(points, i, j))
    return changes
