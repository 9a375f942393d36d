"""A pale patch that meets an object's border takes a bite out of its outline."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from popout.fitted.objects import FITTED
from popout.methods.objects.roundness import moments, roundness, typical_size
from popout.problem import GROUND, Outcome, Problem
from popout.scenes.patch import free_borders, patch_of

_LEAST_SIZE = 0.5  # In typical objects. Any speck is rounder lower down.
_ROUND, _ROUNDER = 0.98, 0.008  # The lower outline's roundness, and its gain in that.
_STEEP = 0.8  # Its fall, beside that of the higher one. A halo falls far more gently.


def without_bites(problem: Problem, found: Outcome | None) -> Outcome:
    """An object ends lower down if its outline becomes an ellipse there, and is about as steep."""
    assert found is not None and found.saliency is not None
    patch = patch_of(problem)
    labels, leaning = found.labels.reshape(patch.shape), found.saliency.reshape(patch.shape)
    sums = moments(labels)
    rounds = roundness(sums)
    is_tried = (sums[:, 0, 0] > _LEAST_SIZE * typical_size(patch)) & (rounds < 1 - _ROUNDER)
    if not is_tried.any():
        return found
    is_open = patch.kept & ~problem.pinned_to(GROUND).reshape(patch.shape)
    grown = watershed(-leaning, labels, mask=(labels > 0) | (is_open & (leaning > -FITTED.bite)))
    before, after = (free_borders(each, patch.smooth)[2] for each in (labels, grown))
    is_round = roundness(moments(grown)) > np.maximum(rounds + _ROUNDER, _ROUND)
    is_mended = (is_tried & is_round & (after > _STEEP * before))[grown]
    # Borders are drawn between the pixels where the leaning passes 0.
    leaning = np.minimum(leaning + FITTED.bite * ndimage.maximum_filter(is_mended, 3), 1)
    return replace(
        found, labels=np.where(is_mended, grown, labels).ravel(), saliency=leaning.ravel()
    )
