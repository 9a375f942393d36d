"""An image as about 1,500 connected cells that follow its edges.

Recipes that solve many times work on these, and return to pixels last.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse
from scipy import ndimage

from popout.engine.arrays import Array, Sparse
from popout.engine.sparse import from_entries
from popout.scenes.colour import noise_of
from popout.scenes.ward import merge_adjacent

_CELLS = {2: 1500, 3: 2500}
_PIXELS_A_CELL = 4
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
        self.working = colours if self.axes is None else colours @ self.axes

        pixels = self.working.reshape(kept.size, -1)[rows]
        places = (
            (np.indices(shape, np.float32).reshape(len(shape), -1).T + 0.5)
            * self.steps.astype(np.float32)
        )[rows]
        numbers = np.where(kept, np.cumsum(kept, dtype=np.int32).reshape(shape) - 1, -1)
        pairs = np.hstack([_adjacent(numbers, axis)[:2] for axis in range(len(shape))])
        target = min(_CELLS[len(shape)], max(len(pixels) // _PIXELS_A_CELL, min(len(pixels), 100)))
        owners = merge_adjacent(
            np.hstack([pixels, _COMPACTNESS * places]), pairs[0], pairs[1], target
        )
        self.grid = np.append(owners, np.int32(-1)).take(numbers)
        self.count = int(owners.max()) + 1

        self._owners, self._rows = owners, rows
        self._counts = np.bincount(owners)
        self.areas = self._counts / len(owners)
        self.colours, self.centres = self._means(pixels), self._means(places)

    def _means(self, rows: Array) -> Array:
        return np.column_stack(
            [np.bincount(self._owners, column) / self._counts for column in rows.T]
        )

    def means(self, values: Array) -> Array:
        """Each cell's mean of an array of pixels, (*shape) or (*shape, channels)."""
        means = self._means(values.reshape(self.grid.size, -1)[self._rows])
        return means[:, 0] if values.ndim == self.grid.ndim else means

    @cached_property
    def _steps_in_colour(self) -> list[Array]:
        steps = (np.diff(self.working, axis=axis) for axis in range(self.grid.ndim))
        return [np.sqrt(np.einsum("...c,...c->...", step, step)) for step in steps]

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
            np.moveaxis(local, axis, 0)[1:] += np.moveaxis(step * inner, axis, 0)
            np.moveaxis(counts, axis, 0)[1:] += np.moveaxis(inner, axis, 0)
        sums, counts = (
            np.maximum(self.means(ndimage.uniform_filter(each, 5)), 0) for each in (local, counts)
        )
        means = sums / (counts + 1e-6)
        return np.log(means + 0.3 * (means @ self.areas) + 0.02)

    @cached_property
    def relative_noise(self) -> float:
        """What the pixels' noise leaves in a typical cell's colour, over the cells' spread."""
        spread = np.sqrt(self.areas @ ((self.colours - self.areas @ self.colours) ** 2).sum(axis=1))
        return float(noise_of(self.working) / np.sqrt(np.median(self._counts)) / (spread or 1))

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


def _adjacent(numbers: Array, axis: int) -> tuple[Array, Array, Array]:
    """The unequal, non-negative neighbours along an axis, and where they are."""
    before = (slice(None),) * axis
    a, b = numbers[(*before, slice(-1))], numbers[(*before, slice(1, None))]
    where = (a != b) & ((a | b) >= 0)
    return a[where], b[where], where


def _principal_axes(pixels: Array) -> Array | None:
    """A projection onto four channels, the main one first, where there are more."""
    if pixels.shape[1] <= 4:
        return None
    sample = pixels[:: 1 + len(pixels) // 20_000]
    return np.linalg.eigh(np.cov(sample.T, bias=True))[1][:, :-5:-1].astype(np.float32)
