"""Things with limbs have necks of their own, so a clump is cut by what its pieces would be."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.methods.objects.fibres import Fibre, by_lines, traced
from popout.methods.objects.limbs import has_limbs, may_have_limbs
from popout.methods.objects.midlines import as_places
from popout.methods.objects.roundness import moments, roundness_of
from popout.methods.objects.seams import cuts_of
from popout.methods.objects.search import SearchedPatch, searched_patch
from popout.methods.objects.sorts import MOST, Sorts, depths_in, sort_of
from popout.methods.objects.symmetry import is_symmetric
from popout.problem import Problem
from popout.scenes.tiling import corner, widened

_THICK = 1.35  # What is this much wider than each sort is a larger thing, and no clump.
_REACH = 0.6  # That of a notch, in half widths.
_LEAST = 0.5  # A piece's size, over that of the smaller sort.
_ALIKE = 0.6  # The most misfit of a thing with limbs, among compact ones.
# Costs, as lengths of a seam in limb widths.
_CONTACT = 2.0  # That of leaving a clump whole.
_MISFIT = 4.0  # That of a piece e times too large.
_HEAP = 0.5  # That of one that may be any of several heaps.
_RAGGED = 30.0  # That of a compact one, times the roundness that it lacks.


def are_limbed(patch: SearchedPatch, labels: Array, most: int = 3) -> Array:
    """By label: whether it is of the sort with limbs, or one of `most` things that touch is."""
    chosen, sorts = np.zeros(labels.max() + 1, bool), patch.search.sorts
    if sorts is None or sorts.are_most:
        return chosen | (sorts is not None)
    sums, boxes = moments(labels), ndimage.find_objects(labels)
    is_large = sums[:, 0, 0] * patch.steps.prod() > _LEAST * sorts.limbed.area
    for label in np.flatnonzero(is_large & may_have_limbs(sums, patch.steps)):
        own = labels[box := boxes[label - 1]] == label
        if (drawn := own & (patch.smooth[box] > 0)).any():
            is_one = is_symmetric(drawn, patch.steps, along_spine=True)
            counts, misfit = sorts.make_up(
                sort_of(sorts.solid(drawn), patch.steps), 1 if is_one else MOST
            )
            is_alike = counts[0] and counts.sum() <= most and misfit < _ALIKE
            chosen[label] = is_alike and has_limbs(own, patch.steps)
    return chosen


def cut_at_contacts(patch: SearchedPatch, labels: Array, sorts: Sorts) -> Array:
    """Each clump that holds limbs is cut again and again, while it may hold several things."""
    boxes, labels, count = ndimage.find_objects(labels), labels.copy(), labels.max()
    tried = np.flatnonzero(are_limbed(patch, labels, MOST)[1:])
    waiting = [(place + 1, boxes[place]) for place in tried]
    while waiting:
        label, box = waiting.pop()
        filled = labels[box := widened(box, 1, labels.shape)[0]] == label
        if not (parts := ndimage.label(filled & (patch.smooth[box] > 0))[0]).any():
            continue
        own = sorts.solid(parts == np.bincount(parts[parts > 0]).argmax())
        if (pieces := _halves(own, patch.steps, sorts)) is not None:
            count += 1
            ids = np.array([0, label, count])
            labels[box][filled] = ids[_spread(pieces, patch.steps)[filled]]
            waiting += [(id, ndimage.find_objects((labels == id) * 1)[0]) for id in ids[1:]]
    return labels


def untangled(problem: Problem, labels: Array, fibre: Fibre) -> Array:
    """Each clump falls into its fibres."""
    found, count, patch = labels.copy(), labels.max(), searched_patch(problem)
    fibre = fibre.over((steps := patch.steps).min())
    for label, tight in enumerate(ndimage.find_objects(labels), 1):
        filled = labels[box := widened(tight, 1, labels.shape)[0]] == label
        if not (own := filled & (patch.smooth[box] > 0)).any():
            continue
        linked = problem.together[(labels.flat[problem.together] == label).all(axis=1)]
        places = np.stack(np.unravel_index(linked, labels.shape), axis=-1) - corner(box)
        lines = traced(own, steps, fibre, as_places(places, steps))
        if (pieces := by_lines(own, steps, lines)).max() > 1:
            ids = np.r_[0, label, count + np.arange(1, pieces.max())]
            found[box][filled], count = ids[_spread(pieces, steps)[filled]], ids.max()
    return found


def _spread(pieces: Array, steps: Array) -> Array:
    """To their rims and their own holes. What lies between them is ground."""
    is_gap = ndimage.binary_fill_holes(pieces > 0) & (pieces == 0)
    for piece in range(1, pieces.max() + 1):
        if not is_gap.any():
            break
        is_gap &= ~ndimage.binary_fill_holes(pieces == piece)
    return pieces[tuple(ndimage.distance_transform_edt(pieces == 0, steps, False, True))] * ~is_gap


def _halves(own: Array, steps: Array, sorts: Sorts) -> Array | None:
    """By the shortest cut that leaves about a whole number of things each side."""
    clump = sort_of(own, steps, depths := depths_in(own, steps))
    areas, limbs = np.transpose(sorts.each)
    if sorts.is_one(clump) or clump.limb > _THICK * limbs.max() or clump.area > MOST * max(areas):
        return None
    if is_symmetric(own, steps, along_spine=True) and has_limbs(own, steps):
        return None

    def cost_and_width(piece: Array) -> tuple[float, float]:
        counts, misfit = sorts.make_up(sort := sort_of(piece, steps, depths))
        cost = _MISFIT * misfit + _HEAP * (len(areas) > 1 and counts.sum() > 1)
        if not counts[0] and counts.sum() == 1:
            cost += _RAGGED * max(0.98 - roundness_of(piece), 0)
        return cost, 2 * sort.limb / steps.min()

    least, best = _CONTACT + _MISFIT * sorts.make_up(clump, 1)[1], None
    reach, fewest = _REACH * limbs[0] / steps.min(), _LEAST * areas.min() / steps.prod()
    for length, pieces in cuts_of(own, steps, reach, fewest):
        if length * steps.min() / (2 * limbs.max()) >= least:
            break
        costs, widths = zip(cost_and_width(pieces == 1), cost_and_width(pieces == 2), strict=True)
        if (cost := sum(costs) + length / min(widths)) < least:
            best, least = pieces, cost
    return best
