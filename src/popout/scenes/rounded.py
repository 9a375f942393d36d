"""Values that were rounded, spread again over the steps that they stand for."""

import numpy as np

from popout.engine.arrays import Array

_COARSEST = 12**0.5  # In deviations. The spread would drown a column that seldom leaves one level.
_SEED = 804_117  # Not 0: data that were drawn with the same seed would move in step with it.


def unrounded(
    points: Array, fewest_levels: int, finest: float = 0.0, blends: bool = False
) -> Array:
    """Otherwise each heap of equal values, and each gap between them, passes for structure.
    Columns with fewer levels or a finer step are left as they are. Even spreads meet only at their
    corners along a diagonal, which leaves necks; if it `blends`, each reaches the next level."""
    random, points = np.random.default_rng(_SEED), points.copy()
    for column in points.T:
        steps = np.diff(np.unique(column))
        if not fewest_levels <= len(steps) + 1 <= len(column) / 3:
            continue
        step = float(np.median(steps))
        if finest < step < min(1.01 * steps.min(), _COARSEST * column.std()):
            size = len(column)
            column += step * (
                random.triangular(-1, 0, 1, size) if blends else random.random(size) - 0.5
            )
    return points
