"""Moving between an image and a grid of its blocks."""

import math
from dataclasses import dataclass

import numpy as np

from popout.engine.arrays import Array


@dataclass(frozen=True)
class Reduction:
    """Blocks of `factors` pixels tile an image of `shape`; the last on each axis may be short."""

    shape: tuple[int, ...]
    factors: tuple[int, ...]

    @classmethod
    def to_fit(cls, shape: tuple[int, ...], spacing: tuple[float, ...], most: int) -> "Reduction":
        """Blocks, as near to cubes as the spacing allows, of which there are at most `most`."""
        factors = [1] * len(shape)
        while math.prod(-(-n // f) for n, f in zip(shape, factors, strict=True)) > most:
            sides = [
                f * s if f < n else math.inf
                for f, s, n in zip(factors, spacing, shape, strict=True)
            ]
            factors = [
                f + (side <= 1.001 * min(sides)) for f, side in zip(factors, sides, strict=True)
            ]
        return cls(shape, tuple(factors))

    def sums(self, values: Array) -> Array:
        """Each block's sum, in float32 or wider. Axes after the image's are kept."""
        dtype = np.result_type(values.dtype, np.float32)
        for axis, factor in enumerate(self.factors):
            if factor > 1:
                lines = np.moveaxis(values, axis, 0)
                total = lines[::factor].astype(dtype)
                for offset in range(1, factor):
                    total[: len(lines[offset::factor])] += lines[offset::factor]
                values = np.moveaxis(total, 0, axis)
        return np.ascontiguousarray(values, dtype)

    def masked_means(self, values: Array, mask: Array | None) -> tuple[Array, Array]:
        """Each block's mean of (*shape, channels) within the mask, and which blocks have one."""
        counts = self.sums(np.ones(values.shape[:-1], bool) if mask is None else mask)
        if max(self.factors) == 1:
            return values, counts > 0
        sums = self.sums(values if mask is None else values * mask[..., None])
        return sums / np.maximum(counts, 1)[..., None], counts > 0

    def enlarged(self, values: Array, box: tuple[slice, ...]) -> Array:
        """From the blocks to the pixels of a box, linearly."""
        along = zip(box, self.factors, strict=True)
        return interpolated(
            values, [(np.arange(s.start, s.stop) + 0.5) / n - 0.5 for s, n in along]
        )

    def owners(self, box: tuple[slice, ...]) -> tuple[Array, tuple[int, ...]]:
        """Each pixel's block, within a box that starts on one; and those blocks' shape."""
        along = [np.arange(s.stop - s.start) // n for s, n in zip(box, self.factors, strict=True)]
        shape = tuple(int(each[-1]) + 1 for each in along)
        return expanded(np.arange(math.prod(shape), dtype=np.int32).reshape(shape), along), shape

    def block_of(self, pixels: Array) -> tuple[Array, ...]:
        """The blocks' coordinates, for flat indices of pixels."""
        places = np.unravel_index(pixels, self.shape)
        return tuple(place // side for place, side in zip(places, self.factors, strict=True))


def interpolated(values: Array, places: list[Array]) -> Array:
    """Linearly, at fractional `places` along each leading axis."""
    for axis, along in enumerate(places):
        along = np.clip(along, 0, values.shape[axis] - 1)
        shares = (along % 1).astype(np.float32).reshape(-1, *[1] * (values.ndim - axis - 1))
        low, high = (values.take(each(along).astype(int), axis) for each in (np.floor, np.ceil))
        values = low + shares * (high - low)
    return values


def expanded(blocks: Array, along: list[Array]) -> Array:
    """Each pixel's value of its block. `along` gives the pixels' blocks on each axis."""
    for axis in reversed(range(len(along))):
        blocks = blocks.take(along[axis], axis)
    return blocks
