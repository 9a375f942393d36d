"""Whether a picture shows no more than uneven light, noise and the traces of compression."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.scenes.colour import to_unit
from popout.scenes.compression import BLOCK, banding_of, most_banding
from popout.scenes.image import Image
from popout.scenes.reduction import Reduction, interpolated
from popout.scenes.shading import has_a_spot, light_terms

# Heights run from 0 to 1.
_ROUGH, FINE = 4, 8  # The degrees of two fits to the light.
_DETAIL, _MISFIT = 0.15, 0.04  # What each may leave of a vignette or a beam, over its bend.
_CHANCE, _PATCHY = 9.0, 0.4  # What the noise and the banding may put between the two.
_ROUNDING = 0.0025  # What 8 bits may leave, where no noise evens it out.
_FLOOR, _BOLD = 5e-4, 0.15  # The least that is allowed for; and a spot that is no light.
_PEAK, _SPREAD = 6.0, 1.1  # The largest departure and the usual one, in deviations of the noise.
_FEWEST = 100  # Blocks.
_MEDIAN_STEP = 0.954  # Between two unit Gaussians.
# From RGB to brightness and two tints, so that a texture of light and shade hides no colour.
_OPPONENTS = np.array([[0.3, 0.59, 0.11], [0.5, -0.5, 0], [0.25, 0.25, -0.5]], np.float32).T


def is_blank(image: Image) -> bool:
    """In each channel and at each scale, the rest has to explain what the light leaves."""
    kept = np.ones(image.shape, bool) if image.mask is None else image.mask
    if kept.ndim != 2 or min(kept.shape) < 2 * BLOCK:
        return False
    blocks, is_whole = _reduced(image.sound_pixels, kept, BLOCK)
    if is_whole.sum() < _FEWEST:
        return False
    blocks = _heights(image, blocks)
    plane, rough, light = (fitted_light(blocks, is_whole, degree) for degree in (1, _ROUGH, FINE))
    bend, most = _size((light - plane)[is_whole]).max(), most_banding(image)
    least = np.hypot(_ROUNDING, _MISFIT * bend)
    # Nearly every picture fails this first, which is quick.
    if not _are_explained(blocks - light, is_whole, BLOCK, most, most, least):
        return False
    is_frame = ~ndimage.minimum_filter(is_whole, 3, mode="constant")
    if has_a_spot(light[is_whole], is_frame[is_whole], _BOLD + 2 * most):
        return False
    heights, noise = _heights(image, image.sound_pixels), _noise(blocks - light, is_whole)
    banding = banding_of(heights, most)
    rounding = np.maximum(_ROUNDING - _noise(heights, kept) / 4, 0)
    # The fine fit would follow much of a faint disc, but light has little need of it.
    chance = _CHANCE * noise / np.sqrt(is_whole.sum())
    patches = _PATCHY * np.maximum(np.maximum(banding, rounding) - noise, 0)
    allowed = np.hypot(np.hypot(chance, patches), _DETAIL * bend + _FLOOR)
    if (_size((light - rough)[is_whole]) > allowed).any():
        return False
    light = interpolated(
        np.pad(light, ((2, 2), (2, 2), (0, 0)), "reflect", reflect_type="odd"),
        [(np.arange(n) + 0.5) / BLOCK + 1.5 for n in kept.shape],
    )
    least = np.hypot(rounding, _MISFIT * bend) + _FLOOR
    # A JPEG's last blocks, which the frame cuts, ring more than the others.
    even = tuple(slice(n - n % BLOCK) for n in kept.shape)
    return _are_explained(
        (heights - light)[even], kept[even], 1, banding, most * banding.any(), least
    )


def _heights(image: Image, pixels: Array) -> Array:
    heights = to_unit(pixels, *image.levels)
    if image.is_colour:
        heights[..., :3] = heights[..., :3] @ _OPPONENTS
    return heights


def _reduced(values: Array, kept: Array, side: int) -> tuple[Array, Array]:
    """The means of blocks, and which are wholly kept."""
    even = tuple(slice(n - n % side) for n in kept.shape)
    blocks = Reduction(kept[even].shape, (side, side))
    return blocks.sums(values[even]) / side**2, blocks.sums(kept[even]) == side**2


def fitted_light(heights: Array, kept: Array, degree: int) -> Array:
    terms = light_terms((2 * np.indices(kept.shape).reshape(2, -1).T + 1) / kept.shape - 1, degree)
    own = terms[kept.ravel()]
    return (terms @ np.linalg.lstsq(own.T @ own, own.T @ heights[kept])[0]).reshape(heights.shape)


def _size(rows: Array) -> Array:
    return np.sqrt((rows**2).mean(axis=0))


def _pyramid(values: Array, kept: Array, side: int) -> Iterator[tuple[Array, Array, int]]:
    while kept.sum() >= _FEWEST / 2 and min(kept.shape) > 1:
        yield values, kept, side
        (values, kept), side = _reduced(values, kept, 2), 2 * side


def _are_explained(
    departures: Array,
    kept: Array,
    first: int,
    banding: Array | float,
    most: float,
    least: Array | float,
) -> bool:
    """`first` is the side of the blocks that are given. Departures may reach the usual `banding`,
    the `most` in places, and in any case the `least`."""
    noise = np.array(np.inf)
    for values, is_whole, side in _pyramid(departures, kept, first):
        # On large blocks, what the picture shows would pass for noise.
        noise = np.minimum(_noise(values, is_whole), 0.6 * noise if side > BLOCK else np.inf)
        # Within its blocks, a JPEG leaves bolder specks.
        rows, smallness = values[is_whole], max(BLOCK / side, 1)
        peak = np.hypot(
            np.hypot(_PEAK * noise, 2 * least) * np.sqrt(smallness), 2 * most * smallness
        )
        usual = np.hypot((_SPREAD + 2 / np.sqrt(len(rows))) * noise, 0.6 * np.hypot(banding, least))
        if (np.abs(rows) > peak).any() or (side >= BLOCK and (_size(rows) > usual).any()):
            return False
    return True


def _noise(heights: Array, kept: Array) -> Array:
    down = np.diff(heights, axis=0)[kept[1:] & kept[:-1]]
    steps = np.concatenate([down, np.diff(heights, axis=1)[kept[:, 1:] & kept[:, :-1]]])
    return np.median(np.abs(steps), axis=0) / _MEDIAN_STEP if len(steps) else steps.sum(axis=0)
