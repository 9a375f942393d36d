"""Ruled lines, and their removal from a picture. It is local, so the lines may converge a little,
and a tile with a margin gives what the whole picture does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from skimage.morphology import convex_hull_image

from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.scenes.image import connected_parts

# Stops along a line, in widths. They are uneven, so few fall on crossings. The near ones give its
# profile, and the far ones tell it from a thin thing.
_NEAR, _FAR = np.linspace(0.9, 2.6, 10) ** 2, np.linspace(2.75, 3.6, 5) ** 2
_ASKEW = 0.04  # In radians.
_SEEN = 0.36  # The share of the stops at which a line shows. Things may hide it at the others.
_UNEVEN = 1.25  # A line's greatest height, over its usual one.
_RIM = 0.3  # The least height of a thin thing, over that of a line beside it.
_LONE = 0.12  # With less of a square of that width, what is left is no thing.
_BLUR = 0.7  # In pixels. More would turn fine squares into dots.
_RULED = 0.2  # The share of the slopes that lies along two square directions.
_FINE = 0.5  # The weight of the same share among the bends.
_WIDTHS = (5, 7, 9, 11, 14, 17)  # In pixels.
_GAIN = 1.07  # In the height of the boldest lines, if a greater width is to count.
_NOISE, _FAINT = 2.5, 0.1  # A line's least height: in grains, and over that of the boldest.
_MEDIAN_BEND = 6 * 0.6745  # Of white noise with deviation 1.
_TRIED, _LEAST_SQUARE = 20_000, 4  # Pixels.
_SQUARES, _SPREAD = 6, 0.25  # The fewest, and their least share of the picture.


@dataclass(frozen=True)
class Ruling:
    """Lengths are in the units of the spacing, and heights run from 0 to 1."""

    way: complex  # As x + iy, of the set of lines that is nearer level. The other is square to it.
    sign: int  # 1 for bright lines.
    width: float  # No line is as wide, blur included.
    least: float  # The height of the faintest.
    grain: float  # The deviation of the noise.

    def reach(self, spacing: Array) -> list[int]:
        """In pixels: how far off a height can matter."""
        return [int((_FAR[-1] + 8) * self.width / step) + 4 for step in spacing]

    def added(self, heights: Array, spacing: Array) -> Array:
        """What is thin across a line, but no more than is thin all along it. So things keep their
        pixels, unless they are as thin and run the same way."""
        heights, sides = self.sign * heights, self._sides(spacing)
        thin, across = self._thin(heights, sides), self._thin_across(heights, sides)
        most = _UNEVEN * self._usual(across, ndimage.maximum_filter(thin, 3) > self.least, spacing)
        by_crossing = ndimage.maximum_filter(most > self.least, sides, axes=(1, 2)).all(axis=0)
        lines = np.minimum(across, most).max(axis=0)
        lines[by_crossing] = np.minimum(thin, most.sum(axis=0))[by_crossing]
        # A rim that grazes a line stays closed.
        rims = self._thin(heights - lines, sides)
        is_bold = rims > np.maximum(_RIM * ndimage.maximum_filter(lines, sides), 2 * self.least)
        is_bold &= ndimage.uniform_filter(is_bold * 1.0, sides) > _LONE
        spans = [3 * n for n in sides]
        bridges = ndimage.grey_closing(rims * is_bold, spans, mode="constant") - rims
        return lines - np.clip(bridges, 0, lines)

    def tracks(self, heights: Array, wanted: Array, spacing: Array) -> Array:
        """For each set, its lines' height at the `wanted` pixels, even if things hide them."""
        across = self._thin_across(self.sign * heights, self._sides(spacing))
        return self._usual(across, wanted, spacing)

    def _sides(self, spacing: Array) -> list[int]:
        return [2 * round(self.width / step / 2 - 0.5) + 1 for step in spacing]

    def _thin(self, heights: Array, sides: Sequence[int]) -> Array:
        # Past the frame lies nothing, so a line along it is thin too.
        wide = ndimage.grey_opening(heights, sides, mode="constant", cval=-2)
        return np.maximum(heights - wide - self.grain, 0)

    def _thin_across(self, heights: Array, sides: Sequence[int]) -> Array:
        windows = [(sides[0], 1), (1, sides[1])]
        return np.array([self._thin(heights, each) for each in windows])

    def _usual(self, across: Array, wanted: Array, spacing: Array) -> Array:
        """For each set, the height of the line through each `wanted` pixel."""
        places, usual = np.argwhere(wanted), np.zeros_like(across)
        for axis, way in enumerate((self.way, 1j * self.way)):
            stride = self.width * np.array([way.imag, way.real]) / spacing
            slack = 2 * round(_ASKEW * _FAR[-1] * self.width / spacing[axis]) + 1
            near = _seen(across[axis], places, np.outer(_NEAR, stride), -1)
            aside = ndimage.maximum_filter1d(across[axis], slack, axis)
            far = _seen(aside, places, np.outer(_FAR, stride), 1)
            usual[axis][wanted] = np.minimum(near, far).clip(0)
        return usual * (ndimage.maximum_filter(usual, 3, axes=(1, 2)) > self.least)


