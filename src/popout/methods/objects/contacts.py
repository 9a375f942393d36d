"""Things with limbs have necks of their own, so only a clump's size tells that several touch."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.methods.objects.limbs import has_limbs, may_have_limbs
from popout.methods.objects.roundness import moments, roundness_of
from popout.methods.objects.seams import cuts_of
from popout.methods.objects.search import Search, SearchedPatch
from popout.methods.objects.sorts import MOST, depths_in, make_up, misfits_of, sort_of
from popout.scenes.tiling import widened

_THICK = 1.35  # What is this much wider than any clump of its size is a larger thing.
_REACH = 1.0  # That of a notch, in half widths.
_LEAST = 0.6  # A piece's size, over that of the smaller sort.
_CONTACT = 1.0  # The usual length of a seam between two things, in limb widths.
_MISFIT = 4.0  # A seam's length in limb widths that costs as much as a piece e times too large.
_ALIKE = 0.6  # The most misfit of a thing with limbs.
_HEAP = 0.5  # The cost of a piece that may be any of several heaps.
_RAGGED = 30.0  # That of a compact piece, for each share of roundness that it lacks.


def are_limbed(patch: SearchedPatch, labels: Array, most: int = 3) -> Array:
    """By label: whether it is of the sort with limbs, or a clump of `most` things that holds one."""
    chosen, sorts = np.zeros(labels.max() + 1, bool), patch.search.sorts
    if not sorts or patch.search.is_limbed:
        return chosen | patch.search.is_limbed
    sums, boxes = moments(labels), ndimage.find_objects(labels)
    is_large = sums[:, 0, 0] * patch.steps.prod() > _LEAST * sorts[0].area
    for label in np.flatnonzero(is_large & may_have_limbs(sums, patch.steps)):
        own = labels[boxes[label - 1]] == label
        if (drawn := own & (patch.smooth[boxes[label - 1]] > 0)).any():
            counts, misfit = make_up(sort_of(drawn, patch.steps), sorts)
            is_alike = counts[0] and counts.sum() <= most and misfit < _ALIKE
            chosen[label] = is_alike and has_limbs(own, patch.steps)
    return chosen


def cut_at_contacts(patch: SearchedPatch, labels: Array, tried: Array) -> Array:
    """Each clump with a `tried` label is cut again and again, while it may hold several things."""
    boxes, labels, count = ndimage.find_objects(labels), labels.copy(), labels.max()
    waiting = [(label, boxes[label - 1]) for label in tried]
    while waiting:
        label, box = waiting.pop()
        filled = labels[box := widened(box, 1, labels.shape)[0]] == label
        own = filled & (patch.smooth[box] > 0)
        if own.any() and (pieces := _halves(own, patch.steps, patch.search)) is not None:
            labels[box][filled], count = 0, count + 1
            # What lies between the two is ground, and no hole.
            for piece, id in ((1, label), (2, count)):
                labels[box][filled & ndimage.binary_fill_holes(pieces == piece)] = id
            waiting += [(label, box), (count, box)]
    return labels


def _halves(own: Array, steps: Array, search: Search) -> Array | None:
    """By the shortest seam between two notches that leaves a whole number of things each side."""
    sorts, clump = search.sorts, sort_of(own, steps, depths := depths_in(own, steps))
    counts, areas = make_up(clump, sorts)[0], np.array([each.area for each in sorts])
    is_one = counts.sum() == 1 and (not counts[0] or clump.area < search.largest * areas[0])
    is_one |= len(sorts) == 1 and clump.area < search.largest * areas[0]
    is_thick = clump.limb > _THICK * max(each.limb for each in sorts)
    if is_one or is_thick or clump.area > (MOST - 1.5) * areas.max():
        return None

    def cost_of(piece: Array) -> tuple[float, float]:
        counts, misfit = make_up(sort := sort_of(piece, steps, depths), sorts)
        cost = _MISFIT * misfit + _HEAP * (len(sorts) > 1 and counts.sum() > 1)
        if not counts[0] and counts.sum() == 1:
            cost += _RAGGED * max(0.98 - roundness_of(piece), 0)
        return cost, 2 * sort.limb / steps.min()

    least = (
        _CONTACT + _MISFIT * misfits_of(clump, np.array(sorts))[:, : len(sorts)].sum(axis=1).min()
    )
    limbs, best = [each.limb / steps.min() for each in sorts], None
    for length, pieces in cuts_of(own, steps, _REACH * limbs[0]):
        if length / (2 * max(limbs)) >= least:
            break
        if np.bincount(pieces[own])[1:].min() * steps.prod() > _LEAST * areas.min():
            costs, widths = zip(cost_of(pieces == 1), cost_of(pieces == 2), strict=True)
            if (cost := sum(costs) + length / min(widths)) < least:
                best, least = pieces, cost
    return best
