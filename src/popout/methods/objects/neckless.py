"""Pieces that have no neck, but are cut all the same: between their lobes, or their notches."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.fitted.objects import FITTED
from popout.methods.objects.lobes import ELLIPSE, lobes_of
from popout.methods.objects.notches import SHARP, between_notches, notches_of
from popout.methods.objects.roundness import moments, roundness, typical_size
from popout.methods.objects.search import SearchedPatch

_SIZES = (0.2, 8.0)  # Of the pieces that are tried, in typical objects.
_SEVERAL = 1.1  # The least size of a clump of typical ones.
_ROUND, _PAIR = 0.96, 0.97  # Roundnesses. Two ellipses with sharp notches between them have less.


def cut_without_necks(patch: SearchedPatch, labels: Array) -> Array:
    sums, boxes, count = moments(labels), ndimage.find_objects(labels), labels.max()
    sizes = sums[:, 0, 0] / typical_size(patch)
    is_small = sizes <= max(_SEVERAL, patch.search.uncut_size)
    is_tried = roundness(sums) < np.where(is_small, _PAIR, ELLIPSE)
    for label in np.flatnonzero(is_tried & (sizes > _SIZES[0]) & (sizes < _SIZES[1])):
        own = labels[box := boxes[label - 1]] == label
        if is_small[label]:
            pieces = _into_ellipses(own, patch.smooth[box], patch.steps)
        elif lobes := lobes_of(own, patch.steps):
            pieces = lobes.labels
        else:
            pieces = _at_notches(patch, own, patch.smooth[box])
        if pieces is not None:
            labels[box][pieces > 1] = count + pieces[pieces > 1] - 1
            count += pieces.max() - 1
    return labels


def _into_ellipses(own: Array, heights: Array, steps: Array) -> Array | None:
    """What has the size of one object may be several smaller ones, as beads among capsules are.
    Only its shape can tell, so the notches have to be sharp, and every piece an ellipse."""
    if own.ndim != 2 or len((notches := notches_of(own, steps).sharper_than(SHARP)).turns) < 2:
        return None
    lobes = lobes_of(own, steps, explained=0)
    for pieces in (between_notches(own, notches, heights, steps), lobes.labels if lobes else None):
        if pieces is not None and roundness(moments(pieces))[1:].min() > ELLIPSE:
            return pieces
    return None


def _at_notches(patch: SearchedPatch, own: Array, heights: Array) -> Array | None:
    """Texture and the pixels' own steps make notches too, so faint ones have to leave pieces that
    are round and of full size."""
    if own.ndim != 2 or own.sum() < FITTED.clump * typical_size(patch):
        return None
    notches = notches_of(own, patch.steps)
    for turn, size, least_round in (
        (FITTED.faint_notch, FITTED.full_piece, _ROUND),
        (FITTED.notch, FITTED.piece, 0),
    ):
        pieces = between_notches(own, notches.sharper_than(turn), heights, patch.steps)
        if pieces is None:
            continue
        sums = moments(pieces)[1:]
        if sums[:, 0, 0].min() > size * typical_size(patch) and roundness(sums).min() > least_round:
            return pieces
    return None
