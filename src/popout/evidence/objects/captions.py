"""A caption's letters are no objects, unless there is little else."""

import numpy as np
from scipy.spatial import KDTree

from popout.engine.arrays import Array
from popout.evidence.objects.kind import Kind
from popout.evidence.objects.views import View
from popout.levels.samples import unit_pixels
from popout.levels.tiled import Tiled
from popout.scenes.blots import find_blots
from popout.scenes.image import Image
from popout.scenes.lettering import print_and_dots
from popout.scenes.patch import grain_of

_DISLIKE = -0.08  # A little less than a dense preference at weight 1, which can so undo it.
_LEAST_RADIUS = 1.5  # In blocks. Smaller objects run together into what may look like print.
_QUIET = 6.0  # The least contrast over the noise, whose specks may stand in line by chance.
_NEAR = (0.5, 2.5)  # In letters' heights: across a line, and along it.
_STEPS = 3  # From a word to a character, and on to the next.
_OPEN = 0.8  # A solidity.


def against_captions(image: Tiled, coarse: Image, kind: Kind) -> Array:
    """A preference for the figure, on the blocks. Things with limbs may be letters themselves."""
    is_seen = len(coarse.shape) == 2 and kind.radius > _LEAST_RADIUS * min(coarse.spacing)
    if not is_seen or kind.limb or not isinstance(kind.view, View):
        return np.zeros(1)
    heights = kind.view.heights(unit_pixels(image, coarse.pixels))[..., None]
    if kind.contrast < _QUIET * grain_of(heights[..., 0]):
        return np.zeros(1)
    is_raised = kind.shading.removed(heights, coarse.shape)[..., 0] > kind.level
    is_print = _printed(coarse.colours)
    is_print &= 2 * is_raised[is_print].sum() < is_raised.sum()
    return coarse.gather(_DISLIKE * is_print, "captions")


def _printed(colours: Array) -> Array:
    blots, is_print = find_blots(colours), np.zeros(colours.shape[:2], bool)
    if not (chosen := print_and_dots(blots, colours[..., 0])[0]).any():
        return is_print
    middles, heights = (blots.lows + blots.highs) / 2, (blots.highs - blots.lows)[:, 0]
    # A lone digit or a bracket is no word, but stands in the line of one.
    places = middles / np.median(heights[chosen]) / _NEAR
    is_open = (blots.solidity < _OPEN) & (heights < 2 * heights[chosen].max())
    for _ in range(_STEPS):
        chosen = chosen | (is_open & (KDTree(places[chosen]).query(places, p=np.inf)[0] < 1))
    for low, high in zip(blots.lows[chosen], blots.highs[chosen], strict=True):
        is_print[tuple(map(slice, np.maximum(low - 1, 0), high + 1))] = True
    return is_print
