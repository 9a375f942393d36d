"""Clumps fall into basins, and basins merge wherever neither a neck, a dip in height nor their
shapes part them."""

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from popout.engine.arrays import Array
from popout.fitted.objects import FITTED
from popout.methods.objects.roundness import moments, roundness, typical_size
from popout.rounding.moves import numbered
from popout.scenes.image import connected_parts
from popout.scenes.patch import Patch, borders


def soft_rises(patch: Patch, heights: Array, ground: Array | float) -> Array:
    """For `cut_at_necks`: blurred, so that texture makes no dips, and above 0."""
    soft = patch.blurred(heights, FITTED.soft ** (heights.ndim / 2))
    return np.maximum(soft - ground, 0.03)


def cut_at_necks(patch: Patch, chosen: Array, rises: Array, uncut_size: float) -> Array:
    """Labels for the `chosen` pixels, of the whole patch or of a box in it."""
    depths = patch.depths(chosen)
    relief = np.where(chosen, depths + FITTED.relief * np.log(rises), -np.inf)
    peaks = connected_parts((ndimage.maximum_filter(relief, 3) == relief) & chosen)
    basins = watershed(-relief, peaks, 1 + (chosen.ndim == 2), mask=chosen)
    values, slack = (
        np.c_[depths.ravel(), rises.ravel()],
        (min(FITTED.slack * patch.steps.max(), 0.09), patch.noise),
    )
    hosts = _merged(basins, values, np.array(slack), typical_size(patch), uncut_size)
    return numbered(hosts)[basins]


def _highest(groups: Array, rows: Array, count: int) -> Array:
    result = np.zeros((count, rows.shape[1]), rows.dtype)
    for highest, column in zip(result.T, rows.T, strict=True):
        np.maximum.at(highest, groups, column)
    return result


def _merged(basins: Array, values: Array, slack: Array, typical: float, uncut: float) -> Array:
    """Each basin's host. In each round, those that are each other's best merge. The `values`, depth
    and height, vary by their `slack` for no reason. Any that are together smaller than `uncut`
    typical objects may merge."""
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
        may_join = (apart < 1) | (sizes[a] + sizes[b] < uncut * typical)
        if not (joins := may_join & (best[a] == ranks) & (best[b] == ranks)).any():
            break
        keep, drop, renamed = a[joins], b[joins], np.arange(count)
        sums[keep], tops[keep] = sums[keep] + sums[drop], np.maximum(tops[keep], tops[drop])
        renamed[drop] = keep
        hosts, pairs = renamed[hosts], renamed[np.c_[a, b]]
    return hosts
