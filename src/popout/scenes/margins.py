"""The picture within a margin: black bars, a white border, or the dark around a lens's field."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.scenes.image import Image
from popout.scenes.tiling import Tile

_SAME = 6.0  # Colours this near are the margin's, where white is 100.
_BLACK, _WHITE, _TINT = 12.0, 85.0, 10.0
_BARE, _FILLED = 0.97, 0.6  # The margin's share of a line in it; the picture's of one at its edge.
_RIM = 3  # Pixels that blur and compression may have mixed.
_LEAST, _LEAST_BETWEEN_BARS = 0.5, 0.25  # The picture's share of the whole.
_EVEN = 1.6  # The ratio of a border's widths, which a thing on a white ground would seldom keep to.
_PLAIN, _VARIED = 4.0, 0.25  # The spread of colours on an edge; and that in a field, over its step.
_SAMPLES, _LIVELY = 50, 1.5  # Along a side; and the usual bend in colour along a photo's edge.
_BAND = 25.0  # A step in colour that runs straight across a design, as no horizon quite does.
_CUT = 1.04  # The least width or height of a lens's field, over the frame's.
_OFF, _ON_RIM = 0.02, 0.7  # From an oval's rim, in radii; and the outline's share that is nearer.


def within_margin(image: Image) -> tuple[Image, Tile] | None:
    """The picture and its place, if the image has a margin."""
    if len(image.shape) != 2 or image.mask is not None or min(image.shape) < 20 * _RIM:
        return None
    colours = image.steady_colours
    corners = colours[np.ix_([1, -2], [1, -2])].reshape(4, -1)
    own = np.median(corners, axis=0)
    is_alike = np.linalg.norm(corners - own, axis=1).max() < _SAME
    if not is_alike or _BLACK < own[0] < _WHITE or np.abs(own[1:3]).sum() > _TINT:
        return None
    is_shown = np.linalg.norm(colours - own, axis=-1) > _SAME
    lines = [np.flatnonzero(is_shown.mean(axis) > 1 - _BARE) for axis in (1, 0)]
    if min(map(len, lines)) < 10 * _RIM:
        return None
    box = tuple(slice(each[0] + _RIM, each[-1] + 1 - _RIM) for each in lines)
    widths = np.array(
        [(each[0], n - 1 - each[-1]) for each, n in zip(lines, image.shape, strict=True)]
    )
    is_black, is_spanned = own[0] <= _BLACK, not widths.all()
    field = _oval(is_shown) if is_black and is_spanned else None
    if field is not None:
        is_photo = _is_a_field(colours[box], field[box], own)
    else:
        # A shop shows its boxes and books between white bars.
        is_photo = _is_bordered(is_shown[box], widths, is_shown.size) and (
            is_black if is_spanned else not _is_designed(colours[box])
        )
    return (image.cropped(box, None if field is None else field[box]), box) if is_photo else None


def _is_a_field(colours: Array, field: Array, margin: Array) -> bool:
    """A plate has one colour all along its edge, and the moon nearly one throughout."""
    edge, rows = colours[field & ~ndimage.binary_erosion(field)], colours[field]
    if np.quantile(np.linalg.norm(edge - np.median(edge, axis=0), axis=1), 0.8) < _PLAIN:
        return False
    spread, step = np.linalg.norm(rows.std(axis=0)), np.linalg.norm(rows.mean(axis=0) - margin)
    return bool(spread > _VARIED * step)


def _is_designed(colours: Array) -> bool:
    """A card, an icon or a cover is smooth along its edge, or has a band from side to side."""
    side = max(int(np.sqrt(colours[..., 0].size) / _SAMPLES), 2)
    bends = []
    for lines in (colours, colours.swapaxes(0, 1)):
        steps = np.linalg.norm(lines[_RIM:] - lines[:-_RIM], axis=-1)
        if np.quantile(steps, 0.08, axis=1)[_RIM:-_RIM].max() > _BAND:
            return True
        for strip in (lines[:side], lines[-side:]):
            means = ndimage.uniform_filter1d(strip.mean(axis=0), side, axis=0)[::side]
            bends.append(np.linalg.norm((means[4:] + means[:-4]) / 2 - means[2:-2], axis=1))
    return bool(np.median(np.concatenate(bends)) < _LIVELY)


def _is_bordered(is_shown: Array, widths: Array, size: int) -> bool:
    """`widths` has the margin's two along each axis."""
    edges = np.array([[is_shown.take(end, axis).mean() for end in (0, -1)] for axis in (0, 1)])
    is_wide = widths > 0
    if not is_wide.any() or edges[is_wide].mean() < _FILLED:
        return False
    if not is_wide.all():
        are_bars = is_wide.all(axis=1).any() and is_wide.sum() == 2
        return bool(are_bars and is_shown.size > _LEAST_BETWEEN_BARS * size)
    # An instant print is wider at its foot.
    narrowest, _, third, _ = np.sort(widths.ravel())
    return bool(is_shown.size > _LEAST * size and third < _EVEN * narrowest + _RIM)


def _oval(is_shown: Array) -> Array | None:
    """The upright oval that most of the outline follows. Dark parts of the picture bite into it.
    The frame has to cut it, as it does no planet or ball that was cropped with care."""
    ends = []
    for axis in (0, 1):
        lines = np.moveaxis(is_shown, axis, 1)
        for depths, is_far in (
            (lines.argmax(axis=1), False),
            (lines[:, ::-1].argmax(axis=1), True),
        ):
            along = np.flatnonzero(depths)
            across = lines.shape[1] - 1 - depths[along] if is_far else depths[along]
            ends.append(np.column_stack([along, across] if axis else [across, along]))
    if len(outline := np.concatenate(ends)) < sum(is_shown.shape) / 2:
        return None

    def terms(places: Array) -> Array:
        offsets = 2 * places / is_shown.shape - 1
        return np.concatenate([offsets**2, offsets], axis=-1)

    own, used = terms(outline), np.ones(len(outline), bool)
    for _ in range(8):
        misses = own @ (fit := np.linalg.lstsq(own[used], np.ones(used.sum()))[0]) - 1
        used = misses > min(-_OFF, np.quantile(misses[used], 0.15))
    if fit[:2].min() <= 0 or (np.abs(misses) < 2 * _OFF).mean() < _ON_RIM:
        return None
    squares, slopes = fit[:2], fit[2:]
    radii = np.sqrt((1 + (slopes**2 / squares).sum() / 4) / squares)
    if radii.max() < _CUT:
        return None
    field = terms(np.moveaxis(np.indices(is_shown.shape), 0, -1)) @ fit < 1
    return (
        ndimage.minimum_filter(field, 2 * _RIM + 1) if field.mean() > _LEAST_BETWEEN_BARS else None
    )
