"""Whether some shapes are fibres, alone and in tangles, rather than things with branches."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import find_objects
from skimage.morphology import skeletonize

from popout.engine.arrays import Array
from popout.methods.objects.fibres import TOUCH, Fibre, by_lines, traced, turns_of, without_branches
from popout.methods.objects.midlines import (
    Midline,
    as_rows,
    length_of,
    midline_of,
    places_of,
    tree_of,
)
from popout.methods.objects.sorts import depths_in
from popout.methods.objects.symmetry import is_symmetric

_STIFF, _LIMP = 0.35, 0.9  # Bends. What curls more cannot be followed through a knot.
_SPAN = 4.0  # In limbs: half the way through a usual knot.
_OVER_USUAL = 2.5  # The most that a fibre turns, over what it mostly does.
_SLENDER, _THIN = 6.5, 9.0  # Lengths in widths: of any, and of those that are never alone.
_STEM = 14.0  # The same, of a stem.
_COVER = 0.7  # The share of the area that the fibres explain.
_SYMMETRIC = 0.35  # The most of the tangles. Letters, chromosomes and stars are.
_LONE = 0.2  # The share of the shapes that are plainly one fibre.
# The length of those in tangles over theirs, as branches are shorter; and that in symmetric ones.
_AS_LONG = (0.65, 0.9)
_MOST = 0.6  # Failing that, the share that are alike in length or cross another, unlike branches.
# The share of free ends, beside lone fibres and without. A tree has a half, and walls have fewer.
_FREE = (0.38, 0.6)
_BRANCH = 0.8  # Its length, over that of the shortest lone fibre.
_ALIKE, _MANY = 1.4, 6  # A ratio of lengths; and the fewest that show it.


class Fibres(NamedTuple):
    usual: Fibre  # In the units of the steps.
    each: list[Array]


def fibres_of(things: list[Array], steps: Array) -> Fibres | None:
    things, sides = [np.pad(own, 1) for own in things], steps / steps.min()
    depths = np.concatenate([depths_in(own, sides)[skeletonize(own)] for own in things])
    limb = float(np.median(depths))
    midlines = [midline_of(own, sides, limb) for own in things]
    # With no usual length yet, lines end at every corner.
    fibre = Fibre(limb, 0, _bend(midlines, limb))
    if fibre.bend > _LIMP or not any(each.stretches for each in midlines):
        return None
    lengths = [length_of(line) for own in things for line in traced(own, sides, fibre)]
    length = float(np.quantile(lengths, 0.5, weights=lengths, method="inverted_cdf"))
    if length < _SLENDER * 2 * limb:
        return None
    fibre = fibre._replace(length=length)
    lines = [traced(own, sides, fibre) for own in things]
    lone = [length_of(each.stretches[0]) for each in midlines if each.is_plain]
    if not _are_fibres(things, lines, sides, fibre, lone):
        return None
    if len(lone) > 2:
        fibre = fibre._replace(shortest=_BRANCH * min(*lone, length))
        lines = [without_branches(*each, sides, fibre) for each in zip(lines, things, strict=True)]
    pieces = (by_lines(own, sides, each) for own, each in zip(things, lines, strict=True))
    each = [own[box] == k for own in pieces for k, box in enumerate(find_objects(own), 1) if box]
    return Fibres(fibre.over(1 / steps.min()), each)


def _are_fibres(
    things: list[Array], lines: list[list[Array]], steps: Array, fibre: Fibre, lone: list[float]
) -> bool:
    """`lone` has the lengths of those that are plainly one."""
    limb = fibre.limb
    covered = 2 * limb * sum(length_of(line) for each in lines for line in each)
    if covered < _COVER * sum(own.sum() for own in things) * steps.prod():
        return False
    tangles = [(own, each) for own, each in zip(things, lines, strict=True) if len(each) > 1]
    if not tangles:
        return 2 * len(lone) > len(things)
    lengths = np.array([length_of(line) for _, each in tangles for line in each])
    share, ratio = len(lone) / len(things), np.median(lengths) / np.median(lone or [np.inf])
    are_made = [
        is_symmetric(own, steps) or (share < _LONE and _is_radial(own, steps, each, limb))
        for own, each in tangles
    ]
    if np.mean(are_made) > _SYMMETRIC:
        return bool(share >= _MOST and ratio > _AS_LONG[1] and fibre.bend == _STIFF)
    alike = np.count_nonzero(np.abs(np.log(lengths / fibre.length)) < np.log(_ALIKE))
    free = sum(_free_ends(each, limb) for _, each in tangles) / (2 * len(lengths))
    are_lone = share >= _LONE and len(lone) >= _LONE / 2 * len(lengths)
    are_alike = alike >= max(_MOST * len(lengths), _MANY) and fibre.length > _THIN * 2 * limb
    return bool(
        (are_lone and ratio > _AS_LONG[0] and free > _FREE[0])
        or (are_alike and free > _FREE[1])
        or sum(_crossed(each, limb) for _, each in tangles) >= _MOST * len(lengths)
    )


def have_stems(things: list[Array], steps: Array, limb: float) -> bool:
    """Whether a line runs through most of them that is far longer than any grain or rod."""
    fibre = Fibre(limb / steps.min(), 0, _STIFF)
    lines = (traced(np.pad(own, 1), steps, fibre) for own in things)
    longest = [max(map(length_of, each), default=0) for each in lines]
    return bool(np.median(longest) > _STEM * 2 * fibre.limb)


def _free_ends(lines: list[Array], limb: float) -> int:
    """How many touch no other line."""
    owners = np.repeat(np.arange(len(lines)), list(map(len, lines)))
    ends = as_rows(np.concatenate([each[[0, -1]] for each in lines]))
    nearby = tree_of(np.concatenate(lines)).query_ball_point(ends, TOUCH * limb + 1)
    return sum(np.ptp(owners[each]) == 0 for each in nearby)


def _is_radial(own: Array, steps: Array, lines: list[Array], limb: float) -> bool:
    """Whether all the lines come to its middle, as those of a star or a spider do."""
    middle, hub = places_of(own, steps).mean(), depths_in(own, steps).max()
    return all(np.abs(each - middle).min() < hub + limb for each in lines)


def _crossed(lines: list[Array], limb: float) -> int:
    """How many meet another where neither ends."""
    margin = round(_SPAN * limb)
    middles = [each[margin:-margin] for each in lines]
    owners = np.repeat(np.arange(len(lines)), list(map(len, middles)))
    pairs = owners[tree_of(np.concatenate(middles)).query_pairs(1.0, output_type="ndarray")]
    return len(np.unique(pairs[pairs[:, 0] != pairs[:, 1]]))


def _bend(midlines: list[Midline], limb: float) -> float:
    """Few places are corners between two. Hooks turn in one place only, so lone ones count too."""
    turns = [[turns_of(line, _SPAN * limb) for line in each.stretches] for each in midlines]
    lone = [own[0].max() for own in turns if len(own) == 1]
    every = np.concatenate([np.zeros(1), *(each[each > 0] for own in turns for each in own)])
    most = np.quantile(lone, 0.4) if len(lone) > 2 else 0
    return float(max(_OVER_USUAL * np.quantile(every, 0.4), most, _STIFF))
