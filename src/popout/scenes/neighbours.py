"""Nearest neighbours in near-linear time, in any dimension."""

import numpy as np
from scipy.spatial import KDTree

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.limits import check_dense, check_edges
from popout.engine.threads import in_parallel, single_threaded_blas, thread_count
from popout.scenes.buckets import approximate_neighbours

_TREE_DIMENSIONS = 8  # In more, a k-d tree is slower than comparing all pairs.
_EXHAUSTIVE_POINTS = 15_000  # Among more, the search in many dimensions is approximate.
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
    batches = [(slice(first, first + 128),) for first in range(0, size, 128)]
    distances = np.concatenate(in_parallel(_lengths, batches, points, indices))
    order = np.argsort(distances, axis=1, kind="stable")
    return np.take_along_axis(distances, order, 1), np.take_along_axis(indices, order, 1)


def _lengths(rows: slice, points: Array, indices: Array) -> Array:
    steps = points[indices[rows]] - points[rows, None]
    return np.sqrt(np.einsum("ijk,ijk->ij", steps, steps))


def first_copies(points: Array) -> Array:
    """For each row, the index of the first row that equals it."""
    bits = (points + 0.0).view(np.uint64)  # Adding zero turns -0.0 into 0.0.
    keys = np.zeros(len(points), np.uint64)
    for column in bits.T:
        keys = (keys ^ (keys >> np.uint64(31)) ^ column) * np.uint64(0x9E3779B97F4A7C15)
    if np.diff(np.sort(keys)).all():  # No two hashes are equal, which spares sorting the rows.
        return np.arange(len(points))
    _, first, inverse = np.unique(points + 0.0, axis=0, return_index=True, return_inverse=True)
    return np.asarray(first[inverse.ravel()])


def spatial_order(points: Array) -> Array:
    """A tree's order, in which one query after another touches the same memory."""
    if points.shape[1] > _TREE_DIMENSIONS:
        return np.arange(len(points))
    return KDTree(points, 128, balanced_tree=False, compact_nodes=False).indices


def _by_tree(points: Array, count: int) -> tuple[Array, Array]:
    order = spatial_order(points)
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


def pairs_within(
    points: Array, radius: float, most: int | None = None
) -> tuple[Array, Array, Array]:
    """Pairs no further apart than `radius`, each once, with their squared distances.

    With `most`, only pairs in which one point is among that many nearest to the other.
    """
    size = len(points)
    tree = KDTree(points)
    if most is not None:
        check_edges(2 * most * size, "use fewer neighbours")
        found = tree.query(points, min(most + 1, size), workers=thread_count())[1].reshape(size, -1)
        rows, columns = np.repeat(np.arange(size), found.shape[1]), found.ravel()
        keys = np.unique(
            (np.minimum(rows, columns) * size + np.maximum(rows, columns))[rows != columns]
        )
        first, second = np.divmod(keys, size)
    else:
        step = 1 + size // 200
        around = tree.query_ball_point(points[::step], radius, return_length=True).mean()
        if around == size:
            check_dense(size, "give a smaller scale or radius, or neighbours")
        check_edges(int(around * size), "give a smaller scale or radius, or neighbours")
        first, second = tree.query_pairs(radius, output_type="ndarray").T
    squares = sum((column[first] - column[second]) ** 2 for column in points.T)
    return first, second, np.asarray(squares)


def distances_from(probes: Array, points: Array, count: int) -> Array:
    """From each of a few probes to its `count` nearest points."""
    if points.shape[1] <= _TREE_DIMENSIONS:
        tree = KDTree(points, 256, balanced_tree=False, compact_nodes=False)
        return tree.query(probes, count)[0].reshape(len(probes), -1)
    centre = points.mean(axis=0)
    points, probes = points - centre, probes[:256] - centre
    lengths = (points**2).sum(axis=1)
    squares = [
        np.partition(lengths - 2 * (points @ probe), count - 1)[:count] + probe @ probe
        for probe in probes
    ]
    return np.sqrt(np.maximum(squares, 0))
