"""Values that were rounded, spread again over the steps that they stand for."""

import numpy as np

from popout.engine.arrays import Array

_SEED = 804_117  # Not 0: data that were drawn with the same seed would move in step with it.


def unrounded(points: Array, fewest_levels: int, finest: float = 0.0) -> Array:
    """Otherwise each heap of equal values, and each gap between them, passes for structure.
    Columns with fewer levels or a finer step are left as they are."""
    random, points = np.random.default_rng(_SEED), points.copy()
    for column in points.T:
        steps = np.diff(np.unique(column))
        if not fewest_levels <= len(steps) + 1 <= len(column) / 3:
            continue
        step = float(np.median(steps))
        if finest < step < 1.01 * steps.min():
            column += step * (random.random(len(column)) - 0.5)
    return points
