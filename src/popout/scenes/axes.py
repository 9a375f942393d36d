"""Principal components."""

import numpy as np

from popout.engine.arrays import Array


def principal_components(rows: Array, count: int) -> Array:
    """The centred rows on at most `count` principal axes, the widest first."""
    centred = rows - rows.mean(axis=0)
    if centred.shape[1] <= len(centred):
        return centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count]
    variances, vectors = np.linalg.eigh(centred @ centred.T)
    return (vectors * np.sqrt(np.maximum(variances, 0)))[:, ::-1][:, :count]
