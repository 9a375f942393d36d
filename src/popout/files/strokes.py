"""Marks that were painted: coloured strokes, and trimaps."""

import colorsys

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.errors import InputError

# Distances between 8-bit RGB colours.
_SAME = 45
_DISTINCT = 90
_MOST_COLOURS = 24


def coloured_strokes(rgba: Array, photo: Array | None) -> tuple[Array, Array, str]:
    """Each pixel's stroke colour from 1, the colours by hue, and what they were painted on."""
    rgb = rgba[..., :3].astype(np.float32)
    if rgba.shape[-1] == 4:
        painted, ground = rgba[..., 3] > rgba[..., 3].max() / 2, "transparency"
    elif (
        photo is not None and np.median(changes := np.linalg.norm(rgb - photo, axis=-1)) < _SAME / 3
    ):
        painted, ground = changes > _SAME, "a copy of the image"
    else:
        paper = np.median(rgb.reshape(-1, 3), axis=0)
        painted, ground = np.linalg.norm(rgb - paper, axis=-1) > _SAME, "a plain ground"
    pixels = rgb[painted]
    # Soft edges and JPEG fringes change from one pixel to the next; paint does not.
    beside = [np.roll(rgb, step, axis)[painted] for axis in (-2, -3) for step in (1, -1)]
    alike = np.sum(
        [np.linalg.norm(pixels - other, axis=-1) < _SAME / 3 for other in beside], axis=0
    )
    colours = _paints(pixels, alike)
    distances = np.array([np.linalg.norm(pixels - colour, axis=-1) for colour in colours])
    if (
        not len(colours)
        or len(colours) > _MOST_COLOURS
        or (distances.min(axis=0) < _SAME).mean() < 0.2
    ):
        raise InputError(f"no strokes of flat colour were found on {ground}")
    labels = np.zeros(painted.shape, np.uint8)
    labels[painted] = np.where(distances.min(axis=0) < _SAME, distances.argmin(axis=0) + 1, 0)
    return labels, colours, ground


def _paints(pixels: Array, alike: Array) -> Array:
    """The commonest colours that fill an area, or else a line."""
    colours: list[Array] = []
    left = pixels[alike == 4] if (alike == 4).sum() > 0.02 * len(pixels) else pixels
    while len(left) and len(colours) <= _MOST_COLOURS:
        bins = (left // 16).astype(int) @ [256, 16, 1]
        commonest = bins == np.bincount(bins).argmax()
        colours.append(np.median(left[commonest], axis=0))
        left = left[np.linalg.norm(left - colours[-1], axis=-1) > _DISTINCT]
    if (alike == 4).sum() <= 0.02 * len(pixels):
        colours = [c for c in colours if not _is_blend(c, colours)]
    return np.array(
        sorted(colours, key=lambda colour: (colorsys.rgb_to_hsv(*colour / 255)[0] + 0.05) % 1)
    ).reshape(-1, 3)


def _is_blend(colour: Array, colours: list[Array]) -> bool:
    """Whether a thin line's colour is a paler or darker shade of a purer one."""
    hue, chroma = colorsys.rgb_to_hsv(*colour / 255)[0], np.ptp(colour)
    return any(
        np.ptp(other) > chroma
        and abs((colorsys.rgb_to_hsv(*other / 255)[0] - hue + 0.5) % 1 - 0.5) < 0.05
        for other in colours
    )


def trimap(unit: Array) -> Array | None:
    """1 where white and 2 where black, if there is a real grey area and not just soft edges."""
    black, white = unit < 0.15, unit > 0.85
    if not ndimage.minimum_filter(np.abs(unit - 0.5) < 0.2, 3).any():
        return None
    return np.where(white, 1, np.where(black, 2, 0))
