"""What tells one region of an image from the next: steps across borders, and histograms."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.scenes.cells import Cells
from popout.scenes.printed_borders import printed_borders

_BINS = 24
_LEVEL = 0.03  # A slope in Lab that is as good as none.
_WIDEST_HALO = 0.06  # Of the image's side. In an icon or a small volume, whole things are as thin.
_PHOTO_PIXELS = 150_000  # Blurs are in pixels of a picture of this size.


class Cues:
    """Each is the same for a flipped image, and changes little if it is cropped."""

    def __init__(self, cells: Cells) -> None:
        self.blur = _blur(cells)
        # How far an edge shows in the cues beside it, through the blurs and the texture's window.
        self.reach = 4.5 * self.blur + 2.25 * float(cells.steps.min())
        spreads = np.ptp(cells.colours, axis=0)
        # In a grey image that is stored as colour, the other channels hold only rounding.
        others = slice(1, None) if spreads[1:].sum() > 1e-3 * spreads[0] else slice(1)
        colours = _unmasked(cells)
        near, wide = (_blurred(cells, colours, width) for width in (1.5, 4.0))
        self.blurred_steps, self.chroma_steps = (
            (_steps(cells, near[..., channels]) + _steps(cells, wide[..., channels])) / 2
            for channels in (slice(1), others)
        )
        slopes = _slopes(cells, wide)
        self.border_slopes = np.log(cells.along_borders(slopes) + _LEVEL)
        steepest = _steepest(slopes)
        self.inner_slopes = cells.means(np.log(steepest + _LEVEL))
        self.halo = min(2 * self.reach, _WIDEST_HALO)  # How far an edge rings or bleeds.
        window = 2 * np.round(self.halo / cells.steps).astype(int) + 1
        self.nearby_slopes = cells.means(np.log(ndimage.maximum_filter(steepest, window) + _LEVEL))
        self.printed = printed_borders(cells, colours, self.reach)
        planes = np.moveaxis(cells.working, -1, 0)
        least = 0.25 * max(plane.std() for plane in planes) + 1e-6
        self.colours = _histograms(cells, list(planes[: others.stop]), least)
        lightness = colours[..., 0]
        details = lightness - _blurred(cells, lightness, 1.0), near[..., 0] - wide[..., 0]
        energies = [ndimage.uniform_filter(np.abs(detail), 5).clip(0) for detail in details]
        self.textures = _histograms(
            cells, [np.log(each + 0.2 * each.mean() + 1e-6) for each in energies], 0.5
        )


def chi_squared(one: Array, other: Array) -> Array:
    """Between rows of histograms."""
    return ((one - other) ** 2 / (one + other + 1e-12)).sum(axis=1)


def _unmasked(cells: Cells) -> Array:
    """Each masked pixel has the nearest kept colour, so that no blur brings in what is hidden."""
    if not (is_masked := cells.grid < 0).any():
        return cells.working
    return cells.working[tuple(ndimage.distance_transform_edt(is_masked, cells.steps, False, True))]


def _blur(cells: Cells) -> float:
    """The unit of the blurs' widths."""
    zoom = max((cells.grid.size / _PHOTO_PIXELS) ** (1 / cells.grid.ndim), 0.3)
    return float(zoom * cells.steps.min())


def _blurred(cells: Cells, values: Array, width: float) -> Array:
    widths = width * _blur(cells) / cells.steps
    return ndimage.gaussian_filter(values, widths, truncate=2.5, axes=range(cells.grid.ndim))


def _slopes(cells: Cells, values: Array) -> list[Array]:
    """Between the pixels along each axis: the change of colour over the unit of the blurs."""
    slopes = []
    for axis, length in enumerate(cells.steps):
        step = np.diff(values, axis=axis)
        slopes.append(
            np.sqrt(np.einsum("...c,...c->...", step, step)) * float(_blur(cells) / length)
        )
    return slopes


def _steepest(slopes: list[Array]) -> Array:
    """At each pixel, in any direction."""
    squares = 0.0
    for axis, slope in enumerate(slopes):
        ends = [(each == axis,) * 2 for each in range(slope.ndim)]
        lines = np.pad(slope**2, np.array(ends, int)).swapaxes(0, axis)
        squares = squares + (lines[1:] + lines[:-1]).swapaxes(0, axis) / 2
    return np.sqrt(squares)


def _steps(cells: Cells, values: Array) -> Array:
    return cells.borders.relative(cells.along_borders(_slopes(cells, values)))


def _histograms(cells: Cells, planes: list[Array], least_spread: float) -> Array:
    """(cells, bins): smoothed histograms of each plane side by side, over three deviations each
    way. Each row sums to 1."""
    kept, found = cells.grid >= 0, []
    for plane in planes:
        values = plane[kept]
        units = (values - values.mean(dtype=float)) / max(values.std(dtype=float), least_spread)
        bins = np.clip(_BINS * (units / 6 + 0.5), 0, _BINS - 1).astype(np.int32)
        counts = np.bincount(cells.grid[kept] * _BINS + bins, minlength=cells.count * _BINS)
        found.append(ndimage.gaussian_filter1d(counts.reshape(-1, _BINS) * 1.0, 1.0))
    joined = np.hstack(found)
    return joined / joined.sum(axis=1, keepdims=True)
