"""The bands and patches that JPEG leaves on a plain ground. Heights run from 0 to 1."""

import numpy as np

from popout.engine.arrays import Array
from popout.scenes.image import Image

BLOCK = 8  # In pixels.
_MOST, _LEVELS = 2.2, 32  # The most banding, in levels; and the fewest of those up to a white.
_LEAST = 0.35  # The least banding, over the most.
_LEFT = 1.3  # Its share of a step between bands.
_HIGH = 0.97  # The quantile that stands for the highest steps.
_SEAMS = 1.15  # The mean step between blocks, over that within them.


def most_banding(image: Image) -> float:
    """If the image were compressed hard. What has few levels, far apart, was drawn."""
    black, white = (each[0] for each in image.levels)
    if len(levels := np.unique(image.pixels[::7, ::7])) < _LEVELS:
        levels = np.unique(image.pixels)
    level = np.diff(levels.astype(float)).min() if len(levels) > 2 else 0
    # Nobody draws in such dark colours.
    is_dark_photo = image.is_colour and image.pixels.dtype == np.uint8 and white <= _LEVELS
    return float(_MOST * level / (white - black) * (white > _LEVELS * level or is_dark_photo))


def banding_of(heights: Array, most: float) -> Array:
    """For each channel: how much higher the highest steps are between blocks than within them."""
    whole = heights[tuple(slice(n - n % BLOCK) for n in heights.shape[:2])]
    excesses = []
    for lines in (whole, whole.swapaxes(0, 1)):
        steps = np.abs(np.diff(lines, axis=0)).mean(axis=(1, 2))
        phases = [np.mean(steps[first::BLOCK]) for first in range(BLOCK)]
        if max(phases) <= _SEAMS * np.median(phases):
            return np.zeros(heights.shape[-1])
        means = lines.reshape(len(lines), -1, BLOCK, lines.shape[-1]).mean(axis=2)
        # Over three pixels, since tints are stored at half the size.
        steps, seam = np.abs(means[3:] - means[:-3]), np.argmax(phases) - 1
        between, within = (steps[(seam + n) % BLOCK :: BLOCK] for n in (0, BLOCK // 2))
        excesses.append(np.quantile(between, _HIGH, (0, 1)) - np.quantile(within, _HIGH, (0, 1)))
    return np.clip(_LEFT * np.max(excesses, axis=0), _LEAST * most, most)
