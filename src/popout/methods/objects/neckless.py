"""Pieces that have no neck, but are cut all the same: between their lobes, or their notches."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.fitted.objects import FITTED
from popout.methods.objects.lobes import ELLIPSE, lobes_of
from popout.methods.objects.notches import between_notches, notches_of, sharp_notches
from popout.methods.objects.roundness import BALL, moments, roundness, typical_size
from popout.methods.objects.search import SearchedPatch
from popout.scenes.enlarging import enlarged, factors_for
from popout.scenes.tiling import widened

_SIZES = (0.2, 8.0)  # Of the pieces that are tried, in typical objects.
_SEVERAL = 1.1  # The least size of a clump of typical ones.
_FEWEST_PIXELS = 50  # Two ellipses in fewer show no notches.
_SURE = 0.05  # The least leaning of a pixel, so that it keeps its side.
_ROUND, _PAIR = 0.96, 0.97  # Roundnesses. Two ellipses with sharp notches between them have less.

_Cut = Callable[[Array, Array, Array], Array | None]  # From pixels, heights and steps to pieces.


def cut_without_necks(patch: SearchedPatch, labels: Array, leaning: Array) -> Array:
    sums, boxes, count = moments(labels), ndimage.find_objects(labels), labels.max()
    sizes = sums[:, 0, 0] / typical_size(patch)
    is_small = sizes <= max(_SEVERAL, patch.search.uncut_size)
    is_tried = roundness(sums) < np.where(is_small, _PAIR, ELLIPSE)
    is_tried &= ~is_small | (sums[:, 0, 0] >= _FEWEST_PIXELS)
    into_ellipses = partial(_into_ellipses, patch.search.own_turn)
    for label in np.flatnonzero(is_tried & (sizes > _SIZES[0]) & (sizes < _SIZES[1])):
        box = widened(boxes[label - 1], 1, labels.shape)[0]
        own, cut = labels[box] == label, into_ellipses if is_small[label] else _into_objects
        finer = _on_finer_pixels(cut, own, leaning[box], patch.smooth[box], patch.steps)
        cuts = [
            each for each in (finer, cut(own, patch.smooth[box], patch.steps)) if each is not None
        ]
        if cuts:
            pieces = max(cuts, key=lambda each: each.max())  # Either may miss a lobe.
            labels[box][pieces > 1] = count + pieces[pieces > 1] - 1
            count += pieces.max() - 1
    return labels


def _on_finer_pixels(
    cut: _Cut, own: Array, leaning: Array, heights: Array, steps: Array
) -> Array | None:
    """The outline lies where the `leaning` passes 0."""
    if (factors := factors_for(steps, 1)).max() == 1:
        return None
    # Filled holes lean against their object, and its neighbours' pixels for it.
    leaning = np.where(own, np.maximum(leaning, _SURE), -np.maximum(np.abs(leaning), _SURE))
    fine, finer = enlarged(leaning, factors) > 0, steps / factors
    # Every turn is sharper on finer pixels, so faint notches tell nothing there.
    if sharp_notches(fine, finer) is None:
        return None
    if (pieces := cut(fine, enlarged(heights, factors), finer)) is None:
        return None
    nearest = pieces[tuple(ndimage.distance_transform_edt(pieces == 0, finer, False, True))]
    return own * nearest[:: factors[0], :: factors[1]]


def _into_ellipses(own_turn: float, own: Array, heights: Array, steps: Array) -> Array | None:
    """What has the size of one object may be several smaller ones, as beads among capsules are.
    Only its shape can tell, so the notches have to be sharp, and every piece an ellipse."""
    if (notches := sharp_notches(own, steps, own_turn)) is None:
        return None
    lobes = lobes_of(own, steps, explained=0)
    for pieces in (between_notches(own, notches, heights, steps), lobes.labels if lobes else None):
        if pieces is not None and roundness(moments(pieces))[1:].min() > ELLIPSE:
            return pieces
    return None


def _into_objects(own: Array, heights: Array, steps: Array) -> Array | None:
    return lobes.labels if (lobes := lobes_of(own, steps)) else _at_notches(own, heights, steps)


def _at_notches(own: Array, heights: Array, steps: Array) -> Array | None:
    """Texture and the pixels' own steps make notches too, so faint ones have to leave pieces that
    are round and of full size."""
    typical = BALL[own.ndim] / steps.prod()
    if own.ndim != 2 or own.sum() < FITTED.clump * typical:
        return None
    notches = notches_of(own, steps)
    for turn, size, least_round in (
        (FITTED.faint_notch, FITTED.full_piece, _ROUND),
        (FITTED.notch, FITTED.piece, 0),
    ):
        pieces = between_notches(own, notches.sharper_than(turn), heights, steps)
        if pieces is None:
            continue
        sums = moments(pieces)[1:]
        if sums[:, 0, 0].min() > size * typical and roundness(sums).min() > least_round:
            return pieces
    return None