def _seen(heights: Array, places: Array, moves: Array, beyond: float) -> Array:
    """What is reached at enough of the stops, both ways. Those past the frame have the height
    `beyond`, or no say if that is negative."""
    found = _at_stops(heights, np.ascontiguousarray(places), np.r_[moves, -moves], beyond)
    found.sort()
    ranks = np.maximum(_SEEN * (found >= 0).sum(axis=1), 1).round().astype(int)
    return found[np.arange(len(places)), -ranks]


@kernel
def _at_stops(heights: Array, places: Array, moves: Array, beyond: float) -> Array:
    """(places, moves), by linear interpolation. SciPy's takes most of the time on a grid."""
    found = np.empty((len(places), len(moves)), heights.dtype)
    bottom, right = heights.shape[0] - 1, heights.shape[1] - 1
    for i in range(len(places)):
        for k in range(len(moves)):
            y, x = places[i, 0] + moves[k, 0], places[i, 1] + moves[k, 1]
            if y < 0 or x < 0 or y > bottom or x > right:
                found[i, k] = beyond
                continue
            row, column = int(y), int(x)
            below, beside, part = min(row + 1, bottom), min(column + 1, right), x - column
            upper = (1 - part) * heights[row, column] + part * heights[row, beside]
            lower = (1 - part) * heights[below, column] + part * heights[below, beside]
            found[i, k] = upper + (y - row) * (lower - upper)
    return found


def ruling_of(heights: Array, kept: Array, spacing: Array) -> tuple[Ruling, Array, Array] | None:
    """If lines enclose squares over much of what is `kept`; with what they add, and what they
    enclose."""
    share, way = max(
        square_way(heights, kept, spacing),
        _bends_way(heights, kept, spacing),
        key=lambda own: own[0],
    )
    if share < _RULED or min(heights.shape) < _WIDTHS[-1]:
        return None

    some = kept & (np.random.default_rng(0).random(kept.shape) < _TRIED / kept.sum())

    def boldest(ruling: Ruling) -> float:
        return float(np.quantile(ruling.tracks(heights, some, spacing)[:, some], 0.99))

    widths, grain = np.multiply(_WIDTHS, spacing.max()).tolist(), _grain(heights, kept)
    both = (Ruling(way, sign, widths[0], _NOISE * grain + 1e-3, grain) for sign in (1, -1))
    best, top = max(((each, boldest(each)) for each in both), key=lambda own: own[1])
    for width in widths[1:]:
        if (higher := boldest(wider := replace(best, width=width))) <= _GAIN * top:
            break
        best, top = wider, higher
    best = replace(best, least=max(best.least, _FAINT * top))
    lines = best.added(heights, spacing)
    # Between close lines, the blur leaves no bare ground.
    for least in best.least, np.maximum(best.least, ndimage.uniform_filter(lines, 7)):
        if (enclosed := kept & _squares(kept & (lines > least))).sum() > _SPREAD * kept.sum():
            return best, lines, enclosed
    return None


def square_way(heights: Array, kept: Array, spacing: Array) -> tuple[float, complex]:
    """The share of the slopes that lies along two square directions, and one of those."""
    down, across = (
        ndimage.gaussian_filter(heights, _BLUR, order)[kept] for order in ((1, 0), (0, 1))
    )
    slopes = spacing.min() * (across / spacing[1] + 1j * down / spacing[0])
    sizes = np.abs(slopes) + 1e-5  # Mere rounding has no direction.
    mean = complex(((slopes / sizes) ** 4 * sizes).sum() / sizes.sum())
    return abs(mean), complex(np.exp(0.25j * np.angle(mean)))


def _bends_way(heights: Array, kept: Array, spacing: Array) -> tuple[float, complex]:
    """As `square_way`, for squares so fine that they blur into dots, which slope every way."""
    down, both, across = (
        ndimage.gaussian_filter(heights, 1, order)[kept] / (spacing**order).prod()
        for order in ((2, 0), (1, 1), (0, 2))
    )
    squares = (across - down + 2j * both) ** 2
    mean = complex(squares.sum() / (np.abs(squares).sum() + 1e-9))
    return _FINE * abs(mean), complex(np.exp(0.25j * np.angle(mean)))


def _grain(heights: Array, kept: Array) -> float:
    """From second differences along both axes, in which blurred lines hardly show."""
    bends = np.pad(np.diff(np.diff(heights, 2, 0), 2, 1), 1)
    return float(np.median(np.abs(bends[kept]))) / _MEDIAN_BEND


def _squares(is_line: Array) -> Array:
    """What the largest net of lines holds, unless it has only a few meshes."""
    parts = connected_parts(closed := ndimage.binary_dilation(is_line))
    net = parts == np.bincount(parts[closed], minlength=2)[1:].argmax() + 1
    filled = ndimage.binary_fill_holes(net)
    squares = np.bincount(ndimage.label(filled & ~is_line)[0].ravel())[1:] >= _LEAST_SQUARE
    # Things break the net, so that some meshes are open.
    return convex_hull_image(filled) if squares.sum() >= _SQUARES else np.zeros_like(filled)
