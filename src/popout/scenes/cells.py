"""An image as about 2,000 connected cells that follow its edges.

Plans that solve many times work on these, and return to pixels last.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse
from scipy import ndimage

from popout.engine.arrays import Array, Sparse
from popout.engine.sparse import from_entries
from popout.engine.threads import in_parallel
from popout.scenes.axes import principal_axes
from popout.scenes.denoising import denoised
from popout.scenes.ward import merge_adjacent

_CELLS = {2: 2000, 3: 2500}  # By the number of axes.
_PIXELS_A_CELL = 4  # The fewest on average, so a small image has fewer cells.
_SOFTENING = 0.02  # Each neighbour's share in a pixel's colour.
_COMPACTNESS = 100.0  # Crossing the whole image counts as much as going from black to white.


@dataclass(frozen=True)
class Borders:
    """One entry for each pair of cells that touch."""

    first: Array
    second: Array
    lengths: Array
    contrasts: Array  # The mean step in colour across the border.

    def relative(self, values: Array) -> Array:
        """`values` over their mean along all the borders."""
        return values / (values @ self.lengths / (self.lengths.sum() or 1) or 1)


class Cells:
    """Lengths are in units that give the image an area, or volume, of 1.

    `grid` holds each pixel's cell, or -1 where it is masked out.
    """

    def __init__(self, colours: Array, mask: Array | None, spacing: tuple[float, ...]) -> None:
        shape = colours.shape[:-1]
        kept = np.ones(shape, bool) if mask is None else mask
        self.steps = np.array(spacing)
        self.steps /= np.prod(self.steps * shape) ** (1 / len(shape))
        self.extent = self.steps * shape
        rows = slice(None) if kept.all() else kept.ravel()
        self.axes = _principal_axes(colours.reshape(kept.size, -1)[rows])
        colours = colours if self.axes is None else colours @ self.axes
        self.working, self.noise = denoised(colours, kept, self.steps)

        self.grid = _merged(self.working, kept, self.steps)
        self._owners, self._rows = self.grid.ravel()[rows].astype(np.intp), rows
        self._counts = np.bincount(self._owners)
        self.count, self.areas = len(self._counts), self._counts / len(self._owners)
        self.colours = self.means(self.working)
        places = np.indices(shape, float).reshape(len(shape), -1).T[rows]
        self.centres = (self._means(places) + 0.5) * self.steps

    def _means(self, rows: Array) -> Array:
        return np.column_stack(
            [np.bincount(self._owners, column) / self._counts for column in rows.T]
        )

    def means(self, values: Array) -> Array:
        """Each cell's mean of an array of pixels, (*shape) or (*shape, channels)."""
        means = self._means(values.reshape(self.grid.size, -1)[self._rows])
        return means[:, 0] if values.ndim == self.grid.ndim else means

    @property
    def falloff(self) -> Array:
        """The squared distance from the middle, which is 1 in the corners."""
        return ((2 * self.centres - self.extent) ** 2).sum(axis=1) / (self.extent**2).sum()

    def parts(self, count: int) -> Array:
        """Each cell's box, among `count` along each axis."""
        places = (count * self.centres / self.extent).astype(int)
        return places @ count ** np.arange(places.shape[1])

    def without_light(self, values: Array) -> Array:
        """(cells, channels), less the slope and the vignette that fit each channel best."""
        places = np.column_stack([np.ones(self.count), self.centres, self.falloff])
        weights = np.sqrt(self.areas)[:, None]
        return values - places @ np.linalg.lstsq(places * weights, values * weights)[0]

    @cached_property
    def _steps_in_colour(self) -> list[Array]:
        planes = np.ascontiguousarray(np.moveaxis(self.working, -1, 0))
        return [
            np.sqrt((np.diff(planes, axis=axis + 1) ** 2).sum(axis=0))
            for axis in range(self.grid.ndim)
        ]

    @cached_property
    def _faces(self) -> tuple[list[Array], Array, Array, Array]:
        """Where cells meet along each axis; each such face's size and border; the borders' keys."""
        firsts, seconds, places = zip(
            *(_adjacent(self.grid, axis) for axis in range(self.grid.ndim)), strict=True
        )
        sizes = np.repeat(self.steps.prod() / self.steps, [len(a) for a in firsts])
        a, b = np.concatenate(firsts).astype(np.int64), np.concatenate(seconds)
        keys, border = np.unique(
            np.minimum(a, b) * self.count + np.maximum(a, b), return_inverse=True
        )
        return list(places), sizes, border, keys

    def along_borders(self, steps: list[Array]) -> Array:
        """Each border's mean of values that lie between pixels, one array for each axis."""
        places, sizes, border, _ = self._faces
        values = np.concatenate([step[where] for step, where in zip(steps, places, strict=True)])
        return np.bincount(border, sizes * values) / np.bincount(border, sizes)

    @cached_property
    def borders(self) -> Borders:
        _, sizes, border, keys = self._faces
        return Borders(
            *np.divmod(keys, self.count),
            np.bincount(border, sizes),
            self.along_borders(self._steps_in_colour),
        )

    @cached_property
    def roughness(self) -> Array:
        """The logarithm of the local contrast, as a first measure of texture."""
        local, counts = np.zeros((2, *self.grid.shape), np.float32)
        for axis, step in enumerate(self._steps_in_colour):
            # Steps between cells are left out: a clean edge is no texture.
            inner = np.diff(self.grid, axis=axis) == 0
            for total, values in ((local, step * inner), (counts, inner)):
                for side in (np.s_[1:], np.s_[:-1]):
                    np.moveaxis(total, axis, 0)[side] += np.moveaxis(values, axis, 0)
        sums, counts = in_parallel(
            lambda each: np.maximum(self.means(ndimage.uniform_filter(each, 5)), 0),
            [(local,), (counts,)],
        )
        means = sums / (counts + 1e-6)
        return np.log(means + 0.3 * (means @ self.areas) + 0.02)

    @cached_property
    def relative_noise(self) -> float:
        """What the pixels' noise leaves in a typical cell's colour, over the cells' spread."""
        spread = np.sqrt(self.areas @ ((self.colours - self.areas @ self.colours) ** 2).sum(axis=1))
        return float(self.noise / np.sqrt(np.median(self._counts)) / (spread or 1))

    @cached_property
    def sides(self) -> Array:
        """(cells, axes, 2): each cell's contact with the low and the high side of the frame."""
        contact = np.zeros((self.count, self.grid.ndim, 2))
        for axis in range(self.grid.ndim):
            for side in (0, 1) if self.grid.shape[axis] > 1 else ():
                touching = np.bincount(
                    self.grid.take(-side, axis).ravel() + 1, minlength=self.count + 1
                )
                contact[:, axis, side] = touching[1:] * self.steps.prod() / self.steps[axis]
        return contact

    def weights_of(self, shape: tuple[int, ...]) -> Sparse:
        """(cells, samples): the means over cells of a coarser grid, interpolated linearly."""
        kept = np.flatnonzero(self.grid >= 0)
        stride = max(1, len(kept) // (30 * self.count))
        # A sample of the pixels is enough, as long as each cell has one.
        rows = np.union1d(
            np.arange(0, len(kept), stride), np.unique(self._owners, return_index=True)[1]
        )
        places = np.array(np.unravel_index(kept[rows], self.grid.shape))
        covered = np.array(self.grid.shape)[:, None]
        top = np.array(shape)[:, None] - 1
        places = np.clip((places + 0.5) * (top + 1) / covered - 0.5, 0, top)
        lows, size = places.astype(int), max(math.prod(shape), self.count)
        total = scipy.sparse.csr_array((size, size))
        for corner in np.ndindex(*[2] * len(shape)):
            up = np.array(corner)[:, None]
            shares = np.abs(1 - up - (places - lows)).prod(axis=0)
            samples = np.ravel_multi_index(np.minimum(lows + up, top), shape)
            total += from_entries(size, self._owners[rows], samples, shares)
        return total[: self.count, : math.prod(shape)] / np.bincount(self._owners[rows])[:, None]


def _merged(colours: Array, kept: Array, steps: Array) -> Array:
    """Each pixel's cell. The image is first turned so that its brighter side leads on each axis:
    ties are then broken alike however it is flipped or transposed."""
    shape, axes = kept.shape, range(kept.ndim)
    offsets = [np.arange(n, dtype=np.float32) - np.float32((n - 1) / 2) for n in shape]
    plane = np.where(kept, colours[..., 0], 0)
    moments = [plane.sum(tuple(set(axes) - {a}), float) @ offsets[a] for a in axes]
    flips = tuple(slice(None, None, 1 if moment <= 0 else -1) for moment in moments)
    order = np.argsort(np.abs(moments), kind="stable")
    colours = np.ascontiguousarray(colours[flips].transpose(*order, -1))
    kept = np.ascontiguousarray(kept[flips].transpose(order))

    # Rounded, so that a small crop leaves it exactly as it is.
    stride = 2 ** (np.round(4 * np.log2(_COMPACTNESS * steps.min())) / 4)
    places = np.ix_(*(offsets[a] * np.float32(stride * (steps[a] / steps.min())) for a in order))
    features = np.concatenate([_softened(colours), np.stack(np.broadcast_arrays(*places), -1)], -1)
    features = features.reshape(kept.size, -1) if kept.all() else features[kept]
    numbers = np.where(kept, np.cumsum(kept, dtype=np.int32).reshape(kept.shape) - 1, -1)
    first, second = np.hstack([_adjacent(numbers, axis)[:2] for axis in axes])
    size = len(features)
    target = min(_CELLS[kept.ndim], max(size // _PIXELS_A_CELL, min(size, 100)))
    grid = np.append(merge_adjacent(features, first, second, target), np.int32(-1)).take(numbers)
    return np.ascontiguousarray(grid.transpose(np.argsort(order))[flips])


def _softened(colours: Array) -> Array:
    """With a little of each pixel's neighbours, which breaks the ties of 8-bit data by content."""
    total = colours * np.float32(1 - 2 * _SOFTENING * (colours.ndim - 1))
    for axis in range(colours.ndim - 1):
        lines, sums = (np.moveaxis(each, axis, 0) for each in (_SOFTENING * colours, total))
        sums[1:] += lines[:-1]
        sums[:-1] += lines[1:]
        sums[0] += lines[0]
        sums[-1] += lines[-1]
    return total


def _adjacent(numbers: Array, axis: int) -> tuple[Array, Array, Array]:
    """The unequal, non-negative neighbours along an axis, and where they are."""
    before = (slice(None),) * axis
    a, b = numbers[(*before, slice(-1))], numbers[(*before, slice(1, None))]
    where = (a != b) & ((a | b) >= 0)
    return a[where], b[where], where


def _principal_axes(pixels: Array) -> Array | None:
    """A projection onto four channels, the main one first, where there are more."""
    return principal_axes(pixels, 4).astype(np.float32) if pixels.shape[1] > 4 else None
