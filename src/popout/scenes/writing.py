"""What tells characters from other small shapes in a run, which is a word or a line of labels.

Worms, hooks and arrows wind less than characters do. Crossed things, such as chromosomes, wind as
much, but never have the counter of an a, a B or a 0.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from popout.engine.arrays import Array
from popout.scenes.blots import Blots

SAME_INK = 0.35  # Between unit steps in colour.
WINDING = 1.65  # The length of a character's strokes over its longer side, on average.
_COUNTER = 0.03  # Of the box. A smaller hole lies between strokes that graze.
_FEW = 5  # Characters. More are unlikely to lack a counter.
_SAME_TYPE = 0.15  # In the logarithm of the height.


class Runs(NamedTuple):
    """The blots that may be characters, and for each the sum of the `tallies` in its run."""

    chosen: Array
    sums: Array


def tallies(blots: Blots) -> Array:
    windings = blots.outlines / (2 * (blots.highs - blots.lows).max(axis=1))
    return np.c_[np.ones(len(windings)), windings, blots.counters > _COUNTER]


def are_written(runs: list[Runs], heights: Array, inks: Array) -> tuple[Array, Array]:
    """And whether they are too many to be so by chance. A short run with no counter, as in "Mix"
    or "1 2 3", goes by other runs in its type."""
    is_sure, is_short, is_long = np.zeros((3, len(heights)), bool)
    for chosen, sums in runs:
        count, windings, counters = sums.T
        winds = chosen & (windings > WINDING * count)
        is_sure |= winds & (counters > 0)
        is_short |= winds & (count <= _FEW)
        is_long |= winds & (count > _FEW) & (counters > 1)
    types = np.c_[np.log(heights) / _SAME_TYPE, inks / SAME_INK]
    is_known = KDTree(types[is_sure]).query(types, p=np.inf)[0] <= 1
    return is_sure | (is_short & is_known), is_long
