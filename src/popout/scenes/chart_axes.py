"""A chart's axes: long, straight edges that run across a picture or down it."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.scenes.blots import Blots

_SHORTEST = 0.12  # Of the image's side. Longer than any small letter.
_FAINTEST = 3.0  # In lightness: the step from white to a pale panel is more.
_UNBROKEN = 0.9  # The share of it that ticks and grid lines leave.
_REACH = 2.0  # From a label to its axis, in the label's longer sides.


def beside_axes(blots: Blots, lightness: Array) -> Array:
    length = round(_SHORTEST * lightness.size**0.5) + 1
    is_axis = np.zeros(lightness.shape, bool)
    for across in (0, 1):
        steps = ndimage.correlate1d(lightness, [-1, 0, 1], across)
        for is_edge in (steps > _FAINTEST, steps < -_FAINTEST):
            shares = ndimage.uniform_filter1d(is_edge, length, 1 - across, np.float32, "constant")
            is_axis |= is_edge & ndimage.maximum_filter1d(shares > _UNBROKEN, length, 1 - across)
    reaches = (_REACH * (blots.highs - blots.lows).max(axis=1, keepdims=True)).astype(int)
    boxes = zip(np.maximum(blots.lows - reaches, 0), blots.highs + reaches, strict=True)
    return np.array([is_axis[tuple(map(slice, *box))].any() for box in boxes])
