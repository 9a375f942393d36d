"""From k - 1 eigenvectors to k groups, with no random start."""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint

_MOST_TURNS = 30
_SAMPLE = 40_000


def group_scores(vectors: Array, degrees: Array) -> Array:
    """(nodes, k) cosines to the groups' directions, for vectors of shape (nodes, k - 1).

    The directions start at the rows that pivoted QR picks (Damle, Minden and Ying, 2019), and
    turn until they fit the groups that they give (Yu and Shi, 2003).
    """
    rows = np.column_stack([np.full(len(vectors), degrees.sum() ** -0.5), vectors])
    count = rows.shape[1]
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    rows /= lengths[:, None]
    pivots = _pivots(rows, lengths**2 * degrees)
    turn = _nearest_rotation(rows[pivots].T)
    sample = (
        rows
        if len(rows) <= _SAMPLE
        else rows[np.r_[pivots, : len(rows) : len(rows) // _SAMPLE + 1]]
    )
    groups = np.full(len(sample), -1)
    for _ in range(_MOST_TURNS):
        checkpoint("rounding")
        groups, before = (sample @ turn).argmax(axis=1), groups
        if (groups == before).all():
            break
        turn = _nearest_rotation(np.array([np.bincount(groups, axis, count) for axis in sample.T]))
    return rows @ turn


def _pivots(rows: Array, weights: Array) -> list[int]:
    """Again and again, the weighted unit row that lies furthest from the span of those before."""
    remaining, span, pivots = np.ones(len(rows)), np.zeros((0, rows.shape[1])), []
    for _ in range(rows.shape[1]):
        pivots.append(int((remaining * weights).argmax()))
        fresh = rows[pivots[-1]] - span.T @ (span @ rows[pivots[-1]])
        span = np.vstack([span, fresh / (np.linalg.norm(fresh) or 1)])
        remaining -= (rows @ span[-1]) ** 2
        remaining[remaining < 1e-12] = 0
    return pivots


def _nearest_rotation(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix)
    return left @ right
