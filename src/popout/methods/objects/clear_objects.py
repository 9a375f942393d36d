"""The clear objects among some heights: level sets that are round and steep, none within another.

Pixels join from the highest down, so that every level set is met once (a max-tree). A set replaces
those inside it if it scores more than they do together.
"""

from typing import NamedTuple

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.methods.objects.roundness import BALL, ELLIPSOID

_STOUT = 2.5  # Length over width.
_RADII = (1.2, 12.0, 18.0)  # In pixels: the least, the most, and the most for a rod.
_MARKED_RADII = (1.2, 7.0, 7.0)  # Lower, so that marked spots are not lost in what holds them.
# A set's sums: pixels, faces on its border, fall across those, marks, coordinates, their products.
_COUNT, _FACES, _FALL, _MARKS, _FIRST, _SECOND, _SUMS = 0, 1, 2, 3, 4, 7, 13


class ClearObjects(NamedTuple):
    radius: Array  # In the units of the spacing.
    steepness: Array  # The mean fall across a face of the border.
    roundness: Array  # 1 for any ellipse.
    evenness: Array  # 1 if it is not elongated.
    level: Array
    marks: Array


def clear_objects(
    heights: Array, spacing: Array, marks: Array, least_marks: float = 0.0
) -> ClearObjects:
    """`marks` is summed over each object, and those with less than `least_marks` do not count."""
    values, missing = heights.ravel().astype(np.float32), 3 - heights.ndim
    depths = ((values.max() - values) * (65535 / (np.ptp(values) or 1))).astype(np.uint16)
    order = np.argsort(depths, kind="stable")
    order = order[: np.searchsorted(depths[order], depths[order[len(order) * 17 // 20]])]
    counts = BALL[heights.ndim] * np.power(
        _MARKED_RADII if least_marks > 0 else _RADII, heights.ndim
    )
    shape, steps = (np.r_[[1] * missing, each] for each in (heights.shape, spacing))
    found = _level_sets(
        values,
        marks.ravel().astype(np.float32),
        order,
        shape.astype(np.int64),
        steps.astype(float) ** 2,
        counts,
        least_marks,
        heights.ndim,
        ELLIPSOID[heights.ndim],
    )
    found[:, 0] = (found[:, 0] * np.prod(spacing) / BALL[heights.ndim]) ** (1 / heights.ndim)
    # A rod's radius goes by its width more than by its length.
    aspects = (1 + np.sqrt(np.maximum(1 - found[:, 3] ** 2, 0))) / found[:, 3]
    found[:, 0] *= np.sqrt(np.minimum(_STOUT / aspects, 1))
    return ClearObjects(*found.T)


@kernel
def _shape_of(sums: Array, squares: Array, ndim: int, ellipsoid: float) -> tuple[float, float]:
    n = sums[_COUNT]
    z, y, x = sums[_FIRST] / n, sums[_FIRST + 1] / n, sums[_FIRST + 2] / n
    zz, yy = sums[_SECOND] / n - z * z + 1 / 12, sums[_SECOND + 1] / n - y * y + 1 / 12
    xx, zy = sums[_SECOND + 2] / n - x * x + 1 / 12, sums[_SECOND + 3] / n - z * y
    zx, yx = sums[_SECOND + 4] / n - z * x, sums[_SECOND + 5] / n - y * x
    volume, spread = yy * xx - yx * yx, yy * squares[1] + xx * squares[2]
    if ndim == 3:
        volume = zz * volume - zy * (zy * xx - yx * zx) + zx * (zy * yx - yy * zx)
        spread += zz * squares[0]
    scaled = volume * squares[0] * squares[1] * squares[2]
    side = np.sqrt(scaled) if ndim == 2 else np.cbrt(scaled)
    return min(n / ellipsoid / np.sqrt(volume), 1.0), side * ndim / spread


@kernel
def _level_sets(
    values: Array,
    marks: Array,
    order: Array,
    shape: Array,
    squares: Array,
    counts: Array,
    least_marks: float,
    ndim: int,
    ellipsoid: float,
) -> Array:
    """A set is known by one of its peaks. `after` chains the peaks that hold its best objects."""
    most, strides = len(values) // 2 + 1, (shape[1] * shape[2], shape[2], np.int64(1))
    peak_of, hosts = np.full(len(values), -1, np.int32), np.empty(most, np.int32)
    sums, found, best = np.empty((most, _SUMS)), np.empty((most, 6)), np.empty(most)
    after, last, peaks = np.empty(most, np.int32), np.empty(most, np.int32), 0
    for pixel in order:
        place = (pixel // strides[0], pixel // strides[1] % shape[1], pixel % shape[2])
        own, faces, fall = -1, 0, 0.0
        for side in range(6):
            axis, step = side // 2, 2 * (side % 2) - 1
            if not 0 <= place[axis] + step < shape[axis]:
                faces += shape[axis] > 1
                continue
            fall += values[pixel] - values[pixel + step * strides[axis]]
            other = peak_of[pixel + step * strides[axis]]
            faces += 1 if other < 0 else -1
            while other >= 0 and hosts[other] != other:
                hosts[other] = hosts[hosts[other]]
                other = hosts[other]
            if own < 0:
                own = other
            elif other >= 0 and other != own:
                for k in range(_SUMS):
                    sums[own, k] += sums[other, k]
                best[own] += best[other]
                hosts[other], after[last[own]], last[own] = own, other, last[other]
        if own < 0:
            own, peaks = peaks, peaks + 1
            hosts[own], last[own], after[own], best[own] = own, own, -1, 0
            sums[own], found[own, 0] = 0, 0
        peak_of[pixel], row = own, sums[own]
        z, y, x = float(place[0]), float(place[1]), float(place[2])
        row[_COUNT] += 1
        row[_FACES] += faces
        row[_FALL] += fall
        row[_MARKS] += marks[pixel]
        for k, value in enumerate((z, y, x, z * z, y * y, x * x, z * y, z * x, y * x)):
            row[_FIRST + k] += value
        if counts[0] < row[_COUNT] < counts[2] and row[_MARKS] >= least_marks:
            steepness = row[_FALL] / row[_FACES]
            roundness, evenness = _shape_of(row, squares, ndim, ellipsoid)
            girth = np.sqrt(row[_COUNT]) if ndim == 2 else np.cbrt(row[_COUNT]) ** 2
            score = steepness**2 * girth * roundness**8 * evenness
            if score > best[own] and (row[_COUNT] < counts[1] or evenness < 0.5):
                best[own], after[own], last[own] = score, -1, own
                found[own, :4] = row[_COUNT], steepness, roundness, evenness
                found[own, 4], found[own, 5] = values[pixel], row[_MARKS]
    is_chosen = np.zeros(peaks, np.bool_)
    for peak in range(peaks):
        held = peak if hosts[peak] == peak else -1
        while held >= 0:
            is_chosen[held], held = found[held, 0] > 0, after[held]
    return found[:peaks][is_chosen]
