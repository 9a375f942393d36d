"""The borders of an image's cells that only its labels and captions draw."""

import numpy as np
from scipy import ndimage
from skimage.draw import disk

from popout.engine.arrays import Array
from popout.scenes.blots import Blots, find_blots
from popout.scenes.cells import Cells
from popout.scenes.lettering import print_and_dots

_BLUR = 2  # Pixels that a letter tints around its box.
_BLANK = 4.0  # In Lab. A cell this near the ground's colour shows nothing else.
_LONGEST = 0.2  # Of the image's side: a blot that may be a letter or a word.
_DOT_SAY = 10.0  # A word's outline may be so many times as long as a dot's.
_EDGE = 1.3  # In lightness a pixel: steeper than noise or uneven light, once blurred.
_OUTLINE = 3.0  # Times the side: the pixels on the edges of a small shape.


def printed_borders(cells: Cells, colours: Array, reach: float) -> Array:
    """1 for each border that lies within `reach` of print, and parts nothing else. None does where
    there is nothing else to see, since the print is then the subject. A dot's borders are far
    below 0, so that they outweigh those of a word that the dot's blur runs into."""
    ends, side = np.array([cells.borders.first, cells.borders.second]), cells.grid.size**0.5
    found = np.zeros(ends.shape[1])
    if cells.grid.ndim != 2:
        return found
    blots = find_blots(colours)
    chosen, is_dot = print_and_dots(blots, colours[..., 0])
    if not chosen.any() or not _shows_more(colours, blots, side):
        return found
    left = cells.means(_erased(colours, blots, chosen, _BLUR))
    paper = _erased(np.full_like(colours, np.nan), blots, chosen, round(reach / cells.steps.min()))
    shares = cells.means(np.isfinite(paper[..., 0]))
    grounds = cells.means(np.nan_to_num(paper)) / (shares[:, None] + 1e-12)
    for own in ends:
        steps = np.linalg.norm(left[ends] - grounds[own], axis=-1)
        found[(shares[own] > 0) & (steps.max(axis=0) < _BLANK)] = 1
    dots = np.zeros(cells.grid.shape)
    for core, radius in zip(blots.cores[is_dot], blots.radii[is_dot], strict=True):
        dots[disk(core, radius, shape=dots.shape)] = 1
    return np.where((cells.means(dots)[ends] > 0.5).any(axis=0) & (found == 0), -_DOT_SAY, found)


def _shows_more(colours: Array, blots: Blots, side: float) -> bool:
    """Whether edges are left once all that may be print is erased, with its ringing."""
    is_short = (blots.highs - blots.lows).max(axis=1) < _LONGEST * side
    lightness = _erased(colours, blots, is_short, 2 * _BLUR)[..., 0]  # A JPEG's hues bleed further.
    slopes = ndimage.gaussian_gradient_magnitude(lightness, _BLUR)
    return bool(np.count_nonzero(slopes > _EDGE) > _OUTLINE * side)


def _erased(colours: Array, blots: Blots, chosen: Array, margin: int) -> Array:
    """With each chosen blot's box, and a margin, in the colour of its ground."""
    colours = colours.copy()
    # The largest last: the hole in a letter is a blot too, and its ground is the ink.
    order = np.argsort((blots.highs - blots.lows).prod(axis=1), kind="stable")
    for k in order[chosen[order]]:
        box = map(slice, np.maximum(blots.lows[k] - margin, 0), blots.highs[k] + margin)
        colours[tuple(box)] = blots.grounds[k]
    return colours
