"""Each pixel's rise over the ground, beside that of the nearest object's top."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from popout.engine.arrays import Array
from popout.evidence.term import Term, for_figure
from popout.fitted.objects import FITTED
from popout.methods.objects.roundness import typical_size
from popout.methods.objects.widening import widening_marks
from popout.problem import FIGURE, Outcome, Problem
from popout.scenes.patch import Patch

_STROKE = 0.3  # A preference this strong points at an object, as a mark does.
_NEAR_MARK = 3.0  # The side, in typical radii, of the square in which a missed mark lowers the bar.
_OWN_PEAK = 0.7  # The same for the square in which an object's peak is the highest point.
_OUTSHONE = 1.3  # A ratio of heights.


class Prominence(Term):
    def __init__(self, problem: Problem, found: Outcome | None) -> None:
        patch = problem.nodes
        assert isinstance(patch, Patch)
        rise, tops = patch.rise, _tops(patch)
        ends = np.maximum(FITTED.share * tops, min(FITTED.faint, patch.faintest / 3))
        # Only what is faint as a whole may end so low, or bright objects would keep their haze.
        parts, count = ndimage.label(rise > np.maximum(ends, patch.noise_floor))
        is_bright = np.bincount(parts[FITTED.share * rise > FITTED.floor], minlength=count + 1) > 0
        is_bright[0] = False
        ends = np.where(is_bright[parts], np.maximum(ends, FITTED.floor), ends)
        ends = -patch.ground if patch.is_taught else ends
        wanted = (problem.leaning > _STROKE).reshape(patch.shape)
        if problem.pinned_to(FIGURE).any():
            parts = ndimage.label(rise > np.maximum(ends, patch.noise_floor))[0]
            is_large = np.bincount(parts.ravel()) > typical_size(patch) / 2
            wanted |= widening_marks(problem, is_large[parts] & (parts > 0))
        missed = wanted & (rise <= ends)
        if missed.any():
            marked = ndimage.maximum_filter(np.where(missed, rise, 0), patch.window(_NEAR_MARK))
            ends = np.where(marked > ends / 4, np.minimum(ends, 0.6 * marked), ends)
        self.evidence = np.minimum(rise / np.maximum(ends, patch.noise_floor) - 1, 1).ravel()

    def apply(self, problem: Problem, last: Outcome | None) -> Problem:
        """The user's preference is for whole objects, so it waits until there are some."""
        return replace(problem, preference=for_figure(self.evidence))


def _tops(patch: Patch) -> Array:
    """The height of the object nearby. Its speckles count for little, and so do its neighbours."""
    rise, reach = patch.rise, patch.window(FITTED.reach)
    bodies = ndimage.maximum_filter(ndimage.grey_opening(rise, patch.window(FITTED.speckle)), reach)
    tops = np.minimum(ndimage.maximum_filter(rise, reach), np.maximum(FITTED.over * bodies, 1))
    parts = ndimage.label(rise > FITTED.floor)[0]
    highest = np.zeros(parts.max() + 1, rise.dtype)
    np.maximum.at(highest, parts[parts > 0], rise[parts > 0])
    highest[0] = np.inf
    tops = np.minimum(ndimage.uniform_filter(tops, reach), highest[parts])
    return _beside_glare(patch, tops, rise > FITTED.floor)


def _beside_glare(patch: Patch, tops: Array, raised: Array) -> Array:
    """A dim object that has a peak of its own is judged by that, not by a far brighter one's."""
    soft = patch.blurred(patch.rise, FITTED.soft)
    peaks = (ndimage.maximum_filter(soft, patch.window(_OWN_PEAK)) == soft) & raised
    basins = watershed(-soft, ndimage.label(peaks)[0], mask=raised)
    highest = np.full(basins.max() + 1, np.inf, tops.dtype)
    highest[basins[peaks]] = soft[peaks]
    return np.where(tops > _OUTSHONE * np.maximum(highest[basins], 0.8), highest[basins], tops)
