"""The objects that no level set shows: those pressed together, and those drawn as outlines.

One threshold gives their silhouette, which is cut at every neck.
"""

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.segmentation import watershed

from popout.engine.arrays import Array
from popout.methods.objects.clear_objects import ClearObjects
from popout.methods.objects.holes import of_hollow_parts
from popout.methods.objects.roundness import BALL, aspects, moments, roundness
from popout.scenes.blur import blurred
from popout.scenes.patch import free_borders, on_frame

_ROUND = 0.96  # The least roundness of a piece that had to be cut out.
_LEAST_RADIUS = 4.0  # In pixels: a neck between smaller things does not show.


def packed_objects(heights: Array, spacing: Array, marks: Array) -> tuple[ClearObjects, Array]:
    """The pieces, and the share of each one's border that is an edge."""
    # From the lowest, or heights that differ only by rounding would leave no room for bins.
    level = heights.min() + threshold_otsu(heights.ravel() - heights.min())
    chosen = heights > level
    gaps = ndimage.label(np.pad(~chosen, 1, constant_values=True))[0]
    is_hole = of_hollow_parts(chosen, (gaps > 1)[(slice(1, -1),) * chosen.ndim])
    solid = chosen | is_hole
    depths = blurred(ndimage.distance_transform_edt(solid, spacing), spacing.min() / spacing)
    peaks = (ndimage.maximum_filter(depths, 5) == depths) & (depths > _LEAST_RADIUS * spacing.min())
    pieces = watershed(-depths, ndimage.label(peaks)[0], mask=solid)
    sums, flat = moments(pieces), pieces.ravel()
    (faces, edges, falls), count = free_borders(pieces, heights), len(sums)
    ratios, rounds = aspects(sums, spacing), roundness(sums)
    columns = (
        (sums[:, 0, 0] * spacing.prod() / BALL[heights.ndim]) ** (1 / heights.ndim),
        falls,
        rounds,
        2 / (ratios + 1 / ratios),
        np.full(count, level),
        np.bincount(flat, marks.ravel(), count),
    )
    # Whole parts are level sets, and have had their say. The ground falls into ragged pieces.
    is_outline = np.bincount(flat, is_hole.ravel(), count) > sums[:, 0, 0] / 10
    is_new = np.where(edges < faces, rounds > _ROUND, is_outline)
    is_new[np.r_[0, on_frame(pieces)]] = False
    return ClearObjects(*(each[is_new] for each in columns)), (edges / np.maximum(faces, 1))[is_new]
