"""How well regions fill the ellipses that have their moments."""

import math

import numpy as np

from popout.engine.arrays import Array
from popout.scenes.patch import Patch

BALL = {2: math.pi, 3: 4 * math.pi / 3}  # The size of one with radius 1.
ELLIPSOID = {n: BALL[n] * (n + 2) ** (n / 2) for n in BALL}  # Of one with covariance 1.


def typical_size(patch: Patch) -> float:
    """That of a typical object, in the patch's pixels."""
    return BALL[len(patch.shape)] / float(patch.steps.prod())


def moments(labels: Array, least: int = 0) -> Array:
    """For each label, the sums of the products of (1, *coordinates). They add as regions merge."""
    places = np.nonzero(labels)
    own, terms = labels[places], (np.ones(len(places[0])), *places)
    count = max(labels.max() + 1, least)
    return np.array([[np.bincount(own, a * b, count) for a in terms] for b in terms]).T


def roundness(sums: Array) -> Array:
    """1 for any ellipse, and less for any other shape."""
    ndim, counts = sums.shape[-1] - 1, np.maximum(sums[:, 0, 0], 1)
    volumes = np.linalg.det(sums / counts[:, None, None] + np.diag([0, *[1 / 12] * ndim]))
    return np.minimum(counts / ELLIPSOID[ndim] / np.sqrt(np.abs(volumes) + 1e-30), 1)


def roundness_of(region: Array) -> float:
    return float(roundness(moments(region * 1))[1])


def aspects(sums: Array, steps: Array) -> Array:
    """Each region's length over its width, for pixels of the size `steps`."""
    means = sums / np.maximum(sums[:, :1, :1], 1)
    spreads = means[:, 1:, 1:] - means[:, 1:, :1] * means[:, :1, 1:] + np.eye(len(steps)) / 12
    variances = np.linalg.eigvalsh(spreads * np.outer(steps, steps))
    return np.sqrt(variances[:, -1] / variances[:, -2])
