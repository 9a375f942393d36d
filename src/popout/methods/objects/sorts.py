"""The sorts of thing in a picture where some have limbs, and how many of each a clump holds.

When things touch, their areas add, and so do the sums of their depths. Those two measures tell a key
from two coins, and a coin on a hook from a larger hook.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array

MOST = 14  # Things in a clump.
_SLACK = (
    0.0,
    0.15,
)  # Misfits in area and in width that tell nothing. Blur and glints change widths.


class Sort(NamedTuple):
    """In any one unit of length."""

    area: float
    limb: float  # Half the usual width. In a bar, that is twice the mean depth.

    def over(self, length: float) -> "Sort":
        return Sort(self.area / length**2, self.limb / length)


def depths_in(own: Array, steps: Array) -> Array:
    """From each pixel's middle to the outline."""
    depths = ndimage.distance_transform_edt(np.pad(own, 1), steps)[1:-1, 1:-1]
    return depths - own * steps.min() / 4


def sort_of(own: Array, steps: Array, depths: Array | None = None) -> Sort:
    """A piece of a clump may go by the clump's `depths`."""
    depths = depths_in(own, steps) if depths is None else depths
    return Sort(float(own.sum() * steps.prod()), float(2 * depths[own].mean()))


def make_up(clump: Sort, sorts: tuple[Sort, ...]) -> tuple[Array, float]:
    """The number of each sort that fits best; and the misfit, in logarithms."""
    counts, heaps = _heaps(sorts)
    misfits = misfits_of(clump, heaps)[:, : len(sorts)].sum(axis=1)
    return counts[misfits.argmin()], float(misfits.min())


def misfits_of(clump: Sort, others: Array) -> Array:
    return np.maximum(np.abs(np.log(np.array(clump) / others)) - _SLACK, 0)


@lru_cache(8)
def _heaps(sorts: tuple[Sort, ...]) -> tuple[Array, Array]:
    counts = np.indices((MOST + 1,) * len(sorts)).reshape(len(sorts), -1).T[1:]
    areas, limbs = np.transpose(sorts)
    return counts, np.c_[counts @ areas, counts @ (areas * limbs) / (counts @ areas)]
