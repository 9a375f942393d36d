"""What a pixel's surroundings look like, at several scales: colour, edges, ridges and texture."""

import functools
import itertools
import math

import numpy as np

from popout.engine.arrays import Array
from popout.engine.threads import in_parallel
from popout.scenes.blur import blurred
from popout.scenes.tiling import widened, within

SCALES = {2: (0.8, 1.6, 3.2, 6.4, 12.8), 3: (0.8, 1.6, 3.2, 6.4)}  # In the finest pixels.
_TEXTURE_SCALES, _POOLING = 2, 3.0
_TRUNCATE = 2.5


def reach_of(steps: Array) -> list[int]:
    """How many pixels along each axis have a say in one pixel's responses."""
    return _reach(SCALES[len(steps)][-1], steps)


def _reach(width: float, steps: Array) -> list[int]:
    """Of a blur, and of two slopes after it."""
    return [math.ceil((_TRUNCATE * width + 2) / step) + 2 for step in steps]


def for_each_response(levels: Array, shapes: Array, ndim: int, is_colour: bool) -> Array:
    """From a number for each channel's blurred `levels`, and one for its edges and ridges."""
    shapes = shapes.mean(keepdims=True) if is_colour else shapes
    counts = [1 + ndim + (k < _TEXTURE_SCALES) for k in range(len(SCALES[ndim]))]
    return np.concatenate([part for count in counts for part in (levels, shapes.repeat(count))])


@functools.cache
def kinds_of_responses(ndim: int, channels: int, is_colour: bool) -> tuple[Array, Array]:
    """Each one's scale over the finest, and whether it is a channel at one of the two finest."""
    numbers = for_each_response(np.arange(channels) + 1, np.zeros(channels), ndim, is_colour)
    places = np.cumsum(numbers == 1) - 1
    return np.take(SCALES[ndim], places) / SCALES[ndim][0], (numbers > 0) & (places < 2)


def responses(values: Array, steps: Array, is_colour: bool, inner: tuple[slice, ...]) -> Array:
    """(responses, *inner), from channels on a last axis. `steps` is a pixel's size in the units of
    the scales. For colour, only the channels' mean has its shapes described."""
    planes = np.ascontiguousarray(np.moveaxis(values, -1, 0), np.float32)
    widths = kinds_of_responses(len(steps), len(planes), is_colour)[0]
    result = np.empty((len(widths), *planes[0][inner].shape), np.float32)
    firsts = np.unique(widths, return_index=True)[1]

    def at_scale(place: int, scale: float) -> None:
        # Each step works on only as much of the margin as the later ones need.
        pooling = _POOLING * scale * (place < _TEXTURE_SCALES)
        read = widened(inner, _reach(scale + pooling, steps), planes.shape[1:])[0]
        kept, core = widened(inner, _reach(pooling, steps), planes.shape[1:])
        smooth = [blurred(p[read], scale / steps, _TRUNCATE)[within(kept, read)] for p in planes]
        found = [plane[core] for plane in smooth]
        for plane in [sum(smooth[1:], smooth[0]) / len(smooth)] if is_colour else smooth:
            slopes = [_slope(plane, axis, step) for axis, step in enumerate(steps)]
            edges = np.sqrt(sum((slope**2 for slope in slopes[1:]), slopes[0] ** 2))
            found += [edges[core], *_curvatures(slopes, steps, core)]
            if pooling:
                found.append(blurred(edges, pooling / steps, _TRUNCATE)[core])
        for row, plane in enumerate(found, firsts[place]):
            result[row] = plane

    in_parallel(at_scale, list(enumerate(SCALES[len(steps)])))
    return result


def _slope(plane: Array, axis: int, step: float) -> Array:
    """Over about the same distance at any pixel size. The rim repeats the nearest slope."""
    stride = max(round(1 / step), 1)
    if plane.shape[axis] <= 2 * stride:
        return np.zeros_like(plane)
    # One pass over the flat array, which wraps round only in the rim.
    values, offset = plane.ravel(), stride * math.prod(plane.shape[axis + 1 :])
    slopes = np.zeros_like(values)
    np.subtract(values[2 * offset :], values[: -2 * offset], out=slopes[offset:-offset])
    slopes *= 1 / (2 * stride * float(step))
    lines = slopes.reshape(-1, plane.shape[axis], offset // stride)
    lines[:, :stride], lines[:, -stride:] = lines[:, stride, None], lines[:, -stride - 1, None]
    return slopes.reshape(plane.shape)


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
