"""What is measured of each candidate for an object, so that specks can be told from objects."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.methods.roundness import aspects, moments, roundness, typical_size
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes.patch import Patch, borders, patch_of

_AROUND = 5.0  # The side, in typical radii, of the square in which clutter is measured.
_LONG = 8.0  # Along the frame, in typical radii: no object of the kind is cut off for so long.
_LONGISH = 3.0  # Length over width.
_OVER_FLOOR = 1.1  # Noise passes its floor here and there, but only just, or in one pixel.


class Traits(NamedTuple):
    """Of each candidate, in typical sizes, contrasts and radii."""

    size: Array
    rise: Array
    standing: Array  # Its height over a typical border.
    steepness: Array
    roundness: Array
    aspect: Array
    clutter: Array  # The rise of the ground around it.
    is_noise: Array
    is_cut: Array
    is_beyond: Array  # Whether it is part of what lies around the scene, as beyond a dish.
    leaning: Array
    side: Array  # FIGURE or GROUND if marks say so, or 0.
    colour: Array


def traits_of(problem: Problem, labels: Array, frame: Array) -> Traits:
    """Row 0 is the ground's. `frame` is true on the image's outermost pixels."""
    patch, flat, count = patch_of(problem), labels.ravel(), int(labels.max()) + 1
    inside, sums = np.flatnonzero(flat), moments(labels)

    def means(values: Array) -> Array:
        totals = np.bincount(flat[inside], values.ravel()[inside], count)
        return totals / np.maximum(sums[:, 0, 0], 1)

    first, second = ends = borders(labels)
    first, second = np.r_[first, second], np.r_[second, first]
    # A long piece that goes on in a slender one is part of the same fibre.
    own = aspects(sums, patch.steps) * (np.arange(count) > 0)
    lengthiest = own.copy()
    np.maximum.at(lengthiest, flat[first], own[flat[second]])
    first, second = first[flat[second] == 0], second[flat[second] == 0]
    falls = np.bincount(flat[first], patch.smooth.flat[first] - patch.smooth.flat[second], count)
    is_free = (~ndimage.maximum_filter(labels > 0, patch.window(1))).astype(np.float32)
    clutter, free = (
        means(ndimage.uniform_filter(each, patch.window(_AROUND)))
        for each in (np.abs(patch.rise) * is_free, is_free)
    )
    side = np.zeros(count, int)
    if (ground := problem.pinned_to(GROUND) & (flat > 0)).any():
        is_inner = labels > 0
        is_inner.flat[np.concatenate(ends)] = False
        depths = patch.depths(is_inner).ravel()
        side[flat[ground & (depths > 1.2 * means(depths)[flat])]] = GROUND
        side[means(ground) > 0.5] = GROUND
    side[flat[problem.pinned_to(FIGURE)]] = FIGURE
    return Traits(
        (sums[:, 0, 0] / typical_size(patch)) ** (2 / labels.ndim),
        np.maximum(rise := means(patch.rise), 1e-3),
        means(patch.smooth),
        falls / np.maximum(np.bincount(flat[first], minlength=count), 1) / patch.steps.min(),
        roundness(sums),
        np.where(own > _LONGISH, lengthiest, own),
        (clutter + 1e-4) / (free + 1e-3),
        rise < (_OVER_FLOOR + 1 / np.maximum(sums[:, 0, 0], 1)) * patch.noise_floor,
        is_cut := means(frame) > 0,
        is_cut & (means(_surroundings(patch, frame)) > 0.5),
        means(problem.leaning),
        side,
        np.column_stack([means(plane) for plane in np.moveaxis(patch.colours, -1, 0)]),
    )


def _surroundings(patch: Patch, frame: Array) -> Array:
    """What is raised along much of the frame, and is not round; but not what stands on that."""
    is_raised = patch.smooth > 0
    runs = ndimage.label(is_raised & frame)[0]
    is_long = np.bincount(runs.ravel()) > (_LONG / patch.steps[-1]) ** (frame.ndim - 1)
    if not (along := is_long[runs] & (runs > 0)).any():
        return along
    parts = ndimage.label(is_raised)[0]
    own = parts[along]
    is_around = np.isin(parts, own[roundness(moments(parts))[own] < 0.9])
    return is_around & (patch.smooth < np.median(patch.smooth[along]) + 0.3)
