"""Moving between an image and a grid of its blocks."""

import math
from dataclasses import dataclass
from typing import Any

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
        return self._folded(values, np.add, np.result_type(values.dtype, np.float32))

    def masked_means(self, values: Array, mask: Array | None) -> tuple[Array, Array]:
        """Each block's mean of (*shape, channels) within the mask, and which blocks have one."""
        counts = self.sums(np.ones(values.shape[:-1], bool) if mask is None else mask)
        if max(self.factors) == 1:
            return values, counts > 0
        sums = self.sums(values if mask is None else values * mask[..., None])
        return sums / np.maximum(counts, 1)[..., None], counts > 0

    def marks(self, labels: Array) -> Array:
        """Each block's lowest positive label, or 0: the figure's marks outrank the ground's."""
        lowered = labels.astype(np.min_scalar_type(labels.max()))
        lowered -= 1  # Unsigned, so 0 becomes the highest.
        return self._folded(lowered, np.minimum, lowered.dtype) + 1

    def _folded(self, values: Array, combine: np.ufunc, dtype: Any) -> Array:
        for axis, factor in enumerate(self.factors):
            if factor > 1:
                lines = np.moveaxis(values, axis, 0)
                total = lines[::factor].astype(dtype)
                for offset in range(1, factor):
                    part = total[: len(lines[offset::factor])]
                    combine(part, lines[offset::factor], out=part)
                values = np.moveaxis(total, 0, axis)
        return np.ascontiguousarray(values, dtype)


def show_hidden(marks: Array, kept: Array, homes: dict[int, tuple[int, ...]]) -> None:
    """Give each id that lost all its blocks the block nearest its home that another can spare."""
    for hidden in sorted(set(homes) - set(np.unique(marks).tolist())):
        ids, counts = np.unique(marks, return_counts=True)
        spare = np.argwhere(kept & np.isin(marks, ids[(counts > 1) | (ids == 0)]))
        if len(spare):
            marks[tuple(spare[((spare - homes[hidden]) ** 2).sum(axis=1).argmin()])] = hidden
