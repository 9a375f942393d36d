"""The letter in the corner of a figure's panel, which stands in no line of text."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.scenes.image import connected_parts
from popout.scenes.tiling import Tile

_WHITE, _BLACK = 96.0, 5.0  # Lightnesses.
_NEARLY = 0.9  # Of the way from the ground to either.
_HEIGHTS = (0.025, 0.2)  # Of the picture's side.
_LEAST = 7  # In pixels.
_CORNER = 1.2  # In heights: the most from each of two edges.
_CHARACTERS, _WIDEST = 3, 2.5  # A letter with a digit or in brackets; and its width, in heights.
_LEVEL = 0.2  # In heights: how far another character may reach above or below.
_STROKE = 0.17  # The greatest depth of its ink, in heights.
_BAR = 5.0  # A scale bar's length over its width.
_ELSEWHERE = 0.5  # The most of such ink in the rest of the picture, but for a bar, over its own.


def panel_letters(lightness: Array, text: list[Tile]) -> list[Tile]:
    """Their boxes. They are drawn in the purest white or black, which nothing has but the boxes of
    other `text`."""
    lightness, ground = lightness.copy(), float(np.median(lightness))
    for box in text:
        lightness[box] = ground
    return [
        box
        for pure in (_WHITE, _BLACK)
        if abs(pure - ground) > 2 * _BLACK
        for box in _in_corners((lightness - ground) / (pure - ground))
    ]


def _in_corners(ink: Array) -> list[Tile]:
    """The `ink` is 0 on the ground, and 1 where it is pure."""
    if not (is_pure := ink >= 1).any():
        return []
    boxes = ndimage.find_objects(parts := connected_parts(ink > _NEARLY))
    lows, highs = np.transpose([[(s.start, s.stop) for s in box] for box in boxes], (2, 0, 1))
    (heights, widths), side = (highs - lows).T, ink.size**0.5
    margins, sizes = np.minimum(lows, ink.shape - highs), np.bincount(parts.ravel())[1:]
    is_first = (heights >= max(_LEAST, _HEIGHTS[0] * side)) & (heights < _HEIGHTS[1] * side)
    is_first &= (margins.max(axis=1) < _CORNER * heights) & (margins.min(axis=1) > 0)
    if not len(firsts := np.intersect1d(np.flatnonzero(is_first), parts[is_pure] - 1)):
        return []
    first = firsts[heights[firsts].argmax()]
    beyond = np.maximum(lows[first] - lows, highs - highs[first]) / heights[first]
    own = np.flatnonzero(is_own := (beyond < (_LEVEL, _WIDEST)).all(axis=1))
    is_label = (
        max(_depth(parts[boxes[k]] == k + 1) for k in own) < _STROKE * heights[first] + 0.5
        and (heights[own] > heights[first] / 2).sum() <= _CHARACTERS
        and sizes[~is_own & (widths < _BAR * heights)].sum() < _ELSEWHERE * sizes[own].sum()
    )
    return [boxes[k] for k in own] if is_label else []


def _depth(own: Array) -> float:
    return float(ndimage.distance_transform_edt(np.pad(own, 1)).max())
