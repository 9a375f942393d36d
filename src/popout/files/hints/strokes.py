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
        painted, ground = _covered(rgba[..., 3]), "transparency"
    elif photo is not None and is_copy(rgb, photo):
        painted, ground = np.linalg.norm(rgb - photo, axis=-1) > _SAME, "a copy of the image"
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
    kept = _without_fringes(labels, len(colours))
    return (np.cumsum(kept) * kept).astype(np.uint8)[labels], colours[kept[1:]], ground


def is_copy(rgb: Array, photo: Array) -> bool:
    """Whether the photo explains most pixels, and more than a plain ground of its tone does."""
    rgb = rgb.astype(np.float32)
    like_photo, like_paper = (
        (np.linalg.norm(rgb - ground, axis=-1) < _SAME / 3).mean()
        for ground in (photo, np.median(rgb.reshape(-1, 3), axis=0))
    )
    return bool(like_photo > max(0.5, like_paper))


def _covered(alpha: Array) -> Array:
    """Over half of its own stroke's opacity, as one brush may be more opaque than another."""
    strokes, count = ndimage.label(alpha > alpha.max() / 8, np.ones((3,) * alpha.ndim))
    peaks = np.zeros(count + 1, alpha.dtype)
    np.maximum.at(peaks, strokes[strokes > 0], alpha[strokes > 0])
    return (alpha > peaks[strokes] / 2) & (peaks[strokes] > alpha.max() / 5)


def _without_fringes(labels: Array, count: int) -> Array:
    """Which labels are paint, and not a thin rim that smoothing or JPEG left along other paint."""
    sizes = np.bincount(labels.ravel(), minlength=count + 1)
    kept = np.arange(count + 1) > 0
    for label in 1 + np.argsort(sizes[1:]):
        own = labels == label
        if ndimage.minimum_filter(own, 3).sum() < 0.2 * sizes[label]:
            near = ndimage.maximum_filter(kept[labels] & ~own, 5)
            kept[label] = near[own].mean() < 0.6
    return kept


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
    if not ndimage.minimum_filter(np.abs(unit - 0.5) < 0.3, 3).any():
        return None
    return np.where(white, 1, np.where(black, 2, 0))
