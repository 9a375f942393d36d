"""A Gaussian blur in single precision. It is several times as fast as SciPy's, which it follows."""

import functools
import math

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import kernel

_SPAN = 2 * math.sqrt(math.pi)  # The pixels that a width of 1 averages along an axis.


def blurred(values: Array, widths: Array, truncate: float = 3) -> Array:
    """`widths` are the deviations along the first axes, in pixels. Edges are mirrored."""
    values = np.ascontiguousarray(values, np.float32)
    for axis, width in enumerate(widths):
        if not (radius := int(truncate * width + 0.5)):
            continue
        taps, sources = _taps(float(width), radius), _mirrored(values.shape[axis], radius)
        lines = values.reshape(math.prod(values.shape[:axis]), values.shape[axis], -1)
        if lines.shape[2] == 1:
            values = _along_rows(lines.reshape(len(lines), -1), taps, sources).reshape(values.shape)
        else:
            values = _across_rows(lines, taps, sources).reshape(values.shape)
    return values


def noise_left(widths: Array) -> float:
    """The share of white noise's deviation that a blur of these widths leaves."""
    return float(np.maximum(_SPAN * widths, 1).prod() ** -0.5)


def width_leaving(share: float, axes: int) -> float:
    """The inverse of `noise_left`, for one width along all axes."""
    return float((share + 1e-9) ** (-2 / axes) / _SPAN)


@functools.lru_cache(maxsize=256)
def _taps(width: float, radius: int) -> Array:
    """From the middle outwards."""
    taps = np.exp(-((np.arange(radius + 1) / width) ** 2) / 2)
    return (taps / (2 * taps.sum() - 1)).astype(np.float32)


@functools.lru_cache(maxsize=256)
def _mirrored(length: int, radius: int) -> Array:
    return np.pad(np.arange(length), radius, "symmetric")


@kernel
def _add(out: Array, one: Array, other: Array, weight: float) -> None:
    for i in range(len(out)):
        out[i] += weight * (one[i] + other[i])


@kernel
def _across_rows(planes: Array, taps: Array, sources: Array) -> Array:
    result, radius = np.zeros_like(planes), len(taps) - 1
    for p in range(len(planes)):
        for i in range(planes.shape[1]):
            for k in range(radius + 1):
                one, other = planes[p, sources[radius + i - k]], planes[p, sources[radius + i + k]]
                _add(result[p, i], one, other, taps[k] * np.float32(1 if k else 0.5))
    return result


@kernel
def _along_rows(rows: Array, taps: Array, sources: Array) -> Array:
    result, radius = np.zeros_like(rows), len(taps) - 1
    padded = np.empty(len(sources), np.float32)
    for i in range(len(rows)):
        for j in range(len(sources)):
            padded[j] = rows[i, sources[j]]
        for k in range(radius + 1):
            weight = taps[k] * np.float32(1 if k else 0.5)
            _add(result[i], padded[radius - k :], padded[radius + k :], weight)
    return result
