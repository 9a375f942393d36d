"""Pixel values as features in which distance means difference, whatever the dtype and units."""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.threads import in_parallel

# Linear sRGB to CIE XYZ, each row divided by the D65 white point.
_TO_XYZ = np.array(
    [
        [0.433953, 0.376219, 0.189828],
        [0.212671, 0.715160, 0.072169],
        [0.017758, 0.109477, 0.872765],
    ],
    np.float32,
)
_BATCH = 16_384


def levels(values: Array, is_colour: bool) -> tuple[Array, Array]:
    """Each channel's black and white level, from values shaped (pixels, channels)."""
    lowest = np.array([channel.min() for channel in values.T], float)
    highest = np.array([channel.max() for channel in values.T], float)
    if is_colour:
        lowest[:], highest[:3] = min(lowest[:3].min(), 0), highest[:3].max()
        lowest[3:] = 0
    return lowest, np.where(highest > lowest, highest, lowest + 1)


def to_unit(values: Array, black: Array, white: Array) -> Array:
    return np.asarray(np.clip((values - black) / (white - black), 0, 1), np.float32)


def features(values: Array, black: Array, white: Array, is_colour: bool) -> Array:
    """CIE Lab for colour, with opacity as a fourth axis; any other channel from 0 to 100."""
    result = np.empty(values.shape, np.float32)

    def convert(first: int) -> None:
        rows = slice(first, first + _BATCH)
        unit = to_unit(values[rows].T.copy(), black[:, None], white[:, None])
        if is_colour:
            # Times opacity, so that colours hidden under transparency have no say.
            unit[:3] = _lab(unit[:3]) / 100 * (unit[3] if len(unit) == 4 else 1)
        result[rows] = 100 * unit.T

    in_parallel(convert, [(first,) for first in range(0, len(values), _BATCH)])
    return result


def _lab(rgb: Array) -> Array:
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = np.einsum("ij,jn->in", _TO_XYZ, linear)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])
