"""The ways in which straight seams between notches may cut a clump in two."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.methods.objects.notches import SHARP, notches_of, pieces_between, seam_between

_NOTCHES = 100  # The sharpest so many of an outline are paired.
_TRIED = 100  # The shortest so many cuts.
_POINTS = 24  # Along a seam, to measure it.
_GAPS, _WAYS = 8, 4  # The largest so many gaps; and the shortest so many seams between two.

_Seam = tuple[float, complex, complex]  # Its length and its ends, in a pixel's shorter sides.


def cuts_of(own: Array, steps: Array, reach: float) -> Iterator[tuple[float, Array]]:
    """Each cut's length and its pieces, shortest first. Notches turn within the `reach`."""
    solid = ndimage.binary_fill_holes(own)
    outer = _places(own, steps, reach)
    # A seam may cross a gap for nothing, such as the pale inside of a worm.
    cuts = [[seam] for seam in _seams(*outer[np.array(np.triu_indices(len(outer), 1))], own, steps)]
    cuts += _through_gaps(own, solid, outer, steps, reach)
    for cut in sorted(cuts, key=lambda cut: sum(seam[0] for seam in cut))[:_TRIED]:
        lines = [seam_between(solid, start, end, steps) for _, start, end in cut]
        if any(line is None for line in lines):
            continue
        whole = solid if len(cut) == 1 else own
        if (pieces := own * pieces_between(whole, np.any(lines, axis=0), steps)).max() == 2:
            yield sum(seam[0] for seam in cut), pieces


def _through_gaps(
    own: Array, solid: Array, outer: Array, steps: Array, reach: float
) -> list[list[_Seam]]:
    """Things that touch twice or three times enclose gaps. A cut goes from one to the next."""
    gaps = ndimage.label(solid & ~own)[0]
    largest = np.argsort(-np.bincount(gaps.ravel())[1:], kind="stable")[:_GAPS] + 1
    corners = [outer, *(_places(gaps == gap, steps, reach, is_gap=True) for gap in largest)]
    ways = {}
    for a, b in combinations(range(len(corners)), 2):
        starts, ends = np.reshape(np.meshgrid(corners[a], corners[b]), (2, -1))
        ways[a, b] = _seams(starts, ends, own, steps)[:_WAYS]
    cuts = [list(pair) for seams in ways.values() for pair in combinations(seams, 2)]
    for a, b, c in combinations(range(len(corners)), 3):
        cuts += map(list, product(ways[a, b][:2], ways[b, c][:2], ways[a, c][:2]))
    return cuts


def _places(own: Array, steps: Array, reach: float, is_gap: bool = False) -> Array:
    notches = notches_of(own, steps, reach, is_gap).sharper_than(SHARP)
    return notches.places[notches.turns.argsort()[-_NOTCHES:]]


def _seams(starts: Array, ends: Array, own: Array, steps: Array) -> list[_Seam]:
    """Those that stay within the outer outline, by their lengths on the `own` pixels."""
    points, steps = np.linspace(starts, ends, _POINTS + 2)[1:-1], steps / steps.min()
    at = [points.imag / steps[0], points.real / steps[1]]
    solid = ndimage.binary_fill_holes(own)
    within, inside = (ndimage.map_coordinates(each * 1.0, at, order=1) for each in (own, solid))
    lengths = np.abs(ends - starts) * (within.sum(axis=0) + 1) / (inside.sum(axis=0) + 1)
    order = [k for k in lengths.argsort(kind="stable") if inside[:, k].min() > 0]
    return [(lengths[k], starts[k], ends[k]) for k in order]
