"""A few things on a ruled grid, as cells in a counting chamber. Its squares and its crossings would
outvote them."""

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
from popout.methods.objects.hairs import combed
from popout.methods.objects.midlines import places_of
from popout.methods.objects.roundness import moments, roundness
from popout.scenes.image import connected_parts

_RULED = 0.3  # The share of the slopes' energy that lies along two square directions.
_KNOT = 1.5  # The most depth of a crossing, over that of a line with a pixel more.
_DEEPER = 1.1  # That of a thing, over this.
_FULL = 0.9  # The share of its way that a line fills.
_MOST = 0.85  # The share of all thin parts that are such lines.
_ROUND = 0.93
_SMALL = 0.5  # Of a square. The lines spoil the shape of what is smaller.
_OTHERS = 0.4  # In contrasts: how far other things lie to the other side of the ground.
_TAKEN = 0.1  # A share of the lines.
_BARE = -0.4  # In contrasts over the level: the ground.
_COMB = 0.75  # The most, in radii.


def on_grid(voted: Kind, views: list[View], sample: Sample) -> Kind | None:
    """Their kind, if the `voted` one takes in the squares or the lines. `views` start with the
    bright one and the dark one."""
    if len(sample.steps) != 2 or not (kept := sample.marks > OUTSIDE / 2).any():
        return None
    heights = smoothed(views[0], sample, EVEN)[0]
    if (way := _way_of_lines(heights, sample.steps)) is None:
        return None
    even = smoothed(views[0], sample, shading_of(heights[..., None], kept))[0][kept]
    view = views[int(even.mean() < np.median(even))]
    shapes = Silhouettes(view, shading_of(smoothed(view, sample, EVEN)[0][..., None], kept), sample)
    kind = _between_lines(shapes, way) if shapes.chosen.any() else None
    if kind is None or _are_squares_marked(kind, sample):
        return None
    return kind if _is_misled(voted, kind, shapes) else None


def _is_misled(voted: Kind, kind: Kind, shapes: Silhouettes) -> bool:
    taken = voted.heights(shapes.sample) > 0
    lines = shapes.chosen & ~combed(shapes.chosen, shapes.sample.steps, kind.comb)
    has_lines = voted.comb < _COMB * kind.comb and taken[lines].sum() > _TAKEN * lines.sum()
    return bool(has_lines or taken[shapes.kept].mean() > 0.5 or 2 * voted.radius < kind.radius)


def _are_squares_marked(kind: Kind, sample: Sample) -> bool:
    strokes = connected_parts(sample.marks > 0)
    heights = ndimage.median(kind.heights(sample), strokes, range(1, strokes.max() + 1))
    return bool(np.less(heights, _BARE).sum() >= max(FEWEST, strokes.max() / 2))


def _way_of_lines(heights: Array, steps: Array) -> complex | None:
    down, across = (ndimage.gaussian_filter(heights, 1, order) for order in ((1, 0), (0, 1)))
    squares = (steps.min() * (across / steps[1] + 1j * down / steps[0])) ** 2
    energies = np.abs(squares) + 1e-9  # Mere rounding has no direction.
    mean = complex((squares / energies * squares).sum() / energies.sum())
    return (mean / abs(mean)) ** 0.25 if abs(mean) > _RULED else None


def _between_lines(shapes: Silhouettes, way: complex) -> Kind | None:
    """What is deeper than the crossings, if that is round things that lie anywhere."""
    chosen, steps = shapes.chosen, shapes.sample.steps
    depths = ndimage.distance_transform_edt(np.pad(chosen, 1), steps)[1:-1, 1:-1]
    (down, across), midline = _tracks(shapes, way), skeletonize(chosen)
    if not (crossings := down & across).any():
        return None
    knot = _KNOT * (float(np.quantile(depths[midline], 0.7)) + steps.max())
    parts, count = ndimage.label(crossings)
    usual = float(np.median(ndimage.maximum(depths, parts, range(1, count + 1))))
    knot = max(knot, usual + steps.max())
    cores = connected_parts(depths > _DEEPER * knot)
    if cores.max() < FEWEST or (down | across)[midline & (depths < knot)].mean() < _MOST:
        return None
    middles = tuple(
        np.transpose(ndimage.maximum_position(depths, cores, range(1, cores.max() + 1)))
    )
    areas = np.pi * depths[middles] ** 2 / steps.prod()
    room = np.median(np.bincount(ndimage.label(~chosen)[0].ravel())[1:])
    # Missing tiles have straight edges.
    is_round = (roundness(moments(cores))[1:] > _ROUND) & (
        _way_of_lines((cores > 0) * 1.0, steps) is None
    )
    is_round |= areas < _SMALL * room
    if is_round.mean() <= 0.5 or crossings[middles].mean() > 0.5:
        return None
    contrast = float(np.median(shapes.heights[cores > 0])) - shapes.ground
    others = shapes.heights[shapes.kept] < shapes.ground - _OTHERS * contrast
    if others.sum() > areas.sum():
        return None
    radius, level = float(np.median(depths[middles])), shapes.ground + contrast / 2
    comb = min(knot, _COMB * radius)
    return Kind(shapes.view, radius, contrast, level, shading=shapes.shading, comb=comb)


def _tracks(shapes: Silhouettes, way: complex) -> Array:
    """For each direction, the pixels on lines that run right across, as joints in a wall do not."""
    places = places_of(shapes.kept, shapes.sample.steps) / way
    filled = ndimage.maximum_filter(shapes.chosen, 3)[shapes.kept]
    tracks = np.zeros((2, *shapes.kept.shape), bool)
    for track, offsets in zip(tracks, (places.real, places.imag), strict=True):
        bins = (offsets - offsets.min()).round().astype(int)
        is_full = np.bincount(bins, filled) > _FULL * np.bincount(bins)
        track[shapes.kept] = ndimage.maximum_filter1d(is_full, 3)[bins]
    return tracks
