"""One stout curve, open or closed, that runs through all of an island."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array
from popout.methods.points.curves import FEW, Curves, best_trial, settled
from popout.methods.points.islands import Island
from popout.methods.points.loops import LOOP, around

_NODES = 40
_DEGREES = (2, 4, 7, 10)
# A chord is this share of the way along the curve, or else so many deviations.
_CHORD, _APART = 0.8, 3.5
_PACE = 3.0  # A ratio of densities along it.
_BEATS = np.linspace(1 / 6.5, 1 / 3, 60)  # Blobs in a deviation.
_RIPPLE = 7.5  # In nats.
_PARTED = 0.5  # How much more of one group than of the other lies ahead.
_MEET = 8.0  # In deviations: how far along the curve the ends of a contact may be apart.


class LoneCurve(NamedTuple):
    along: Array  # In deviations of the noise.
    period: float  # Infinite if it is open.
    lead: float

    def from_contact(self, groups: Array, ends: Array) -> Array | None:
        along = self.along - self.along[ends[0]]
        if np.isfinite(self.period):
            along = (along + self.period / 2) % self.period - self.period / 2
        along = along - along[ends[1]] / 2
        if abs(along[ends[1]]) > _MEET / 2:
            return None
        sides = [
            np.mean(along[(groups == own) & (np.abs(along) < _MEET)] > 0) for own in groups[ends]
        ]
        return along if np.ptp(sides) > _PARTED else None


def lone_curve(island: Island) -> LoneCurve | None:
    few, marks = island.some[:FEW], (2 * np.arange(_NODES) + 1) / _NODES - 1
    starts = np.array([_from_an_end(few), few[:, 0]]).argsort().argsort() * _NODES // len(few)
    trials = [best_trial(few, legvander(marks, degree), starts) for degree in _DEGREES]
    trials.append(best_trial(few, LOOP, around(few)[None]))
    if not (trials := list(filter(_is_smooth, trials))):
        return None
    best = max(trials, key=lambda each: float(each.likelihood(few)) - each.parameters)
    if not (_is_smooth(fit := settled(island.some, [best])) and island.is_all_of(fit)):
        return None
    along, period = _unrolled(fit, island.near, fit.terms is LOOP)
    return None if _ripples(along, period) else LoneCurve(along, period, fit.lead(island.some))


def _ripples(along: Array, period: float) -> bool:
    """By Rayleigh's test. Blobs in a chain may have too shallow a valley between any two."""
    if np.isinf(period):  # Its ends would ring.
        beats, weights = _BEATS, np.sin(np.pi * (along - along.min()) / np.ptp(along))
    else:
        beats, weights = np.unique(np.ceil(_BEATS * period)) / period, np.ones(len(along))
    waves = np.exp(2j * np.pi * beats[:, None] * along) @ weights
    return bool(np.abs(waves).max() ** 2 > _RIPPLE * weights @ weights)


def _is_smooth(fit: Curves) -> bool:
    """One that curls up or lingers could stand for blobs, or for several curves."""
    lengths = np.linalg.norm(np.diff(nodes := fit.steps[0], axis=0), axis=1)
    along = np.r_[0, lengths.cumsum()]
    ways = np.abs(along - along[:, None])
    ways = np.minimum(ways, along[-1] - ways) if fit.terms is LOOP else ways
    slow, fast = np.quantile(lengths, [0.1, 0.9])
    return bool(
        (cdist(nodes, nodes) >= np.minimum(_CHORD * ways, _APART)).all() and fast < _PACE * slow
    )


def _from_an_end(points: Array) -> Array:
    """By short steps, which keep to where the points are dense."""
    steps = cdist(points, points) ** 3
    steps[steps > np.sort(steps, axis=1)[:, len(points) // 4, None]] = 0
    return dijkstra(steps, False, dijkstra(steps, False, 0).argmax())


def _unrolled(fit: Curves, points: Array, is_closed: bool) -> tuple[Array, float]:
    nodes = np.r_[fit.steps[0], fit.steps[0, :1]] if is_closed else fit.steps[0]
    lengths = np.linalg.norm(steps := np.diff(nodes, axis=0), axis=1) + 1e-300
    places, middles = points @ fit.whitener, nodes[:-1] + steps / 2
    nearest = cdist(places, middles).argmin(axis=1)
    onward = np.einsum("ij,ij->i", places - middles[nearest], steps[nearest]) / lengths[nearest]
    along = (lengths.cumsum() - lengths / 2)[nearest] + onward
    return along, lengths.sum() if is_closed else np.inf
