"""Pixel values as features in which distance means difference, whatever the dtype and units."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import inlined, kernel
from popout.engine.threads import in_parallel

_BATCH = 16_384
_STAIRS = 8192  # The steps between black and white to which `steady_features` rounds.
# sRGB's gamma and Lab's cube root as tables: the powers would take most of a large image's time.
_KNOTS = 4096
_UNIT = np.arange(_KNOTS + 2) / _KNOTS
_CURVES = np.array(
    [
        np.where(_UNIT > 0.04045, ((_UNIT + 0.055) / 1.055) ** 2.4, _UNIT / 12.92),
        np.where(_UNIT > 0.008856, np.cbrt(_UNIT), 7.787 * _UNIT + 16 / 116),
    ]
)


def extremes(pixels: Array, mask: Array | None) -> Array:
    """Rows of channels: the least and the largest value, then those that three pixels in a line
    reach. Masked pixels have no say."""
    found = []
    for plane in np.moveaxis(pixels, -1, 0):
        values = plane if mask is None else plane[mask]
        low, high = (values.min(), values.max()) if values.size else (np.inf, -np.inf)
        found.append([low, high, _held(plane, mask, np.maximum), _held(plane, mask, np.minimum)])
    return np.array(found, float).T


def _held(plane: Array, mask: Array | None, weaker: np.ufunc) -> float:
    """The furthest value that three pixels in a line reach: the highest, if `weaker` is minimum."""
    stronger, best = (np.max, -np.inf) if weaker is np.minimum else (np.min, np.inf)
    plane = np.ascontiguousarray(plane)
    for axis in range(plane.ndim):
        lines = np.moveaxis(plane, axis, 0)
        held = weaker(weaker(lines[:-2], lines[2:]), lines[1:-1])
        if mask is not None:
            kept = np.moveaxis(mask, axis, 0)
            held = held[kept[:-2] & kept[2:] & kept[1:-1]]
        best = stronger([best, stronger(held)]) if held.size else best
    return float(best)


def within(pixels: Array, mask: Array | None, bounds: Array) -> Array:
    """The least and the largest value of each channel between its two `bounds`."""
    rows = pixels.reshape(-1, pixels.shape[-1]) if mask is None else pixels[mask]
    kept = [
        each[(each >= low) & (each <= high)]
        for each, low, high in zip(rows.T, *bounds, strict=True)
    ]
    return np.transpose([(v.min(), v.max()) if v.size else (np.inf, -np.inf) for v in kept])


def levels(
    parts: Sequence[Array], look_within: Callable[[Array], Sequence[Array]], is_colour: bool
) -> tuple[Array, Array]:
    """Each channel's black and white level, from the `extremes` of the image's parts.

    They are the least and the largest value, except for lone pixels that lie further out than
    all the others span. Only then is `look_within(bounds)` asked, for each part's `within`.
    """
    (lowest, _, low, _), (_, highest, _, high) = np.min(parts, axis=0), np.max(parts, axis=0)
    if is_colour:
        low[:3], high[:3] = low[:3].min(), high[:3].max()
    spans = np.where(high > low, high - low, np.inf)
    bounds = np.where(high > low, [low, high], 0) + np.array([-spans, spans])
    if (lowest < bounds[0]).any() or (highest > bounds[1]).any():
        inner = look_within(bounds)
        lowest, highest = np.min(inner, axis=0)[0], np.max(inner, axis=0)[1]
    lowest, highest = lowest.astype(float), highest.astype(float)
    if is_colour:
        lowest[:], highest[:3] = min(lowest[:3].min(), 0), highest[:3].max()
        lowest[3:] = 0
    return lowest, np.where(highest > lowest, highest, lowest + 1)


def mended(pixels: Array, black: Array, white: Array) -> Array:
    """With the values that `levels` left out replaced by the median of the pixels around them."""
    if pixels.min() >= black.max() and pixels.max() <= white.min():
        return pixels
    places = np.argwhere((pixels < black) | (pixels > white))
    steps = np.array(list(itertools.product(*[(-1, 0, 1)] * (pixels.ndim - 1), [0])))
    around = np.clip(places[:, None] + steps, 0, np.array(pixels.shape) - 1)
    result = pixels.copy()
    result[tuple(places.T)] = np.sort(pixels[tuple(around.T)], axis=0)[len(steps) // 2]
    return result


def to_unit(values: Array, black: Array, white: Array) -> Array:
    return np.asarray(np.clip((values - black) / (white - black), 0, 1), np.float32)


def features(values: Array, black: Array, white: Array, is_colour: bool) -> Array:
    """CIE Lab for colour, with opacity as a fourth axis; any other channel from 0 to 100.

    Channels are on the last axis.
    """
    rows = values.reshape(-1, values.shape[-1])
    result = np.empty(rows.shape, np.float32)

    def convert(first: int) -> None:
        part, gains = result[first : first + _BATCH], 1 / (white - black)
        _convert(
            np.ascontiguousarray(rows[first : first + _BATCH], float),
            black,
            gains,
            is_colour,
            _CURVES,
            part,
        )

    in_parallel(convert, [(first,) for first in range(0, len(rows), _BATCH)])
    return result.reshape(values.shape)


def steady_features(values: Array, black: Array, white: Array, is_colour: bool) -> Array:
    """`features` that are the same to the last bit for 8-bit data in any dtype and units.

    Merging into cells would magnify float32's rounding. No k / 255, or k / n for a smaller n, lies
    near a step of this staircase.
    """
    steps = values.astype(float, order="C")
    _to_stairs(steps.reshape(-1, len(white)), black, _STAIRS / (white - black))
    return features(steps, 0 * black, np.full(len(white), float(_STAIRS)), is_colour)


@kernel
def _to_stairs(rows: Array, black: Array, gains: Array) -> None:
    for i in range(len(rows)):
        for channel in range(len(gains)):
            rows[i, channel] = np.floor(
                (rows[i, channel] - black[channel]) * gains[channel] + 0.002
            )


def noise_of(colours: Array) -> float:
    """The deviation of white noise, from the median step between neighbours."""
    stride, found = 1 + colours[..., 0].size // 15_000, []
    for axis in (axis for axis, n in enumerate(colours.shape[:-1]) if n > 1):
        lines = np.moveaxis(colours, axis, 0)
        # From both ends, so that a flip changes nothing.
        some = np.arange(0, len(lines) // 2, 2 * stride)
        some = np.r_[some, len(lines) - 2 - some]
        steps = np.abs(lines[some + 1] - lines[some]).reshape(-1, colours.shape[-1])
        # The median step between two unit Gaussians is 0.954.
        found.append(float(np.linalg.norm(np.median(steps, axis=0))) / 0.954)
    return float(np.median(found)) if found else 0.0


@inlined
def _on_curve(curves: Array, which: int, unit: float) -> float:
    place = unit * _KNOTS
    knot = np.uint32(place)
    return curves[which, knot] + (place - knot) * (curves[which, knot + 1] - curves[which, knot])


@kernel
def _convert(
    rows: Array, black: Array, gains: Array, is_colour: bool, curves: Array, out: Array
) -> None:
    for i in range(len(rows)):
        for channel in range(rows.shape[1]):
            out[i, channel] = 100 * min(
                max((rows[i, channel] - black[channel]) * gains[channel], 0), 1
            )
    for i in range(len(rows) if is_colour else 0):
        r = _on_curve(curves, 0, out[i, 0] * 0.01)
        g = _on_curve(curves, 0, out[i, 1] * 0.01)
        b = _on_curve(curves, 0, out[i, 2] * 0.01)
        # Linear sRGB to CIE XYZ, each over the D65 white point.
        x = _on_curve(curves, 1, 0.433953 * r + 0.376219 * g + 0.189828 * b)
        y = _on_curve(curves, 1, 0.212671 * r + 0.715160 * g + 0.072169 * b)
        z = _on_curve(curves, 1, 0.017758 * r + 0.109477 * g + 0.872765 * b)
        # Times opacity, so that colours hidden under transparency have no say.
        opacity = out[i, 3] * 0.01 if rows.shape[1] == 4 else 1.0
        out[i, 0] = (116 * y - 16) * opacity
        out[i, 1], out[i, 2] = 500 * (x - y) * opacity, 200 * (y - z) * opacity
