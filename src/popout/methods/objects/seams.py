"""The ways in which a straight seam between two notches may cut a clump in two."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.methods.objects.notches import SHARP, notches_of, pieces_between, seam_between

_NOTCHES = 150  # The sharpest so many are paired.
_TRIED = 100  # The shortest so many seams.
_POINTS = 24  # Along a seam, to measure it.


def cuts_of(own: Array, steps: Array, reach: float, least: float) -> Iterator[tuple[float, Array]]:
    """Each seam's length and its two pieces, shortest first. Notches turn within the `reach`, and
    each piece has over the `least` pixels. Lengths are in a pixel's shorter sides."""
    solid, notches = ndimage.binary_fill_holes(own), notches_of(own, steps, reach)
    notches = notches.sharper_than(np.sort(np.r_[notches.turns, [SHARP] * _NOTCHES])[-_NOTCHES])
    starts, ends = notches.places[pairs := np.array(np.triu_indices(len(notches.places), 1))]
    areas = np.abs(np.diff(notches.swept[pairs], axis=0)[0] + (ends.conj() * starts).imag / 2)
    sizes = areas * steps.min() / steps.max()
    is_wide = np.minimum(sizes, solid.sum() - sizes) > least
    starts, ends = starts[is_wide], ends[is_wide]
    lengths = _lengths(starts, ends, own, solid, steps / steps.min())
    for k in lengths.argsort(kind="stable")[: min(_TRIED, np.isfinite(lengths).sum())]:
        if (seam := seam_between(solid, starts[k], ends[k], steps)) is None:
            continue
        pieces = own * pieces_between(solid, seam, steps)
        if pieces.max() == 2 and np.bincount(pieces[own])[1:].min() > least:
            yield float(lengths[k]), pieces


def _lengths(starts: Array, ends: Array, own: Array, solid: Array, steps: Array) -> Array:
    """Things that touch twice enclose a gap, which a seam may cross for nothing. One that leaves
    the `solid` pixels is endless."""
    points = np.linspace(starts, ends, _POINTS + 2)[1:-1]
    at = [points.imag / steps[0], points.real / steps[1]]
    within, inside = (ndimage.map_coordinates(each * 1.0, at, order=1) for each in (own, solid))
    lengths = np.abs(ends - starts) * (within.sum(axis=0) + 1) / (inside.sum(axis=0) + 1)
    return np.where(inside.min(axis=0) > 0, lengths, np.inf)
