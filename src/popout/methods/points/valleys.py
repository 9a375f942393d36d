"""Whether one mode explains two sets of points: a test on the line that parts them best."""

import numpy as np
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array
from popout.scenes.axes import principal_components

_WIDTHS = np.array([0.45, 0.65])  # Of the density's window, in the sets' own deviations.
_POINTS_AN_AXIS = 8  # With fewer, some line would part any two sets.
_MOST_POINTS, _PROBES = 500, 80


def valley(one: Array, other: Array, depth: float) -> float:
    """By how many standard errors the density dips between them, where it falls below `depth`
    times the lower peak. The line is Fisher's discriminant."""
    if (fewer := min(len(one), len(other))) < 2:
        return 0.0
    both = principal_components(np.r_[one, other], max(2, fewer // _POINTS_AN_AXIS))
    sides = both[: len(one)], both[len(one) :]
    centres = [side.mean(axis=0) for side in sides]
    spread = sum((s - c).T @ (s - c) / len(s) for s, c in zip(sides, centres, strict=True))
    spread = spread + np.eye(both.shape[1]) * (0.02 * np.trace(spread) / both.shape[1] + 1e-30)
    along = both @ np.linalg.solve(spread, centres[1] - centres[0])
    a, b = along[: len(one)], along[len(one) :]
    low, high = np.sort([np.median(a), np.median(b)])
    deviation = (a.std() + b.std() + 2 * min(a.std(), b.std())) / 4
    surest = 0.0
    for width in np.unique(np.maximum(_WIDTHS * deviation, (high - low) / 16 + 1e-100)):
        places = np.linspace(low - width, high + width, 24)
        counts = np.exp(-(((along[:, None] - places) / width) ** 2) / 2).sum(axis=0)
        peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
        # The root of such a count has the deviation 2^(-5/4), and two of them are compared.
        dips = (np.sqrt(peaks) - np.sqrt(counts)) * 2**0.75
        surest = max(surest, dips[counts < depth * peaks].max(initial=0))
    return surest


def hollowness(points: Array) -> float:
    """How far the midpoints of pairs lie from the points, over how far those lie from each other.

    It is below 1 for a blob, and well above for an arc, whose shadow on a line misleads.
    """
    if len(points) < 8:
        return 0.0
    random = np.random.default_rng(0)
    points = points[random.permutation(len(points))[:_MOST_POINTS]]
    midpoints = points[random.integers(len(points), size=(2, _PROBES))].mean(axis=0)
    between = np.partition(cdist(midpoints, points), 2)[:, 2]
    among = np.partition(cdist(points[:_PROBES], points), 3)[:, 3]
    return float(between.mean() / (among.mean() + 1e-300))
