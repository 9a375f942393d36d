"""Clumps that are a few discs. Three or more that meet in the middle have no neck to be cut at."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array

ELLIPSE = 0.985  # A rounder thing has no lobes.
_OUTWARDS = 0.5  # Added to the depth for each step from a clump's middle, to find its lobes.
_LEAST = 0.4  # A lobe's depth, over the clump's.
_EXPLAINED = 0.92  # The IoU of a clump and its discs.
_APART = 0.72  # The least distance between two discs, over the sum of their radii.


class Lobes(NamedTuple):
    radii: Array
    labels: Array  # Each pixel's disc, from 1.


def lobes_of(own: Array, steps: Array, explained: float = _EXPLAINED) -> Lobes | None:
    """The two or more discs that make up the `own` pixels, if any do."""
    places = np.moveaxis(np.indices(own.shape), 0, -1) * steps
    depths = ndimage.distance_transform_edt(np.pad(own, 1), steps)[(slice(1, -1),) * own.ndim]
    relief = depths + _OUTWARDS * np.linalg.norm(places - places[own].mean(axis=0), axis=-1)
    is_free = (ndimage.maximum_filter(relief * own, 3) == relief) & (depths > _LEAST * depths.max())
    centres, beyond = [], []  # How far each pixel lies outside each disc.
    while is_free.any():
        centres.append(centre := np.unravel_index((relief * is_free).argmax(), own.shape))
        beyond.append(np.linalg.norm(places - places[centre], axis=-1) - depths[centre])
        is_free &= beyond[-1] + depths[centre] > _APART * (depths + depths[centre])
    if len(centres) < 2:
        return None
    covered = ndimage.binary_fill_holes(np.min(beyond, axis=0) < steps.min() / 3)
    if (own & covered).sum() < explained * (own | covered).sum():
        return None
    radii = np.array([depths[centre] for centre in centres])
    return Lobes(radii, own * (np.argmin(beyond, axis=0) + 1))
