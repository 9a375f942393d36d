"""Which gaps in what stands out belong to its objects."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.fitted.objects import FITTED
from popout.methods.objects.roundness import moments, roundness, typical_size
from popout.problem import GROUND, Outcome, Problem
from popout.rounding.moves import by_group
from popout.scenes.patch import Patch, borders, on_frame, patch_of
from popout.scenes.tiling import corner, widened

_WIDEST, _CONVEX = 4.0, 0.78  # An outline's inside: its size in typical objects, and its roundness.
_CENTRE, _ROUND = 0.06, 0.95  # The same for the pale centre of a thick ring.
_SMALL = 0.25  # A gap's size, in typical objects.
_DEPTHS = (0.5, 1.4)  # Of a bore, in radii.
_SHELL, _COVERED = (1.15, 1.4), 0.55  # In its depths; and the share of that which others may fill.
_HOLLOW = 0.3
_PALE = 0.12  # The least rise of an object's inside, in contrasts.


def with_holes(problem: Problem, chosen: Array) -> Array:
    """The `chosen` pixels with their pale patches, and with the insides of outlines."""
    gaps = ndimage.label(~chosen)[0]
    # A gap between objects that touch goes down to the ground; a pale patch in one does not.
    is_pale = _may_fill(problem, gaps, 0.5)
    is_pale[gaps.ravel()[problem.leaning < -FITTED.hollow]] = False
    return chosen | (is_pale | _are_insides(problem, chosen, gaps))[gaps]


def _are_insides(problem: Problem, chosen: Array, gaps: Array) -> Array:
    """The numbered gaps that an outline surrounds, as in bubbles. Those between objects that touch
    are smaller beside their clump, and have sharp corners."""
    sums = moments(gaps)
    rounds, sizes = roundness(sums), sums[:, 0, 0] / typical_size(patch_of(problem))
    is_inside = _may_fill(problem, gaps, _WIDEST) & (rounds > _CONVEX)
    is_inside[on_frame(gaps)] = False
    is_centre = is_inside & (rounds > _ROUND) & (sizes > _CENTRE)
    if (is_small := is_inside & ~is_centre & (sizes < _SMALL)).any():
        is_centre |= _are_bores(patch_of(problem), chosen | is_centre[gaps], gaps, is_small)
    is_hollow = np.zeros(len(sums), bool)
    is_hollow[gaps[of_hollow_parts(chosen, is_inside[gaps])]] = True
    return is_hollow | is_centre


def _are_bores(patch: Patch, chosen: Array, gaps: Array, tried: Array) -> Array:
    """The `tried` gaps that are the middle of a round thing, as in a nut. The outline is then
    about as near on most sides, which it is not around a gap between several things."""
    solid, is_bore = chosen | tried[gaps], np.zeros(len(tried), bool)
    depths, boxes = patch.depths(solid), ndimage.find_objects(gaps)
    for gap in np.flatnonzero(tried[1:]) + 1:
        places = np.argwhere(gaps[box := boxes[gap - 1]] == gap) + corner(box)
        depth, middle = depths[tuple(places.T)].max(), places.mean(axis=0)
        if _DEPTHS[0] < depth < _DEPTHS[1]:
            box = widened(
                box, np.ceil(_SHELL[1] * depth / patch.steps).astype(int).tolist(), gaps.shape
            )[0]
            offsets = np.moveaxis(np.indices(solid[box].shape), 0, -1) + corner(box) - middle
            spans = np.linalg.norm(offsets * patch.steps, axis=-1) / depth
            shell = solid[box][(spans > _SHELL[0]) & (spans < _SHELL[1])]
            is_bore[gap] = shell.sum() < _COVERED * len(shell)
    return is_bore


def of_hollow_parts(chosen: Array, holes: Array) -> Array:
    """Those `holes` that are large beside the part of the `chosen` around them."""
    parts = ndimage.label(chosen | holes)[0]
    empty, full = (np.bincount(parts.ravel(), each.ravel()) for each in (holes, chosen))
    return holes & (empty > _HOLLOW * full)[parts]


def _may_fill(problem: Problem, gaps: Array, most: float, marked: Array | None = None) -> Array:
    """The numbered gaps that hold no ground mark, and are smaller than `most` typical objects."""
    marked = problem.pinned_to(GROUND) if marked is None else marked
    may_fill = np.bincount(gaps.ravel()) < most * typical_size(patch_of(problem))
    may_fill[gaps.ravel()[marked | ~patch_of(problem).kept.ravel()]] = False
    return may_fill


def filled(problem: Problem, found: Outcome | None) -> Outcome:
    """A gap within one object is part of it, as in a bubble."""
    assert found is not None
    labels = found.labels.reshape(patch_of(problem).shape)
    gaps, count = ndimage.label(labels == 0)
    ends = np.array(borders(gaps))
    sides, around = gaps.flat[ends].max(axis=0), labels.flat[ends].max(axis=0)
    # A ground mark on a pale inside means its object. One on the ground within a ring means that.
    marked = problem.pinned_to(GROUND) & (patch_of(problem).rise.ravel() < _PALE)
    hosts = by_group(np.r_[around, 0], np.r_[sides, count + 1])[:-1]
    hosts *= _may_fill(problem, gaps, np.inf, marked)
    hosts[np.r_[0, sides[around != hosts[sides]], on_frame(gaps)]] = 0
    return replace(found, labels=(labels + hosts[gaps]).ravel())
