"""From what stands out to its objects: clumps fall into basins, and basins merge wherever neither a
neck, a dip in height nor their shapes part them."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from popout.engine.arrays import Array
from popout.fitted.objects import FITTED
from popout.methods.objects.holes import with_holes
from popout.methods.objects.marked import widening_marks
from popout.methods.objects.roundness import moments, roundness, typical_size
from popout.methods.pinned import pinned
from popout.problem import FIGURE, GROUND, BareNodes, Outcome, Problem
from popout.rounding.moves import numbered
from popout.scenes.image import connected_parts
from popout.scenes.patch import borders, patch_of
from popout.scenes.pixel_affinity import PixelScales, pixel_affinity


def clumps(problem: Problem, _: Outcome | None) -> Outcome:
    """Labels that number the connected parts of what is preferred, with 0 for the ground."""
    patch, leaning = patch_of(problem), problem.leaning
    chosen = (leaning > 0).reshape(patch.shape)
    chosen |= widening_marks(problem, chosen)
    labels = connected_parts(with_holes(problem, chosen) & patch.kept)
    return Outcome(labels.ravel(), np.minimum(np.abs(leaning), 1), leaning)


def split_clumps(problem: Problem, found: Outcome | None) -> Outcome:
    assert found is not None
    patch = patch_of(problem)
    chosen = found.labels.reshape(patch.shape) > 0
    depths = patch.depths(chosen)
    soft = patch.blurred(patch.heights, FITTED.soft ** (chosen.ndim / 2))
    rises = np.maximum(soft - patch.ground, 0.03)
    assert found.saliency is not None
    is_low = (found.saliency < -FITTED.hollow) & ~problem.pinned_to(FIGURE)
    if (insides := chosen & is_low.reshape(patch.shape)).any():
        # The heights of an outline and its inside say nothing of where it should be cut.
        near = ndimage.maximum_filter(insides, patch.window(1.2))
        rises[near] = rises[near].max()
    relief = np.where(chosen, depths + FITTED.relief * np.log(rises), -np.inf)
    peaks = connected_parts((ndimage.maximum_filter(relief, 3) == relief) & chosen)
    basins = watershed(-relief, peaks, 1 + (chosen.ndim == 2), mask=chosen)
    values, slack = (
        np.c_[depths.ravel(), rises.ravel()],
        (min(FITTED.slack * patch.steps.min(), 0.09), patch.noise),
    )
    hosts = _merged(basins, values, np.array(slack), typical_size(patch))
    return replace(found, labels=numbered(hosts)[basins].ravel())


def _highest(groups: Array, rows: Array, count: int) -> Array:
    result = np.zeros((count, rows.shape[1]), rows.dtype)
    for highest, column in zip(result.T, rows.T, strict=True):
        np.maximum.at(highest, groups, column)
    return result


def _merged(basins: Array, values: Array, slack: Array, typical: float) -> Array:
    """Each basin's host. In each round, those that are each other's best merge. The `values`, depth
    and height, vary by their `slack` for no reason."""
    count, flat, sums = int(basins.max()) + 1, basins.ravel(), moments(basins)
    hosts, tops = np.arange(count), _highest(flat[flat > 0], values[flat > 0], count) + 1e-9
    first, second = borders(basins)
    pairs, passes = np.c_[flat[first], flat[second]], (values[first] + values[second]) / 2
    while (is_open := (pairs > 0).all(axis=1) & (pairs[:, 0] != pairs[:, 1])).any():
        keys, place = np.unique(np.sort(pairs[is_open]) @ [count, 1], return_inverse=True)
        (a, b), passes = np.divmod(keys, count), _highest(place, passes[is_open], len(keys))
        sizes, rounds = sums[:, 0, 0], roundness(sums)
        lost = (rounds[a] * sizes[a] + rounds[b] * sizes[b]) / (sizes[a] + sizes[b])
        lost -= roundness(sums[a] + sums[b])
        falls = np.maximum(
            [1, 1 - FITTED.shallow] - (passes + slack) / np.minimum(tops[a], tops[b]), 0
        )
        cleft = falls @ [FITTED.neck, FITTED.dip]
        apart = (
            cleft
            + FITTED.rounder * np.where(lost > 0, lost * np.minimum(cleft, 1), lost)
            + FITTED.size
            * np.log(np.minimum(2 * np.minimum(sizes[a], sizes[b]) / typical, 1))
            * 2
            / basins.ndim
        )
        ranks, best = apart.argsort(kind="stable").argsort(), np.full(count, len(keys))
        np.minimum.at(best, np.r_[a, b], np.r_[ranks, ranks])
        if not (joins := (apart < 1) & (best[a] == ranks) & (best[b] == ranks)).any():
            break
        keep, drop, renamed = a[joins], b[joins], np.arange(count)
        sums[keep], tops[keep] = sums[keep] + sums[drop], np.maximum(tops[keep], tops[drop])
        renamed[drop] = keep
        hosts, pairs = renamed[hosts], renamed[np.c_[a, b]]
    return hosts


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
