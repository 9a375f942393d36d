"""Cuts between notches that face each other, in a picture.

Where two convex things touch, their outline has a sharp notch at each end of the seam, however long
that is. So this parts what has no neck, such as capsules that lie side by side.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.measure import find_contours

from popout.engine.arrays import Array
from popout.fitted.objects import FITTED
from popout.methods.objects.midlines import as_places, places_of
from popout.methods.objects.roundness import moments, roundness, roundness_of
from popout.rounding.moves import numbered

SHARP = 0.6  # In radians: an outline turns less than this at a smooth waist.
_SCATTER = 0.35  # How much further than its like one notch may turn, by noise and the pixels.
_SMOOTH, _SPACING = 0.7, 0.5  # In pixels: the mask's blur, and the step along its outline.
_ARM, _SHORTEST_ARM = 0.4, 3.0  # How far a turn is followed each way: in depths, and in pixels.
_SEAM = 0.75  # In pixels. No step between neighbours leaps a line of this half-width.
_ENDS = 2.0  # In pixels: how far a notch may lie from the end of its seam.
_GAP = 0.2  # A fall in height, in contrasts.
_CRUMB = 3  # So few pixels between seams are no piece.
_SLABS = 6  # Of equal area, from a seam to a thing's far end.
_FLARE = (1.02, 1.6)  # A notched bar's width at its end, over that beside the notches.
_BLUNT = 0.82  # The same over its greatest.
_ASIDE = 0.2  # How far its midline may stray, in deviations across it.
_CONVEX = 0.94  # The least roundness of a piece.


class Notches(NamedTuple):
    """As complex numbers: x + iy, in units of a pixel's shorter side."""

    places: Array
    ways: Array  # Of length 1, and into the thing.
    turns: Array  # In radians.
    swept: Array  # The area that a ray from 0 sweeps along the outline, up to each.

    def sharper_than(self, turn: float) -> "Notches":
        return Notches(*(each[self.turns > turn] for each in self))


def notches_of(own: Array, steps: Array, reach: float | None = None) -> Notches:
    """The points at which the outer outline of the `own` pixels turns inwards the most, within a
    `reach` each way."""
    padded, steps = np.pad(own, 3), steps / steps.min()
    line = outline_of(ndimage.gaussian_filter(padded * 1.0, _SMOOTH) - 0.5, steps)
    reach = reach or _ARM * ndimage.distance_transform_edt(padded, steps).max()
    turns, arm = turns_along(line, max(reach, _SHORTEST_ARM))
    is_notch = (ndimage.maximum_filter1d(turns, 2 * arm + 1, mode="wrap") == turns) & (turns > 0)
    ways = np.exp(1j * (np.angle(line - np.roll(line, arm)) - turns / 2 + np.pi / 2))
    line = line - 3 * steps @ [1j, 1]
    swept = (np.roll(line, 1).conj() * line).imag.cumsum() / 2
    return Notches(*(each[is_notch] for each in (line, ways, turns, swept)))


def sharp_notches(own: Array, steps: Array, own_turn: float = 0.0) -> Notches | None:
    """If there are the two that a seam needs, and they turn more than a single thing's do."""
    if own.ndim != 2:
        return None
    notches = notches_of(own, steps).sharper_than(max(SHARP, own_turn + _SCATTER))
    return notches if len(notches.turns) >= 2 else None


def outline_of(heights: Array, steps: Array) -> Array:
    """Evenly spaced points of the longest line on which the heights are 0."""
    line = max(find_contours(heights, 0), key=len, default=np.zeros((1, 2))) * steps @ [1j, 1]
    along = np.r_[0, np.abs(np.diff(line)).cumsum()]
    return np.interp(np.arange(0, along[-1] + 1e-9, _SPACING), along, line)


def turns_along(line: Array, reach: float) -> tuple[Array, int]:
    """How far an outline turns inwards at each point, between those a `reach` before and after it;
    and that reach in points."""
    arm = max(round(reach / _SPACING), 1)
    return np.angle((line - np.roll(line, arm)) * (np.roll(line, -arm) - line).conj()), arm


