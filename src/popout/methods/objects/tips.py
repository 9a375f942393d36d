"""Where things with limbs touch, a cut may give the tip of one to the other. A must-link to that
tip brings it back, and does not join the two."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.methods.objects.search import searched_patch
from popout.methods.objects.sorts import Sorts, sort_of
from popout.methods.objects.symmetry import is_symmetric, mirrored_shares
from popout.problem import Outcome, Problem
from popout.scenes.tiling import corner, widened

_NEAR = 4.0  # In limbs: the most between a tip and its owner. The link's other end is further.
_DETOUR = 1.5  # In limbs. The tip is what lies about on the way from the link's end to its owner.
_WHOLE = 0.3  # The most misfit of a whole thing.
_OUTER = 0.45  # How far a tip lies from the middle of its piece, over the furthest pixel.
_LESS = 0.02  # A share of a thing.
_TIP = 0.35  # The most of a thing that may be another's tip.


def with_tips_moved(problem: Problem, found: Outcome | None) -> Outcome:
    assert found is not None
    patch = searched_patch(problem)
    if (sorts := patch.search.sorts) is None or not len(problem.together):
        return found
    labels = found.labels.reshape(patch.shape).copy()
    for ends in problem.together:
        if (ids := labels.flat[ends]).all() and ids[0] != ids[1]:
            box = widened(ndimage.find_objects(np.isin(labels, ids) * 1)[0], 1, patch.shape)[0]
            places = np.transpose(np.unravel_index(ends, patch.shape)) - corner(box)
            _move_tip(labels[box], places, patch.steps, sorts)
    return replace(found, labels=labels.ravel())


def _move_tip(labels: Array, ends: Array, steps: Array, sorts: Sorts) -> None:
    """That at the end which is nearer to the other's thing, if each is a whole one."""
    ids, limb = labels[tuple(ends.T)], sorts.limbed.limb
    pieces = [labels == id for id in ids]
    gaps = [ndimage.distance_transform_edt(~each, steps) for each in pieces[::-1]]
    reaches = [each[tuple(end)] for each, end in zip(gaps, ends, strict=True)]
    side, are_touching = int(np.argmin(reaches)), gaps[0][pieces[0]].min() < 1.5 * steps.max()
    is_near = are_touching and reaches[side] < min(_NEAR * limb, reaches[1 - side] - limb)
    if not (is_near and all(sorts.make_up(sort_of(each, steps), 1)[1] < _WHOLE for each in pieces)):
        return
    if sorts.is_one(sort_of(pieces[0] | pieces[1], steps)):
        return
    offsets = (np.moveaxis(np.indices(labels.shape), 0, -1) - ends[side]) * steps
    spans = np.linalg.norm((own := offsets[pieces[side]]) - own.mean(axis=0), axis=1)
    if np.linalg.norm(own.mean(axis=0)) < _OUTER * spans.max():
        return
    detours = np.linalg.norm(offsets, axis=-1) + gaps[side] - reaches[side]
    tip = pieces[side] & (detours <= _DETOUR * limb)
    if tip.sum() < _TIP * pieces[side].sum() and not _spoils(tip, pieces[1 - side], steps):
        labels[tip] = ids[1 - side]


def _spoils(tip: Array, owner: Array, steps: Array) -> bool:
    """Whether the `owner` is symmetric, and would be less so with the tip."""
    before, after = (mirrored_shares(each, steps)[0] for each in (owner, owner | tip))
    return is_symmetric(owner, steps, along_spine=True) and after < before - _LESS
