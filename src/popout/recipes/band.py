"""The pinned solve in a band of pixels around the borders of a coarser answer."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.methods.outcome import Outcome
from popout.methods.pinned import class_codes, settle, to_scores
from popout.scenes.pixel_affinity import PixelScales, pixel_affinity

_STRENGTH = 0.1  # Of a pixel's colour, in degrees.


def near_borders(labels: Array, reach: int) -> Array:
    """Where two positive labels are within `reach` pixels."""
    top = labels.max()
    grid = labels.astype(np.min_scalar_type(top))
    lowest = ndimage.minimum_filter(np.where(grid, grid, grid.max()), 2 * reach + 1)
    return ndimage.maximum_filter(grid, 2 * reach + 1) > lowest


def settle_band(
    colours: Array,
    kept: Array,
    spacing: tuple[float, ...],
    pins: Array,
    votes: Array,
    preference: Array | None,
    side: float = 1.0,
) -> Outcome:
    """`votes` are each kept pixel's shares for the classes, by its colour.

    `side` is the coarser answer's pixel, so that an enlarged image is smoothed like its original.
    """
    graph = pixel_affinity(colours, kept, np.array(spacing), PixelScales())
    classes = votes.shape[1]
    links = votes * (_STRENGTH / side) + (0 if preference is None else preference)
    x = settle(
        graph, classes, pins, links * graph.degrees.mean(), votes @ class_codes(classes), 1e-2
    )
    return Outcome.of_scores(to_scores(x))
