"""Approximate neighbours in high dimensions, by an inverted file (after Jegou and others, 2011).

The points fall into buckets around some means. Each is compared with all those in its nearest
buckets, by matrix products. A few exact searches tell how many buckets that takes.
"""

import numpy as np
import scipy

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.jit import inlined, kernel
from popout.engine.lanes import WIDTH, lane_sum, load, zero_row
from popout.engine.sparse import membership
from popout.engine.threads import in_parallel, thread_count

_LEAST_SIZE = 200  # The points in a bucket, on average.
_DRAWN = 40  # Points that are drawn to place each mean.
_PROBES = 256  # Points whose neighbours are found exactly.
_RECALL = 0.99  # The share of those neighbours that the searched buckets have to hold.
# Candidates for each point. The fewest are for the points that no probe stands for.
_FEWEST, _MOST = 1500, 12_000
_ROUNDING = 1e-5  # The relative error of a matrix product in float32.
_BATCH = 2048  # Points that one thread takes at a time.
_SCORES = 1 << 17  # Pairs in one matrix product.


def approximate_neighbours(points: Array, count: int) -> Array:
    """Each point's `count` nearest others, as far as they were found. The points are centred."""
    points = np.pad(points.astype(np.float32, order="C"), ((0, 0), (0, -points.shape[1] % WIDTH)))
    size = len(points)
    means = _means(points, size // int(max(_LEAST_SIZE, size**0.5 / 2, count + 1)))
    homes = _nearest_means(points, means, 1)[:, 0]
    used, homes = np.unique(homes, return_inverse=True)
    order, means, sizes = np.argsort(homes, kind="stable"), means[used], np.bincount(homes)
    points, homes, starts = points[order], homes[order], np.r_[0, sizes.cumsum()]
    indices, squares = np.full((size, count), -1, np.int32), np.full((size, count), np.inf, "f4")
    # Measured from their own bucket's mean, close points lose no digits.
    offsets = points - means[homes]
    lengths = np.einsum("ij,ij->i", offsets, offsets)

    def search(rows: Array, reach: int) -> None:
        visits = membership(_nearest_means(points[rows], means, reach).ravel(), len(means))
        for bucket in np.flatnonzero(np.diff(visits.indptr)):
            own, step = slice(*starts[bucket : bucket + 2]), 1 + _SCORES // sizes[bucket]
            guests = rows[visits.indices[slice(*visits.indptr[bucket : bucket + 2])] // reach]
            for some in np.split(guests, range(step, len(guests), step)):
                moved = points[some] - means[bucket]
                _offer(
                    moved,
                    moved @ offsets[own].T,
                    offsets[own],
                    lengths[own],
                    own.start,
                    some,
                    indices,
                    squares,
                )

    pending, reach = np.arange(size), _reach(points, means, homes, count)
    while len(pending):
        batches = np.split(pending, range(_BATCH, len(pending), _BATCH))
        for first in range(0, len(batches), at_once := 4 * thread_count()):
            checkpoint(f"neighbours: {first / len(batches):.0%}")
            in_parallel(search, [(rows, reach) for rows in batches[first : first + at_once]])
        # An outlier's buckets may hold too few.
        pending, reach = pending[indices[pending, -1] < 0], min(4 * reach, len(means))
        indices[pending], squares[pending] = -1, np.inf
    result = np.empty_like(indices)
    result[order] = order[indices]
    return result


def _nearest_means(points: Array, means: Array, count: int) -> Array:
    """In no order."""
    halves = np.einsum("ij,ij->i", means, means, dtype=float) / 2

    def nearest(first: int) -> Array:
        scores = halves - points[first : first + _BATCH] @ means.T.astype(float)
        if count == 1:
            return scores.argmin(axis=1)[:, None]
        return np.argpartition(scores, count - 1, axis=1)[:, :count]

    return np.concatenate(in_parallel(nearest, [(k,) for k in range(0, len(points), _BATCH)]))


def _means(points: Array, count: int) -> Array:
    some = points[np.random.default_rng(0).permutation(len(points))[: _DRAWN * max(count, 1)]]
    return scipy.cluster.vq.kmeans(some, some[: max(count, 1)], thresh=0.02 * some.std())[0]


def _reach(points: Array, means: Array, homes: Array, count: int) -> int:
    """How many of its nearest buckets hold a point's neighbours."""
    probes = np.linspace(0, len(points) - 1, _PROBES).astype(int)
    halves, sizes = np.einsum("ij,ij->i", points, points) / 2, np.bincount(homes)

    def ranked(some: Array) -> tuple[Array, Array]:
        near = np.argpartition(halves - points[some] @ points.T, count, axis=1)[:, : count + 1]
        buckets = np.argsort((means**2).sum(axis=1) / 2 - points[some] @ means.T, axis=1)
        return np.take_along_axis(buckets.argsort(axis=1), homes[near], 1), sizes[buckets]

    ranks, met = zip(*in_parallel(ranked, [(each,) for each in np.split(probes, 16)]), strict=True)
    fewest, most = np.searchsorted(np.concatenate(met).mean(axis=0).cumsum(), [_FEWEST, _MOST])
    return min(int(np.clip(np.quantile(ranks, _RECALL), fewest, most)) + 1, len(means))


@inlined
def _square(rows: Array, i: int, others: Array, j: int) -> float:
    count, total = rows.shape[1] // WIDTH, zero_row(rows)
    for k in range(count):
        step = load(rows, i * count + k) - load(others, j * count + k)
        total += step * step
    return lane_sum(total)


@kernel
def _offer(
    moved: Array,
    products: Array,
    offsets: Array,
    lengths: Array,
    first: int,
    rows: Array,
    indices: Array,
    squares: Array,
) -> None:
    """Puts a bucket's points, which count from `first`, into the sorted lists of these `rows`."""
    last, two, origin = indices.shape[1] - 1, np.float32(2), np.zeros_like(moved[:1])
    for k, i in enumerate(rows):
        own = _square(moved, k, origin, 0)
        # The products only screen the candidates: near copies would lose their digits in them.
        slack = np.float32(_ROUNDING - 1) * own
        bar, nearer = squares[i, last] + slack, 0
        for j in range(len(lengths)):  # Most buckets have none, and this loop has no branch.
            nearer += lengths[j] - two * products[k, j] <= bar
        for j in range(len(lengths) if nearer else 0):
            if lengths[j] - two * products[k, j] > bar or first + j == i:
                continue
            square, place = _square(moved, k, offsets, j), last
            if square < squares[i, last]:
                while place and squares[i, place - 1] > square:
                    indices[i, place] = indices[i, place - 1]
                    squares[i, place] = squares[i, place - 1]
                    place -= 1
                indices[i, place], squares[i, place] = first + j, square
                bar = squares[i, last] + slack
