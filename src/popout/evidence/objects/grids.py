"""A few things on a ruled grid, as cells in a counting chamber. Its squares and its crossings would
outvote them."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from popout.engine.arrays import Array
from popout.evidence.objects.kind import Kind
from popout.evidence.objects.silhouettes import Silhouettes
from popout.evidence.objects.views import View
from popout.evidence.objects.votes import EVEN, OUTSIDE, smoothed
from popout.evidence.objects.wholes import FEWEST
from popout.evidence.plain_ground import shading_of
from popout.levels.samples import Sample
from popout.methods.objects.hairs import thin_parts
from popout.methods.objects.roundness import moments, roundness
from popout.scenes.image import connected_parts

_RULED = 0.3  # The share of the slopes' energy that lies along two square directions.
_KNOT = 1.5  # The most depth of a crossing, over that of a line with a pixel more.
_DEEPER = 1.1  # That of a thing, over this.
_LONG, _MOST = 0.5, 0.6  # A line's extent, in the picture's sides; and their share of the midlines.
_ROUND = 0.9
_COMB = (0.6, 0.75)  # In radii.


def on_grid(views: list[View], sample: Sample) -> Kind | None:
    """`views` start with the bright one and the dark one."""
    if len(sample.steps) != 2 or not (kept := sample.marks > OUTSIDE / 2).any():
        return None
    heights = smoothed(views[0], sample, EVEN)[0]
    if not _is_ruled(heights, sample.steps):
        return None
    shading = shading_of(heights[..., None], kept)
    even = smoothed(views[0], sample, shading)[0][kept]
    view = views[int(even.mean() < np.median(even))]
    shapes = Silhouettes(view, shading_of(smoothed(view, sample, EVEN)[0][..., None], kept), sample)
    return _between_lines(shapes) if shapes.chosen.any() else None


def _between_lines(shapes: Silhouettes) -> Kind | None:
    """What is deeper than the crossings, if that is a few round things beside long lines."""
    chosen, steps = shapes.chosen, shapes.sample.steps
    depths = ndimage.distance_transform_edt(chosen, steps)
    line = float(np.quantile(depths[midline := skeletonize(chosen)], 0.7))
    knot = _KNOT * (line + steps.max())
    if (cores := connected_parts(depths > _DEEPER * knot)).max() < FEWEST:
        return None
    thin, extents = thin_parts(chosen, steps, knot)
    is_line = extents > _LONG * (chosen.shape * steps).min()
    bodies = roundness(moments(connected_parts(chosen & (thin == 0))))[1:]
    if is_line[thin[midline]].mean() < _MOST or np.median(bodies) < _ROUND:
        return None
    radius = float(np.median(ndimage.maximum(depths, cores, np.arange(cores.max()) + 1)))
    contrast = float(np.median(shapes.heights[cores > 0])) - shapes.ground
    kind = Kind(shapes.view, radius, contrast, shapes.ground + contrast / 2, shading=shapes.shading)
    return replace(kind, comb=min(max(knot, _COMB[0] * radius), _COMB[1] * radius))


def _is_ruled(heights: Array, steps: Array) -> bool:
    down, across = (ndimage.gaussian_filter(heights, 1, order) for order in ((1, 0), (0, 1)))
    squares = (across / steps[1] + 1j * down / steps[0]) ** 2
    energies = np.abs(squares) + 1e-30
    return bool(np.abs((squares / energies * squares).sum()) > _RULED * energies.sum())
