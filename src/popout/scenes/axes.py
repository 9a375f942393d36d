"""Principal components."""

import numpy as np

from popout.engine.arrays import Array

_MOST = 0.85  # Of the variance.
_SAMPLE = 20_000


def principal_axes(rows: Array, count: int) -> Array:
    """At most `count` columns, the widest first, from a sample of the rows."""
    sample = rows[:: 1 + len(rows) // _SAMPLE]
    return np.linalg.eigh(np.atleast_2d(np.cov(sample.T, bias=True)))[1][:, ::-1][:, :count]


def principal_components(rows: Array, count: int) -> Array:
    """The centred rows on at most `count` principal axes, the widest first."""
    centred = rows - rows.mean(axis=0)
    if centred.shape[1] <= len(centred):
        return centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count]
    variances, vectors = np.linalg.eigh(centred @ centred.T)
    return (vectors * np.sqrt(np.maximum(variances, 0)))[:, ::-1][:, :count]


def leading(components: Array) -> Array:
    """The first two principal `components`, or as many as hold most of the variance."""
    held = components.var(axis=0).cumsum()
    return components[:, : max(int(np.searchsorted(held, _MOST * held[-1])) + 1, 2)]
