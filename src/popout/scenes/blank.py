"""Whether a picture shows no more than uneven light, noise and the traces of compression."""

from collections.abc import Iterator

import numpy as np

from popout.engine.arrays import Array
from popout.scenes.colour import to_unit
from popout.scenes.image import Image
from popout.scenes.reduction import Reduction, interpolated
from popout.scenes.shading import light_terms

# Heights run from 0 to 1.
_ROUGH, _FINE = 4, 8  # The degrees of two fits to the light.
_DETAIL, _MISFIT = 0.15, 0.04  # What each may leave of a vignette or a beam, over its bend.
_CHANCE, _PATCHY = 9.0, 0.4  # What the noise and the banding may put between the two.
_ROUNDING = 0.006  # What 8 bits may leave, where no noise evens it out.
_BANDING, _LEVELS = 2.2, 32  # What a JPEG may leave, in levels; and the fewest up to its white.
_TINT = 0.4  # Compression spoils hue the most, so it counts only this much.
_PEAK, _SPREAD = 6.0, 1.1  # The largest departure and the usual one, in deviations of the noise.
_BLOCK = 8  # A JPEG's, in pixels. No noise has a coarser grain.
_SEAMS = 1.15  # The mean step between a JPEG's blocks, over that within them.
_FEWEST = 100  # Blocks.
_MEDIAN_STEP = 0.954  # Between two unit Gaussians.


def is_blank(image: Image) -> bool:
    """On blocks of every size, the rest has to explain what the light leaves."""
    kept = np.ones(image.shape, bool) if image.mask is None else image.mask
    if kept.ndim != 2 or min(kept.shape) < 2 * _BLOCK:
        return False
    blocks, is_whole = _reduced(image.sound_pixels, kept, _BLOCK)
    if is_whole.sum() < _FEWEST:
        return False
    blocks = _heights(image, blocks)
    plane, rough, light = (_light(blocks, is_whole, degree) for degree in (1, _ROUGH, _FINE))
    bend, banding = _size((light - plane)[is_whole]), _banding(image)
    # Nearly every picture fails this first, which is quick.
    if not _are_explained(blocks - light, is_whole, _BLOCK, max(banding, _ROUNDING), bend):
        return False
    heights = _heights(image, image.sound_pixels)
    floor = max(banding * _is_compressed(heights), _ROUNDING - _noise(heights, kept))
    # The fine fit would follow much of a faint disc, but light has little need of it.
    noise = _noise(blocks - light, is_whole)
    chance, patches = _CHANCE * noise / np.sqrt(is_whole.sum()), _PATCHY * max(floor - noise, 0)
    if _size((light - rough)[is_whole]) > np.linalg.norm([chance, _DETAIL * bend, patches]):
        return False
    light = interpolated(
        np.pad(light, ((2, 2), (2, 2), (0, 0)), "reflect", reflect_type="odd"),
        [(np.arange(n) + 0.5) / _BLOCK + 1.5 for n in kept.shape],
    )
    return _are_explained(heights - light, kept, 1, floor, bend)


def _heights(image: Image, pixels: Array) -> Array:
    heights = to_unit(pixels, *image.levels)
    if image.is_colour:
        colours = heights[..., :3]
        colours += (1 - _TINT) * (colours.mean(axis=-1, keepdims=True) - colours)
    return heights


def _reduced(values: Array, kept: Array, side: int) -> tuple[Array, Array]:
    """The means of blocks, and which are wholly kept."""
    even = tuple(slice(n - n % side) for n in kept.shape)
    blocks = Reduction(kept[even].shape, (side, side))
    return blocks.sums(values[even]) / side**2, blocks.sums(kept[even]) == side**2


def _light(heights: Array, kept: Array, degree: int) -> Array:
    terms = light_terms((2 * np.indices(kept.shape).reshape(2, -1).T + 1) / kept.shape - 1, degree)
    own = terms[kept.ravel()]
    return (terms @ np.linalg.lstsq(own.T @ own, own.T @ heights[kept])[0]).reshape(heights.shape)


def _size(heights: Array) -> float:
    return float(np.sqrt((heights**2).mean()))


def _pyramid(values: Array, kept: Array, side: int) -> Iterator[tuple[Array, Array, int]]:
    while kept.sum() >= _FEWEST / 2 and min(kept.shape) > 1:
        yield values, kept, side
        (values, kept), side = _reduced(values, kept, 2), 2 * side


def _are_explained(departures: Array, kept: Array, first: int, floor: float, bend: float) -> bool:
    noise = np.inf
    for values, is_whole, side in _pyramid(departures, kept, first):
        # On large blocks, what the picture shows would pass for noise.
        noise = min(_noise(values, is_whole), 0.6 * noise if side > _BLOCK else np.inf)
        heights = np.sqrt((values[is_whole] ** 2).mean(axis=-1))
        # A speck needs more contrast than a patch does.
        smallness = max(_BLOCK / side, 1)
        slack = np.hypot(floor * smallness, _MISFIT * bend)
        if heights.max() > np.hypot(_PEAK * noise * np.sqrt(smallness), 2 * slack):
            return False
        usual = np.hypot((_SPREAD + 2 / np.sqrt(len(heights))) * noise, 0.6 * slack)
        if side >= _BLOCK and _size(heights) > usual:
            return False
    return True


def _noise(heights: Array, kept: Array) -> float:
    steps = np.concatenate(
        [
            np.diff(heights, axis=0)[kept[1:] & kept[:-1]],
            np.diff(heights, axis=1)[kept[:, 1:] & kept[:, :-1]],
        ]
    )
    if not len(steps):
        return 0.0
    return float(np.sqrt((np.median(np.abs(steps), axis=0) ** 2).mean())) / _MEDIAN_STEP


def _is_compressed(heights: Array) -> bool:
    for axis in (0, 1):
        steps = np.abs(np.diff(heights, axis=axis)).mean(axis=(1 - axis, 2))
        phases = [np.mean(steps[first::_BLOCK]) for first in range(_BLOCK)]
        if max(phases) <= _SEAMS * np.median(phases):
            return False
    return True


def _banding(image: Image) -> float:
    """If the image were compressed. What has only two levels was drawn."""
    black, white = (each[0] for each in image.levels)
    if len(levels := np.unique(image.pixels[::7, ::7])) < _LEVELS:
        levels = np.unique(image.pixels)
    level = np.diff(levels.astype(float)).min() if len(levels) > 2 else 0
    return float(_BANDING * level / (white - black) * (white > _LEVELS * level))
