"""The sorts of thing in a picture where some have limbs, and how many of each a clump holds.

When things touch, their areas add, and so do the sums of their depths. Those two measures tell a
key from two coins, and a coin on a hook from a larger hook.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.methods.objects.roundness import moments, roundness

MOST = 14  # Things in a clump.
_ROUND_HOLE, _PINHOLE = 0.97, 30  # A roundness; and pixels, of which so few show no shape.
_SLACK = 0.15  # A misfit in width that tells nothing. Blur and glints change widths.


class Sort(NamedTuple):
    """In any one unit of length."""

    area: float
    limb: float  # Half the usual width. In a bar, that is twice the mean depth.


@dataclass(frozen=True)
class Sorts:
    each: tuple[Sort, ...]  # The things with limbs, then any compact ones.
    largest: float  # The area that one thing with limbs may have, over the usual one.
    are_most: bool  # Whether such things are the typical objects.

    @property
    def limbed(self) -> Sort:
        return self.each[0]

    def over(self, length: float) -> "Sorts":
        each = tuple(Sort(area / length**2, limb / length) for area, limb in self.each)
        return replace(self, each=each)

    def solid(self, own: Array) -> Array:
        """Without compact things, a round hole is a mere curl."""
        return plugged(own) if len(self.each) > 1 else own

    def make_up(self, clump: Sort, most: int = MOST) -> tuple[Array, float]:
        """The number of each that fits best, of up to `most` in all; and the misfit, in logarithms.
        Width counts only where it tells two sorts apart."""
        counts, heaps = self._heaps
        areas, limbs = np.abs(np.log(np.array(clump) / heaps)).T
        misfits = areas + np.maximum(limbs - _SLACK, 0) * (len(self.each) > 1)
        best = np.where(counts.sum(axis=1) <= most, misfits, np.inf).argmin()
        return counts[best], float(misfits[best])

    def is_one(self, clump: Sort) -> bool:
        counts, is_small = self.make_up(clump)[0], clump.area < self.largest * self.limbed.area
        return bool(is_small if counts[0] == counts.sum() else counts.sum() == 1)

    @cached_property
    def _heaps(self) -> tuple[Array, Array]:
        counts = np.indices((MOST + 1,) * len(self.each)).reshape(len(self.each), -1).T[1:]
        areas, limbs = np.transpose(self.each)
        return counts, np.c_[counts @ areas, counts @ (areas * limbs) / (counts @ areas)]


def plugged(own: Array) -> Array:
    """With its round holes filled, as those of nuts and washers. Gaps in a clump have corners, and
    the counters of letters are wide beside their walls."""
    holes, count = ndimage.label(ndimage.binary_fill_holes(own) & ~own)
    if not count:
        return own
    sums, wall = moments(holes)[1:], 2 * depths_in(own, np.ones(2)).max()
    is_round = (roundness(sums) > _ROUND_HOLE) | (sums[:, 0, 0] < _PINHOLE)
    return own | np.r_[False, is_round & (sums[:, 0, 0] < np.pi * wall**2)][holes]


def depths_in(own: Array, steps: Array) -> Array:
    """From each pixel's middle to the outline."""
    depths = ndimage.distance_transform_edt(np.pad(own, 1), steps)[1:-1, 1:-1]
    return depths - own * steps.min() / 4


def sort_of(own: Array, steps: Array, depths: Array | None = None) -> Sort:
    """A piece of a clump may go by the clump's `depths`."""
    if depths is None:
        depths = depths_in(own, steps)
    return Sort(float(own.sum() * steps.prod()), float(2 * depths[own].mean()))
