"""Values that were rounded, spread again over the steps that they stand for."""

import numpy as np

from popout.engine.arrays import Array

_FEWEST_LEVELS = 4  # With fewer, a column may as well name classes.
_FINE = 0.05  # Of a column's deviation: a smaller step changes nothing.


def unrounded(points: Array) -> Array:
    """Otherwise each heap of equal values, and each gap between them, passes for structure."""
    random, points = np.random.default_rng(0), points.copy()
    for column in points.T:
        steps = np.diff(np.unique(column))
        if not _FEWEST_LEVELS <= len(steps) + 1 <= len(column) / 3:
            continue
        step = float(np.median(steps))
        if _FINE * column.std() < step < 1.01 * steps.min():
            column += step * (random.random(len(column)) - 0.5)
    return points
