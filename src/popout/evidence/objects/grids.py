"""Things on a ruled grid, as cells in a counting chamber or screws on graph paper. Its squares and
its crossings would outvote them, so the picture is read without it."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.engine.control import note
from popout.evidence.objects.silhouettes import Silhouettes
from popout.evidence.objects.views import View
from popout.evidence.objects.votes import EVEN, smoothed
from popout.evidence.objects.wholes import FEWEST
from popout.evidence.objects.windows import fence_of, pins_of, sample_of
from popout.evidence.plain_ground import shading_of
from popout.levels.samples import Sample
from popout.levels.tiled import Tiled
from popout.levels.unruled import Unruled
from popout.methods.objects.roundness import moments, roundness
from popout.problem import Problem
from popout.scenes.image import Image, connected_parts
from popout.scenes.ruling import ruling_of, square_way
from popout.scenes.tiling import whole_of

_TILED = 0.45  # The share of the things' outlines that runs in two square directions.
_UNBROKEN = 0.8  # The share of its way that one set of lines fills, over that of the other.
_ROUND = 0.9
_ASTRIDE = 0.2  # The share of the things that a line has to run through, unless they are round.
_CLEAR = 0.1  # A share of a thing. With more on each side of a line, it lies astride.
_BARE = 0.1  # In contrasts: the ground.


def without_grid(image: Tiled, problem: Problem) -> tuple[Tiled, Problem]:
    """They are unchanged unless things lie on a grid. `problem` is on the image's blocks."""
    coarse = problem.nodes
    assert isinstance(coarse, Image)
    if len(coarse.shape) != 2 or not (kept := ~fence_of(problem)).any():
        return image, problem

    def sample(pixels: Array) -> Sample:
        own = sample_of(image, pixels, pins_of(problem), ~kept, whole_of(image.shape))
        return replace(own, sides=image.blocks.factors)

    whole = sample(coarse.pixels)
    if (ruling := ruling_of(heights := whole.pixels.mean(axis=-1), kept, whole.steps)) is None:
        return image, problem
    lines = ruling.added(heights, whole.steps)
    ink = _ink(coarse.pixels[kept], ruling.sign * heights[kept], lines[kept])
    unruled = Unruled(image, ruling, ink)
    cleaned = unruled.cleaned(coarse.pixels, whole.steps)
    shapes = _what_is_left(sample(cleaned), kept)
    tops = ruling.tracks(heights, kept, whole.steps)
    tracks = tops > np.maximum(ruling.least, ndimage.maximum_filter(tops, 5, axes=(1, 2)) / 2)
    if _is_a_wall(lines, tops) or not _are_things(shapes, tracks) or _are_squares_marked(shapes):
        return image, problem
    note("the lines of a grid were left out")
    return unruled, replace(problem, nodes=coarse.with_pixels(cleaned))


def _ink(pixels: Array, heights: Array, lines: Array) -> Array:
    """From the ground to the boldest lines, over that step in height."""
    both = np.column_stack([pixels, heights])
    is_bold, is_ground = lines >= np.quantile(lines[lines > 0], 0.8), lines <= np.median(lines)
    steps = np.median(both[is_bold], axis=0) - np.median(both[is_ground], axis=0)
    return (steps[:-1] / (steps[-1] or 1)).astype(np.float32)


def _what_is_left(sample: Sample, kept: Array) -> Silhouettes:
    view = View("unlike the ground", (), tuple(np.median(sample.pixels[kept], axis=0)))
    return Silhouettes(view, shading_of(smoothed(view, sample, EVEN)[0][..., None], kept), sample)


def _is_a_wall(lines: Array, tops: Array) -> bool:
    """The upright joints between bricks break off at each row."""
    filled = np.minimum(lines, tops).sum(axis=(1, 2)) / (tops.sum(axis=(1, 2)) + 1e-9)
    return bool(filled.min() <= _UNBROKEN * filled.max())


def _are_things(shapes: Silhouettes, tracks: Array) -> bool:
    """They lie anywhere, unlike missing tiles, chips at their corners and cracks within them."""
    parts, sizes, is_thing = shapes.parts
    if len(ids := np.flatnonzero(is_thing)) < FEWEST:
        return False
    chosen, sums = is_thing[parts], moments(parts)[ids]
    middles = tuple(np.round(sums[:, 0, 1:] / sums[:, 0, :1]).astype(int).T)
    is_on_crossing = (tracks[0] & tracks[1])[middles].mean() > 0.5
    pieces = connected_parts(chosen & ~tracks.any(axis=0))
    hosts = np.zeros(pieces.max() + 1, int)
    hosts[pieces] = parts * (pieces > 0)
    is_side = np.bincount(pieces.ravel()) > _CLEAR * sizes[hosts]
    is_astride = np.bincount(hosts[is_side], minlength=len(sizes))[ids] > 1
    if is_on_crossing or square_way(chosen * 1.0, shapes.kept, shapes.sample.steps)[0] > _TILED:
        return False
    return bool(is_astride.mean() > _ASTRIDE or (roundness(sums) > _ROUND).mean() > 0.5)


def _are_squares_marked(shapes: Silhouettes) -> bool:
    strokes = connected_parts(shapes.sample.marks > 0)
    heights = ndimage.median(shapes.heights, strokes, range(1, strokes.max() + 1))
    return bool(np.less(heights, shapes.level(_BARE)).sum() >= max(FEWEST, strokes.max() / 2))
