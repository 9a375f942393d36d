"""Whether the waist of some like things is their own, as a peanut's is, or the seam of a pair.

A seam's notches are sharp. Blur rounds them, but they still make most of their turn within its
width, where a smooth waist makes little.
"""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.methods.objects.notches import SHARP, are_cut_in, notches_of, outline_of, turns_along

_CRISP = 5.0  # In blurs: the least depth of a bar whose corners show.
_ARM = 0.8  # In depths.
_SOFT = 0.42  # In radians: the most that a smooth waist turns within a blur each way.
_FADING = (2.1, 3.5)  # Depths in blurs: that at which no seam shows, and that at which all do.


def seamless(things: list[tuple[Array, Array]], steps: Array) -> list[Array]:
    """Each thing is its own pixels, and the heights in a box that has a margin around those."""
    depths, turns = np.transpose([_depth_and_turn(*thing, steps) for thing in things])
    depth = np.median(depths)
    are_soft = turns < np.interp(depth, _FADING, (0, _SOFT), left=-np.inf)
    return [
        own
        for (own, _), is_soft in zip(things, are_soft, strict=True)
        if is_soft or (depth >= _CRISP and _is_notched_bar(own, steps))
    ]


def _is_notched_bar(own: Array, steps: Array) -> bool:
    notches = notches_of(own, steps)
    if np.count_nonzero(notches.turns > SHARP) > 2 or len(notches.turns) < 2:
        return False
    start, end = notches.places[notches.turns.argsort()[-2:]]
    return are_cut_in(own, start, end, steps)


def _depth_and_turn(own: Array, heights: Array, steps: Array) -> tuple[float, float]:
    """Half its width in blurs; and the mean turn of its deepest notch and the one opposite.

    Heights are 0 on the outline, which they place between the pixels, and -0.5 on the ground.
    """
    steps = steps / steps.min()
    heights = np.pad(np.where(own, heights, -np.abs(heights)), 1, constant_values=-0.5)
    line, is_inside = outline_of(heights, steps), heights > 0
    places = np.array([line.imag, line.real]) / steps[:, None]
    slopes = ndimage.map_coordinates(np.hypot(*np.gradient(heights, *steps)), places, order=1)
    rise = np.quantile(heights[is_inside], 0.9) + 0.5
    blur = rise / np.median(slopes) / (2 * np.pi) ** 0.5  # The deviation of a Gaussian.
    depth, count = ndimage.distance_transform_edt(is_inside, steps).max(), len(line)
    # Longer arms find the notches, since the most that short ones turn anywhere is partly noise.
    bends = turns_along(line, max(_ARM * depth, 2 * blur))[0]
    far = (bends.argmax() + np.arange(count // 4, 1 + 3 * count // 4)) % count
    turns = turns_along(line, blur)[0][[bends.argmax(), far[bends[far].argmax()]]]
    return depth / blur, turns.mean()