def between_notches(own: Array, notches: Notches, heights: Array, steps: Array) -> Array | None:
    """Labels from 1 for the pieces of the `own` pixels, if seams part them into convex ones."""
    if not (seams := _facing(notches)):
        return None
    solid, is_seam = ndimage.binary_fill_holes(own), np.zeros_like(own)
    top = np.quantile(heights[own], 0.75)
    for start, end in seams:
        if (seam := seam_between(solid, start, end, steps)) is not None:
            # Round things leave a gap where their seams cross. The arms of a cross or star do not.
            if (crossing := seam & is_seam).any() and heights[crossing].min() > top - _GAP:
                return None
            is_seam |= seam
    if (pieces := pieces_between(own, is_seam, steps)).max() < 2:
        return None
    rounds = roundness(moments(pieces))[1:]
    return pieces if rounds.min() > _CONVEX and rounds.mean() > roundness_of(own) else None


def seam_between(solid: Array, start: complex, end: complex, steps: Array) -> Array | None:
    """The pixels along the line between two notches, unless it leaves the `solid` ones."""
    pixels = as_places(np.moveaxis(np.indices(solid.shape), 0, -1), steps)
    length, side = abs(end - start), steps.max() / steps.min()
    turned = (pixels - start) * length / (end - start)
    on_line = np.abs(turned.imag) < _SEAM * side
    beyond = (np.abs(turned.real - length / 2) - length / 2) / side
    return on_line & (beyond < _ENDS) if solid[on_line & (beyond < -_ENDS)].all() else None


def pieces_between(own: Array, is_seam: Array, steps: Array) -> Array:
    """Labels from 1. The seams' own pixels go with the nearest piece."""
    parts = ndimage.label(own & ~is_seam)[0]
    parts = numbered(parts.ravel() * (np.bincount(parts.ravel()) > _CRUMB)[parts.ravel()])
    if (parts := parts.reshape(own.shape)).max() < 2:
        return own * 1
    return own * parts[tuple(ndimage.distance_transform_edt(parts == 0, steps, False, True))]


def are_cut_in(own: Array, start: complex, end: complex, steps: Array) -> bool:
    """Whether two notches were cut into the sides of one straight bar. Both halves are then as wide
    at their far ends as anywhere, and a little narrower beside them. The notches of two things that
    touch are made by their corners or their tips."""
    places = places_of(own, steps)
    axis = np.exp(0.5j * np.angle(((places - places.mean()) ** 2).sum()))
    turned = (places - (start + end) / 2) / axis
    for half in (turned[turned.real > 0], turned[turned.real < 0]):
        if len(across := half.imag[np.abs(half.real).argsort()]) < 2 * _SLABS:
            return False
        slabs = np.array_split(across, _SLABS)
        middles, widths = np.transpose([(slab.mean(), slab.std()) for slab in slabs])
        is_flared = _FLARE[0] * widths[0] < widths[-1] < _FLARE[1] * widths[0]
        is_straight = np.ptp(middles) < _ASIDE * widths[-1]
        if not (is_flared and is_straight and widths[-1] > _BLUNT * widths.max()):
            return False
    return True


def _facing(notches: Notches) -> list[tuple[complex, complex]]:
    """The ends of the seams. Each notch has one at most, and short, straight ones come first."""
    chords = notches.places - notches.places[:, None]
    askew = np.abs(np.angle(chords * notches.ways.conj()[:, None]))
    askew = np.maximum(askew, askew.T)
    pairs = np.argwhere(np.triu(askew < FITTED.askew, 1))
    costs = (np.abs(chords) * (1 + askew))[tuple(pairs.T)]
    is_free, seams = np.ones(len(chords), bool), []
    for pair in pairs[costs.argsort()]:
        if is_free[pair].all():
            is_free[pair] = False
            seams.append(tuple(notches.places[pair]))
    return seams
