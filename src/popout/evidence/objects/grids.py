"""Things on a ruled grid, as cells in a counting chamber or screws on graph paper. Its squares and
its crossings would outvote them, so the picture is read without it."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.engine.control import note
from popout.evidence.objects.flaws import are_things
from popout.evidence.objects.silhouettes import Silhouettes
from popout.evidence.objects.views import View
from popout.evidence.objects.votes import EVEN, smoothed
from popout.evidence.objects.wholes import FEWEST
from popout.evidence.objects.windows import fence_of, pins_of, sample_of
from popout.evidence.plain_ground import shading_of
from popout.levels.samples import Sample
from popout.levels.tiled import Tiled
from popout.levels.unruled import Unruled
from popout.problem import Problem
from popout.scenes.image import Image, connected_parts
from popout.scenes.ruling import ruling_of
from popout.scenes.tiling import whole_of

_UNBROKEN = 0.8  # The share of its way that one set of lines fills, over that of the other.
_MARGIN, _SAME = 0.04, 0.3  # A share of the picture; and one of the lines' height.
_BARE = 0.1  # In contrasts: the ground.
_REMNANT, _FAINT = 25.0, 0.5  # In deviations of the ground that is left, and in contrasts.


def without_grid(image: Tiled, problem: Problem) -> tuple[Tiled, Problem, float]:
    """They are unchanged unless things lie on a grid. `problem` is on the image's blocks. The third
    is the contrast below which a blob may be a remnant of the lines."""
    coarse = problem.nodes
    assert isinstance(coarse, Image)
    if len(coarse.shape) != 2 or not (kept := ~fence_of(problem)).any():
        return image, problem, 0.0

    def sample(pixels: Array, kept: Array) -> Sample:
        own = sample_of(image, pixels, pins_of(problem), ~kept, whole_of(image.shape))
        return replace(own, sides=image.blocks.factors)

    whole = sample(coarse.pixels, kept)
    if (found := ruling_of(heights := whole.pixels.mean(axis=-1), kept, whole.steps)) is None:
        return image, problem, 0.0
    ruling, lines, enclosed = found
    tops = ruling.tracks(heights, kept, whole.steps)
    if _is_a_wall(lines, tops):
        return image, problem, 0.0
    ink = _ink(coarse.pixels[enclosed], ruling.sign * heights[enclosed], lines[enclosed])
    unruled = Unruled(image, ruling, ink)
    cleaned = unruled.cleaned(coarse.pixels, lines)
    tracks = tops > np.maximum(ruling.least, ndimage.maximum_filter(tops, 5, axes=(1, 2)) / 2)
    # A desk beside the paper would outshine the things on it.
    sheet = ndimage.minimum_filter(
        enclosed, 2 * np.ceil(ruling.width / whole.steps).astype(int) + 1
    )
    looks = (_what_is_left(sample(cleaned, each), each) for each in (sheet, kept) if each.any())
    has_gaps = _are_gaps(heights, lines, kept & ~enclosed)
    shapes = next(
        (each for each in looks if are_things(each, tracks, ruling.width, has_gaps)), None
    )
    if shapes is None or _are_squares_marked(shapes):
        return image, problem, 0.0
    note("the lines of a grid were left out")
    # Even a few remnants would outvote one or two things.
    most = _REMNANT * shapes.noise if shapes.parts[2].sum() >= FEWEST else np.inf
    remnant = min(most, _FAINT * shapes.contrast)
    return unruled, replace(problem, nodes=coarse.with_pixels(cleaned)), remnant


def _ink(pixels: Array, heights: Array, lines: Array) -> Array:
    """From the ground to the boldest lines, over that step in height."""
    both = np.column_stack([pixels, heights])
    is_bold, is_ground = lines >= np.quantile(lines[lines > 0], 0.8), lines <= np.median(lines)
    steps = np.median(both[is_bold], axis=0) - np.median(both[is_ground], axis=0)
    return (steps[:-1] / (steps[-1] or 1)).astype(np.float32)


def _what_is_left(sample: Sample, kept: Array) -> Silhouettes:
    view = View("unlike the ground", (), tuple(np.median(sample.pixels[kept], axis=0)))
    return Silhouettes(view, shading_of(smoothed(view, sample, EVEN)[0][..., None], kept), sample)


def _are_gaps(heights: Array, lines: Array, is_outside: Array) -> bool:
    """Between keys or tiles, the same ground shows as around them."""
    is_bold = lines >= (top := np.quantile(lines[lines > 0], 0.8))
    is_same = np.abs(heights - np.median(heights[is_bold])) < _SAME * top
    return bool((is_outside & is_same & (lines < top / 4)).mean() > _MARGIN)


def _is_a_wall(lines: Array, tops: Array) -> bool:
    """The upright joints between bricks break off at each row."""
    filled = np.minimum(lines, tops).sum(axis=(1, 2)) / (tops.sum(axis=(1, 2)) + 1e-9)
    return bool(filled.min() <= _UNBROKEN * filled.max())


def _are_squares_marked(shapes: Silhouettes) -> bool:
    strokes = connected_parts(shapes.sample.marks > 0)
    heights = ndimage.median(shapes.heights, strokes, range(1, strokes.max() + 1))
    return bool(np.less(heights, shapes.level(_BARE)).sum() >= max(FEWEST, strokes.max() / 2))
