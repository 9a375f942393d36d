"""Stout loops that lie within each other, as rings in heavy noise do. Each is an ellipse."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import pdtr

from popout.engine.arrays import Array
from popout.fitted.groups import THRESHOLDS
from popout.methods.points.curves import FEW, MANY, SPARSE, Curves, best_trial, settled

_NODES = 48
_ANGLES = 2 * np.pi * (np.arange(_NODES) + 0.5) / _NODES
LOOP = np.c_[np.ones(_NODES), np.cos(_ANGLES), np.sin(_ANGLES)]
# The shares of the points within each border, at the start.
_PAIRS, _SPARSE_PAIR = ((0.5,), (0.3,), (0.7,)), (0.9,)
_TRIPLES = ((0.33, 0.67), (0.17, 0.5))
_APART = 2.5  # In deviations: the least between two anywhere.
_LEAST_SHARE = 0.1
# By how much its half axes may differ: in deviations, plus a share of the longer.
_FLAT = (0.5, 0.55)
# A gap's widths in nodes, its share of the usual density, and its chance at one place.
_GAPS, _EMPTY, _CHANCE = (2, 4, 7), 0.35, 1e-4
_WINDOW = 0.15  # Of the way between two: the deviation within which points are counted.
_ERRORS = 2.5  # The standard errors by which the density dips there.


def nested_loops(points: Array) -> Curves | None:
    few = points[:FEW]
    ranks, nodes = np.abs(_plane(few)).argsort().argsort() / len(few), around(few)
    fits = []
    is_many = len(points) >= MANY
    least = SPARSE if is_many else _LEAST_SHARE
    for borders in ((*_PAIRS, _SPARSE_PAIR) if is_many else _PAIRS), _TRIPLES:
        starts = np.array([np.searchsorted(each, ranks) * _NODES + nodes for each in borders])
        if _are_nested(trial := best_trial(few, LOOP, starts), _APART * 0.8, least):
            fits.append(settled(points, [trial]))
    sound = (
        each for each in fits[::-1] if _are_nested(each, _APART, least) and _are_even(each, points)
    )
    return next((each for each in sound if _has_dips(each, points)), None)


def around(points: Array) -> Array:
    """The node of a loop about their middle that each faces."""
    return np.floor(np.angle(_plane(points)) / (2 * np.pi) * _NODES).astype(int) % _NODES


def _plane(points: Array) -> Array:
    return points[:, :2] / points[:, :2].std(axis=0) @ [1, 1j]


def _are_nested(fit: Curves, apart: float, least_share: float) -> bool:
    loops = fit.steps[..., :2] @ [1, 1j]
    for inner, outer in pairwise(loops):
        offsets = outer - inner[:, None]
        windings = np.angle(offsets * np.roll(offsets, 1, axis=1).conj()).sum(axis=1)
        if np.abs(offsets).min() < apart or np.abs(windings).min() < np.pi:
            return False
    return bool(fit.shares.min() > least_share)


def _are_even(fit: Curves, points: Array) -> bool:
    """Whether none has a gap, or is so flat that it stands for two blobs."""
    centred = fit.steps - fit.steps.mean(axis=1, keepdims=True)
    long, short = np.linalg.svd(centred, compute_uv=False).T[:2] * (2 / _NODES) ** 0.5
    if (long - short > _FLAT[0] + _FLAT[1] * long).any():
        return False
    nearest = fit.squared_gaps(points).reshape(-1, len(points)).argmin(axis=0)
    counts = np.bincount(nearest, minlength=centred[..., 0].size).reshape(-1, _NODES)[long > _APART]
    for width in _GAPS:
        seen, due = (
            width * each
            for each in (
                uniform_filter1d(counts * 1.0, width, mode="wrap"),
                counts.mean(axis=1)[:, None],
            )
        )
        if ((seen < _EMPTY * due) & (pdtr(seen.round(), due) < _CHANCE)).any():
            return False
    return True


def _has_dips(fit: Curves, points: Array) -> bool:
    """An evenly filled band is also fitted best by several loops."""
    places = (points @ fit.whitener)[:, :2] @ [1, 1j]
    loops = fit.steps[..., :2] @ [1, 1j]
    for inner, outer in pairwise(loops):
        facing = inner[np.abs(outer[:, None] - inner).argmin(axis=1)]
        between = facing + np.linspace(0, 1, 7)[:, None] * (outer - facing)
        width = _WINDOW * np.abs(outer - facing).mean()
        parts = np.exp(-(np.abs((between[..., None] - places) / width) ** 2) / 2).sum(axis=1)
        densities = parts.sum(axis=1)
        low, crest = densities.argmin(), -densities[[0, -1]].argmin()
        error = np.linalg.norm(parts[crest] - parts[low])
        most = min(THRESHOLDS.loop_dip * densities[crest], densities[crest] - _ERRORS * error)
        if densities[low] > most:
            return False
    return True
