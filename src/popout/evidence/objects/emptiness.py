"""Whether what won the survey is only noise, uneven light or the traces of compression."""

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.objects.views import View
from popout.evidence.objects.votes import EVEN, smoothed, typical, votes_in
from popout.levels.samples import Sample
from popout.scenes.blank import FINE, fitted_light, is_blank
from popout.scenes.compression import banding_of, most_banding
from popout.scenes.image import Image

_BROAD = 0.1  # A radius, over the picture's shorter side. In a blank one, that is the light.
_SKEW, _JPEG_SKEW = 0.3, 0.4
_PEAK = 1.6  # The highest speck, over the deepest.
_RINGING, _ONE_LEVEL = 4.0, 0.5  # Contrasts of a JPEG's specks, over that of its boldest bands.


def is_empty(
    view: View, radius: float, showing: list[Sample], closest: Sample, blocks: Image
) -> bool:
    """`showing` are the samples at the scale of the `radius`, and `closest` is not reduced."""
    heights = [smoothed(view, each, EVEN)[0].astype(float) for each in showing]
    if all(map(_is_gaussian, heights)):
        return True
    # Small faint things, or packed ones, can pass for blank too. So that alone is not enough.
    if not blocks.remembered(is_blank):
        return False
    if radius > _BROAD * np.multiply(blocks.shape, blocks.spacing).min():
        return True
    evened = [each - _light(each) for each in heights]
    if all(map(_is_gaussian, evened)):
        return True
    most = most_banding(blocks)
    if not (banding_of(closest.pixels, most).any() and len(votes := votes_in(view, showing))):
        return False
    # A JPEG's specks have long tails, but as many go down as up.
    bound = _RINGING if all(map(_is_even, evened)) else _ONE_LEVEL
    return typical(votes, "contrast", radius) < bound * most


def _is_even(heights: Array) -> bool:
    return abs(_moment(heights, 3)) < _JPEG_SKEW and bool(heights.max() < -_PEAK * heights.min())


def _light(heights: Array) -> Array:
    return fitted_light(heights, np.ones(heights.shape, bool), FINE)


def _is_gaussian(heights: Array) -> bool:
    """Blurred noise has round blobs too, but no skew and no long tails."""
    has_peak = heights.max() >= heights.mean() + 6 * heights.std()
    return abs(_moment(heights, 3)) < _SKEW and abs(_moment(heights, 4) - 3) < 0.6 and not has_peak


def _moment(heights: Array, power: int) -> float:
    return float((((heights - heights.mean()) / (heights.std() + 1e-30)) ** power).mean())
