"""Whether some shapes are fibres, alone and in tangles, rather than things with branches."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import find_objects
from skimage.morphology import skeletonize

from popout.engine.arrays import Array
from popout.methods.objects.fibres import Fibre, by_fibres, traced, turns_of
from popout.methods.objects.midlines import Midline, length_of, midline_of, places_of, tree_of
from popout.methods.objects.sorts import depths_in
from popout.methods.objects.symmetry import is_symmetric

_STIFF, _LIMP = 0.35, 0.9  # Bends. What curls more cannot be followed through a knot.
_SPAN = 4.0  # In limbs: half the way through a usual knot.
_OVER_USUAL = 2.5  # The most that a fibre turns, over what it mostly does.
_SLENDER, _THIN = 6.5, 9.0  # Lengths in widths: of any, and of those that are never alone.
_COVER = 0.7  # The share of the area that the fibres explain.
_SYMMETRIC = 0.35  # The most of the tangles. Letters, chromosomes and stars are.
_LONE = 0.2  # The share of the shapes that are plainly one fibre.
# The length of those in tangles over theirs, as branches are shorter; and that in symmetric ones.
_AS_LONG = (0.65, 0.9)
_MOST = 0.6  # Failing that, the share that are alike in length or cross another, unlike branches.
_ALIKE, _MANY = 1.4, 6  # A ratio of lengths; and the fewest that show it.


class Fibres(NamedTuple):
    usual: Fibre  # In the units of the steps.
    each: list[Array]


def fibres_of(things: list[Array], steps: Array) -> Fibres | None:
    if not (fibre := _fibre_of(things, steps)):
        return None
    pieces = (by_fibres(np.pad(own, 1), steps, fibre) for own in things)
    each = [own[box] == k for own in pieces for k, box in enumerate(find_objects(own), 1) if box]
    return Fibres(fibre.over(1 / steps.min()), each)


def _fibre_of(things: list[Array], steps: Array) -> Fibre | None:
    """In a pixel's shorter sides."""
    things, steps = [np.pad(own, 1) for own in things], steps / steps.min()
    depths = np.concatenate([depths_in(own, steps)[skeletonize(own)] for own in things])
    limb = float(np.median(depths))
    midlines = [midline_of(own, steps, limb) for own in things]
    # With no usual length yet, lines end at every corner.
    fibre = Fibre(limb, 0, _bend(midlines, limb))
    if fibre.bend > _LIMP or not any(each.stretches for each in midlines):
        return None
    lengths = np.array([length_of(line) for own in things for line in traced(own, steps, fibre)])
    length = float(np.quantile(lengths, 0.5, weights=lengths, method="inverted_cdf"))
    if length < _SLENDER * 2 * limb:
        return None
    fibre = fibre._replace(length=length)
    lines = [traced(own, steps, fibre) for own in things]
    covered = 2 * limb * sum(length_of(line) for each in lines for line in each)
    if covered < _COVER * sum(own.sum() for own in things) * steps.prod():
        return None
    lone = [each.stretches[0] for each in midlines if each.is_plain]
    tangles = [(own, each) for own, each in zip(things, lines, strict=True) if len(each) > 1]
    if not tangles:
        return fibre if 2 * len(lone) > len(things) else None
    tangled = [line for _, each in tangles for line in each]
    lengths = np.array([length_of(line) for line in tangled])
    share, ratio = len(lone) / len(things), np.median(lengths) / _usual(lone) if lone else 0
    are_made = [
        is_symmetric(own, steps) or (share < _LONE and _is_radial(own, steps, each, limb))
        for own, each in tangles
    ]
    if np.mean(are_made) > _SYMMETRIC:
        return fibre if share >= _MOST and ratio > _AS_LONG[1] and fibre.bend == _STIFF else None
    if share >= _LONE and ratio > _AS_LONG[0]:
        return fibre
    is_alike = np.abs(np.log(lengths / length)) < np.log(_ALIKE)
    if is_alike.sum() >= max(_MOST * len(lengths), _MANY) and length > _THIN * 2 * limb:
        return fibre
    crossed = sum(_crossed(each, limb) for _, each in tangles)
    return fibre if crossed >= _MOST * len(tangled) else None


def _is_radial(own: Array, steps: Array, lines: list[Array], limb: float) -> bool:
    """Whether all the lines come to its middle, as those of a star or a spider do."""
    middle, hub = places_of(own, steps).mean(), depths_in(own, steps).max()
    return all(np.abs(each - middle).min() < hub + limb for each in lines)


def _usual(lines: list[Array]) -> float:
    return float(np.median([length_of(each) for each in lines]))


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
