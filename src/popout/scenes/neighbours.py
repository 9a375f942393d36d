"""Nearest neighbours in near-linear time, in any dimension."""

import numpy as np
from scipy.spatial import KDTree

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.threads import in_parallel, single_threaded_blas, thread_count
from popout.scenes.descent import approximate_neighbours

_TREE_DIMENSIONS = 8
_EXHAUSTIVE_POINTS = 15_000
_BATCH = 100_000


def nearest(points: Array, count: int) -> tuple[Array, Array]:
    """The distances to, and the indices of, each point's `count` nearest others, nearest first.

    Exact, except among very many points in high dimensions. The points must be distinct.
    """
    size, dimensions = points.shape
    if dimensions <= _TREE_DIMENSIONS:
        return _by_tree(points, count)
    centred = points - points.mean(axis=0)
    centred /= np.abs(centred).max()
    with single_threaded_blas():
        search = _exhaustively if size <= _EXHAUSTIVE_POINTS else approximate_neighbours
        indices = search(centred, count)
    distances = np.column_stack([np.linalg.norm(points - points[column], axis=1) for column in indices.T])
    order = np.argsort(distances, axis=1, kind="stable")
    return np.take_along_axis(distances, order, 1), np.take_along_axis(indices, order, 1)


def first_copies(points: Array) -> Array:
    """For each row, the index of the first row that equals it."""
    bits = (points + 0.0).view(np.uint64)  # Adding zero turns -0.0 into 0.0.
    keys = np.zeros(len(points), np.uint64)
    for column in bits.T:
        keys = (keys ^ (keys >> np.uint64(31)) ^ column) * np.uint64(0x9E3779B97F4A7C15)
    if np.diff(np.sort(keys)).all():
        return np.arange(len(points))
    _, first, inverse = np.unique(points + 0.0, axis=0, return_index=True, return_inverse=True)
    return np.asarray(first[inverse.ravel()])


def _by_tree(points: Array, count: int) -> tuple[Array, Array]:
    # In the tree's own order, one query after another touches the same memory.
    order = KDTree(points, 64, balanced_tree=False, compact_nodes=False).indices
    tree = KDTree(points[order], balanced_tree=False, compact_nodes=False)
    distances, indices = np.empty((len(points), count)), np.empty((len(points), count), np.int32)
    for first in range(0, len(points), _BATCH):
        checkpoint(f"neighbours: {first / len(points):.0%}")
        rows = slice(first, first + _BATCH)
        found, which = tree.query(tree.data[rows], count + 1, workers=thread_count())
        distances[order[rows]], indices[order[rows]] = found[:, 1:], order[which[:, 1:]]
    return distances, indices


def _exhaustively(points: Array, count: int) -> Array:
    halves = (points**2).sum(axis=1) / 2

    def search(first: int) -> Array:
        rows = np.arange(first, min(first + 256, len(points)))
        scores = halves - points[rows] @ points.T
        scores[rows - first, rows] = np.inf
        return np.argpartition(scores, count - 1, axis=1)[:, :count].astype(np.int32)

    return np.concatenate(in_parallel(search, [(first,) for first in range(0, len(points), 256)]))
