"""Pieces that have no neck, but are cut all the same: between their lobes, or their notches."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.fitted.objects import FITTED
from popout.methods.objects.lobes import ELLIPSE, lobes_of
from popout.methods.objects.notches import between_notches, notches_of
from popout.methods.objects.roundness import moments, roundness, typical_size
from popout.methods.objects.search import SearchedPatch

_SIZES = (1.1, 8.0)  # Of the pieces that are tried, in typical objects.
_ROUND = 0.96


def cut_without_necks(patch: SearchedPatch, labels: Array) -> Array:
    sums, boxes, count = moments(labels), ndimage.find_objects(labels), labels.max()
    sizes, least = sums[:, 0, 0] / typical_size(patch), max(_SIZES[0], patch.search.uncut_size)
    for label in np.flatnonzero(
        (roundness(sums) < ELLIPSE) & (sizes > least) & (sizes < _SIZES[1])
    ):
        own = labels[box := boxes[label - 1]] == label
        lobes = lobes_of(own, patch.steps)
        pieces = own * (lobes.labels + 1) if lobes else _at_notches(patch, own, patch.smooth[box])
        if pieces is not None:
            labels[box][pieces > 1] = count + pieces[pieces > 1] - 1
            count += pieces.max() - 1
    return labels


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
