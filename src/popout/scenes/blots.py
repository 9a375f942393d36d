"""Blots: small patches of ink that stand free on a plain ground, such as dots and letters."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from popout.engine.arrays import Array
from popout.engine.threads import in_parallel

_WIDEST = 0.025  # A stroke, over the image's side.
_FAINTEST = 20.0  # In lightness, of which white has 100.
_INKED = 0.4  # Of the deepest ink nearby. Below a half, so that hairlines hold a letter together.
_PLAIN = 0.1  # How far the ground may vary, over the ink's depth.


class Blots(NamedTuple):
    """One row each. Lengths are in pixels."""

    lows: Array  # The box's first corner,
    highs: Array  # and the one just past its last.
    grounds: Array
    inks: Array  # The unit step in colour from the ground, which a thin stroke shares with a thick.
    solidity: Array  # The area over that of the ellipse with its moments: near 1 if it is convex.
    moments: Array  # (blots, 2, 2), about the centre.
    outlines: Array  # With those of its holes.
    counters: Array  # The area of the largest hole, over that of the box.
    cores: Array  # Where the ink is thickest,
    radii: Array  # and how far the ground is from there.


def find_blots(colours: Array) -> Blots:
    """In a picture whose first channel is lightness: the dark ones, then the light ones."""
    found = in_parallel(_darker, [(colours, sign * colours[..., 0]) for sign in (1, -1)])
    return Blots(*map(np.concatenate, zip(*found, strict=True)))


def _darker(colours: Array, lightness: Array) -> Blots:
    window = 2 * max(round(_WIDEST * lightness.size**0.5 / 2), 2) + 1
    depths = ndimage.grey_closing(lightness, window) - lightness
    deepest = ndimage.maximum_filter(depths, 5)
    is_ink = depths > np.maximum(_INKED * deepest, _FAINTEST)
    labels, count = ndimage.label(is_ink, np.ones((3, 3)))
    owners, weights = labels[is_ink] - 1, (depths[is_ink] / deepest[is_ink]).astype(float)

    def means(rows: Array, owners: Array, weights: Array) -> Array:
        sums = np.column_stack([np.bincount(owners, weights * each, count) for each in rows.T])
        return sums / (np.bincount(owners, weights, count)[:, None] + 1e-12)

    # The ground is read two pixels away, past the blur of the ink's edge.
    around = ndimage.maximum_filter(labels, 5) * ~ndimage.maximum_filter(is_ink, 3)
    rim, beside = colours[around > 0], around[around > 0] - 1
    grounds = means(rim, beside, np.ones(len(rim)))
    unrest = means(np.abs(rim[:, :1] - grounds[beside, :1]), beside, np.ones(len(rim)))[:, 0]
    steps = means(colours[is_ink], owners, weights) - grounds
    is_free = (unrest < _PLAIN * np.abs(steps[:, 0])) & (np.bincount(beside, minlength=count) > 0)

    places = np.argwhere(is_ink)
    lows, highs = np.full((count, 2), lightness.size), np.zeros((count, 2), int)
    np.minimum.at(lows, owners, places)
    np.maximum.at(highs, owners, places + 1)
    offsets = places - means(places, owners, weights)[owners]
    products = (offsets[:, :, None] * offsets[:, None]).reshape(-1, 4)
    moments = means(products, owners, weights).reshape(-1, 2, 2) + np.eye(2) / 12
    solidity = np.bincount(owners, weights, count) / (4 * np.pi * np.linalg.det(moments) ** 0.5)
    inks = steps / (np.linalg.norm(steps, axis=1, keepdims=True) + 1e-12)
    # Of a photo's blots few stand free, and only those are worth measuring.
    is_kept = np.r_[False, is_free][labels]
    owners, places = owners[is_free[owners]], places[is_free[owners]]
    insides = KDTree(np.argwhere(ndimage.maximum_filter(is_kept, 3) & ~is_kept)).query(places)[0]
    lasts = np.bincount(owners, minlength=count)[is_free].cumsum() - 1
    cores = np.lexsort((insides, owners))[lasts]
    edges = _outlines_and_counters(is_kept, places, owners, (highs - lows).prod(axis=1))
    columns = (each[is_free] for each in (lows, highs, grounds, inks, solidity, moments, *edges))
    return Blots._make([*columns, places[cores], insides[cores]])


def _outlines_and_counters(is_ink: Array, places: Array, owners: Array, boxes: Array) -> Array:
    """Crofton's formula gives a length from how often lines in four directions leave the ink."""
    gaps = ndimage.label(~np.pad(is_ink, 1))[0]
    areas, (outlines, counters) = np.bincount(gaps.ravel()), (found := np.zeros((2, len(boxes))))
    for step in ((0, 1), (1, 0), (1, 1), (1, -1)):
        beside = gaps[tuple((places + 1 + step).T)]
        outlines += np.bincount(owners, beside > 0, len(boxes)) * np.pi / 4 / np.hypot(*step)
        shares = areas[beside] / boxes[owners]
        np.maximum.at(counters, owners, shares * ((beside > 0) & (shares < 1)))
    return found
