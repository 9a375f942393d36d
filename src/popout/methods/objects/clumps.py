"""From what stands out to its clumps, and from those to objects."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.fitted.objects import FITTED
from popout.methods.objects.basins import cut_at_necks, soft_rises
from popout.methods.objects.contacts import are_limbed, cut_at_contacts, untangled
from popout.methods.objects.hairs import combed
from popout.methods.objects.holes import with_holes
from popout.methods.objects.neckless import cut_without_necks
from popout.methods.objects.roundness import typical_size
from popout.methods.objects.search import searched_patch
from popout.methods.objects.widening import widening_marks
from popout.methods.pinned import pinned
from popout.problem import FIGURE, GROUND, BareNodes, Outcome, Problem
from popout.rounding.moves import numbered
from popout.scenes.image import connected_parts
from popout.scenes.patch import patch_of
from popout.scenes.pixel_affinity import PixelScales, pixel_affinity


def clumps(problem: Problem, _: Outcome | None) -> Outcome:
    """Labels that number the connected parts of what is preferred, with 0 for the ground."""
    patch, leaning = searched_patch(problem), problem.leaning
    chosen = (leaning > 0).reshape(patch.shape)
    if comb := patch.search.comb:
        chosen = combed(chosen, patch.steps, comb)
    chosen |= widening_marks(problem, chosen)
    labels = connected_parts(with_holes(problem, chosen) & patch.kept)
    return Outcome(labels.ravel(), np.minimum(np.abs(leaning), 1), leaning)


def split_clumps(problem: Problem, found: Outcome | None) -> Outcome:
    assert found is not None
    patch = searched_patch(problem)
    labels = found.labels.reshape(patch.shape)
    if fibre := patch.search.fibre:
        labels = untangled(problem, labels, fibre)
    if sorts := patch.search.sorts:
        labels = cut_at_contacts(patch, labels, sorts)
        if sorts.are_most:
            return replace(found, labels=labels.ravel())
    wholes = labels * are_limbed(patch, labels)[labels]
    chosen = (labels > 0) & (wholes == 0)
    rises = soft_rises(patch, patch.heights, patch.ground)
    assert found.saliency is not None
    is_low = (found.saliency < -FITTED.hollow) & ~problem.pinned_to(FIGURE)
    if (insides := chosen & is_low.reshape(patch.shape)).any():
        # The heights of an outline and its inside say nothing of where it should be cut.
        near = ndimage.maximum_filter(insides, patch.window(1.2))
        rises[near] = rises[near].max()
    pieces = cut_at_necks(patch, chosen, rises, patch.search.uncut_size)
    pieces = cut_without_necks(patch, pieces, found.saliency.reshape(patch.shape))
    if wholes.any():
        pieces = numbered(np.where(wholes, wholes + pieces.max(), pieces).ravel())
    return replace(found, labels=pieces.ravel())


def _between(seeds: Array, own: Array, heights: Array, steps: Array) -> Array:
    """Each of the `own` pixels goes with some seeds, by the pinned solve. From 1."""
    graph = pixel_affinity(
        heights[..., None].astype(float), own, steps, PixelScales(value_scale=0.2, floor=0.01)
    )
    pins = numbered(np.r_[0, seeds[own]])[1:]
    pieces = np.zeros(own.shape, int)
    pieces[own] = pinned(Problem(BareNodes(graph), (0,) * pins.max(), pins)).labels
    return pieces


def parted_by_hints(problem: Problem, found: Outcome | None) -> Outcome:
    """An object is divided between the ends of a cannot-link, and between marks of both kinds. A
    ground stroke cuts a clump that it crosses."""
    assert found is not None
    patch, labels = patch_of(problem), found.labels.reshape(patch_of(problem).shape).copy()
    figure, ground = (problem.pinned_to(each).reshape(patch.shape) for each in (FIGURE, GROUND))
    ends = labels.ravel()[problem.apart]
    parted = problem.apart[ends[:, 0] == ends[:, 1]].ravel()
    sets = np.zeros(patch.shape, int)
    if len(parted):
        sets.flat[:] = (problem.owners + 1) * np.isin(problem.owners, problem.owners[parted])
    boxes = ndimage.find_objects(labels)
    for label in np.setdiff1d(np.r_[labels[ground], labels.flat[parted]], 0):
        box = boxes[label - 1]
        own, seeds = labels[box] == label, sets[box] * (labels[box] == label)
        if not seeds.any():
            parts = connected_parts(own & ~ground[box])
            is_whole = np.bincount(parts.ravel())[parts] > typical_size(patch) / 4
            seeds = parts * is_whole
            if len(np.unique(seeds[seeds > 0])) > 1:
                labels[box][own & ground[box]] = 0
                own &= ~ground[box]
            else:
                depths = patch.depths(np.pad(own, 1))[(slice(1, -1),) * own.ndim]
                is_deep = own & ground[box] & (depths > depths.max() / 2)
                seeds = np.where(is_deep, 2, own & figure[box])
        if len(np.unique(seeds[seeds > 0])) > 1:
            pieces = _between(seeds, own, patch.smooth[box], patch.steps)
            labels[box][pieces > 1] = labels.max() + pieces[pieces > 1] - 1
    return replace(found, labels=labels.ravel())
