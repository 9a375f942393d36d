"""What a pixel's surroundings look like, at several scales: colour, edges, ridges and texture."""

import itertools
import math

import numpy as np

from popout.engine.arrays import Array
from popout.engine.threads import in_parallel
from popout.scenes.blur import blurred

SCALES = {2: (0.8, 1.6, 3.2, 6.4, 12.8), 3: (0.8, 1.6, 3.2, 6.4)}  # In the finest pixels.
_TEXTURE_SCALES, _POOLING = 2, 3.0
_TRUNCATE = 2.5


def reach_of(steps: Array) -> list[int]:
    """How many pixels along each axis have a say in one pixel's responses."""
    return [math.ceil((_TRUNCATE * SCALES[len(steps)][-1] + 2) / step) + 2 for step in steps]


def for_each_response(levels: Array, shapes: Array, ndim: int, is_colour: bool) -> Array:
    """From a number for each channel's blurred `levels`, and one for its edges and ridges."""
    shapes = shapes.mean(keepdims=True) if is_colour else shapes
    counts = [1 + ndim + (k < _TEXTURE_SCALES) for k in range(len(SCALES[ndim]))]
    return np.concatenate([np.r_[levels, np.repeat(shapes, count)] for count in counts])


def kinds_of_responses(ndim: int, channels: int, is_colour: bool) -> tuple[Array, Array]:
    """Each one's scale over the finest, and whether it is a channel at one of the two finest."""
    numbers = for_each_response(np.arange(channels) + 1, np.zeros(channels), ndim, is_colour)
    places = np.cumsum(numbers == 1) - 1
    return np.take(SCALES[ndim], places) / SCALES[ndim][0], (numbers > 0) & (places < 2)


def responses(values: Array, steps: Array, is_colour: bool, inner: tuple[slice, ...]) -> Array:
    """(responses, *inner), from channels on a last axis. `steps` is a pixel's size in the units of
    the scales. For colour, only the channels' mean has its shapes described."""
    planes = np.ascontiguousarray(np.moveaxis(values, -1, 0), np.float32)

    def at_scale(place: int, scale: float) -> list[Array]:
        smooth = [blurred(plane, scale / steps, _TRUNCATE) for plane in planes]
        found = [plane[inner] for plane in smooth]
        for plane in [sum(smooth[1:], smooth[0]) / len(smooth)] if is_colour else smooth:
            slopes = [_slope(plane, axis, step) for axis, step in enumerate(steps)]
            edges = np.sqrt(sum(slope**2 for slope in slopes))
            found += [edges[inner], *_curvatures(slopes, steps, inner)]
            if place < _TEXTURE_SCALES:
                found.append(blurred(edges, _POOLING * scale / steps, _TRUNCATE)[inner])
        return found

    parts = in_parallel(at_scale, list(enumerate(SCALES[len(steps)])))
    return np.stack([plane for part in parts for plane in part])


def _slope(plane: Array, axis: int, step: float) -> Array:
    """Over about the same distance at any pixel size."""
    lines, stride = np.moveaxis(plane, axis, 0), max(round(1 / step), 1)
    slopes = np.zeros_like(lines)
    if len(lines) > 2 * stride:
        np.subtract(lines[2 * stride :], lines[: -2 * stride], out=slopes[stride:-stride])
        slopes[:stride], slopes[-stride:] = slopes[stride], slopes[-stride - 1]
        slopes *= 1 / (2 * stride * float(step))
    return np.moveaxis(slopes, 0, axis)


def _curvatures(slopes: list[Array], steps: Array, inner: tuple[slice, ...]) -> list[Array]:
    """The Hessian's eigenvalues in closed form; LAPACK's are a hundred times slower."""
    pairs = itertools.combinations_with_replacement(range(len(slopes)), 2)
    entries = [_slope(slopes[a], b, steps[b])[inner] for a, b in pairs]
    if len(slopes) == 2:
        yy, yx, xx = entries
        mean, spread = (yy + xx) / 2, np.sqrt((yy - xx) ** 2 / 4 + yx**2)
        return [mean + spread, mean - spread]
    zz, zy, zx, yy, yx, xx = entries
    mean = (zz + yy + xx) / 3
    zz, yy, xx = zz - mean, yy - mean, xx - mean
    spread = np.sqrt((zz**2 + yy**2 + xx**2 + 2 * (zy**2 + zx**2 + yx**2)) / 6)
    volume = zz * (yy * xx - yx**2) - zy * (zy * xx - yx * zx) + zx * (zy * yx - yy * zx)
    angle = np.arccos(np.clip(volume / (2 * spread**3 + 1e-30), -1, 1)) / 3
    return [mean + 2 * spread * np.cos(angle + 2 * math.pi * k / 3) for k in range(3)]
