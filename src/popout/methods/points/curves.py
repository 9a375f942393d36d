"""Curves with points spread evenly along them, fitted by expectation and maximisation.

So few numbers pool all of a curve's points, where a valley has only those nearby.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.methods.points.density import is_sharp, likeliest_mixture

# Points for each start. Among fewer, strays or uneven noise could mimic any cloud.
FEW = 300
# From this many points, a curve with as small a share as this may show, and gets a start.
MANY, SPARSE = 600, 0.05
# The points of each heat, those that judge it, and the starts that go on.
_HEATS, _HEAT_ROUNDS = ((FEW, 3 * FEW, 5), (3 * FEW, None, 1)), 15
_ROUNDS = 30
_UNEVEN = 8.0  # In nats: what noise that differs by direction has to gain.
_COUNTS = (1, 2, 3, 4, 5, 6, 8, 12)  # Of Gaussians, in the rival explanations.


class Curves(NamedTuple):
    """All but the `terms` may have a leading axis, for several fits at once."""

    terms: Array  # (nodes, terms): each curve is a sum of these.
    nodes: Array  # (curves, nodes, axes)
    whitener: Array  # It turns the noise, which all share, into steps of 1 each way.
    shares: Array
    strays: Array  # The density of the points that are on none.

    @property
    def steps(self) -> Array:
        """The nodes, in deviations of the noise."""
        return self.nodes @ self.whitener[..., None, :, :]

    @property
    def parameters(self) -> int:
        return len(self.shares) * (self.terms.shape[1] * len(self.whitener) + 2)

    def densities(self, points: Array) -> Array:
        """(curves, nodes, points)"""
        steps, places = self.steps, (points @ self.whitener)[..., None, :, :]
        peak = np.linalg.det(self.whitener) / (2 * np.pi) ** (points.shape[1] / 2) / len(self.terms)
        logs = steps @ places.swapaxes(-1, -2)
        logs -= (places**2).sum(axis=-1)[..., None, :] / 2
        heights = np.log(peak[..., None] * self.shares)[..., None] - (steps**2).sum(axis=-1) / 2
        logs += heights[..., None]
        return np.exp(np.maximum(logs, -600, out=logs), out=logs)

    def likelihood(self, points: Array) -> Array:
        return np.log(self.densities(points).sum(axis=(-3, -2)) + self.strays[..., None]).sum(-1)

    def squared_gaps(self, points: Array) -> Array:
        """(curves, nodes, points), in deviations."""
        return np.array([cdist(own, points @ self.whitener, "sqeuclidean") for own in self.steps])

    def groups(self, points: Array) -> Array:
        logs = logsumexp(-self.squared_gaps(points) / 2, axis=1)
        return (logs + np.log(self.shares)[:, None]).argmax(axis=0)

    def stretched(self, by: Array) -> "Curves":
        return self._replace(
            nodes=self.nodes * by,
            whitener=self.whitener / by[:, None],
            strays=self.strays / by.prod(),
        )

    def lead(self, points: Array) -> float:
        """In nats by Akaike's criterion, over Gaussians and over an even filling of the hull.
        Strays do not count, or any heavy tail would speak for the curves."""
        densities = self.densities(points).sum(axis=(0, 1))
        if not is_sharp(points, densities + self.strays):
            return -np.inf
        hull = ConvexHull(points := points[densities > self.strays], qhull_options="QJ")
        even = -len(points) * np.log(hull.volume) - len(hull.vertices)
        own = np.log(densities[densities > self.strays] / self.shares.sum()).sum()
        own -= self.parameters
        return float(own - max(even, likeliest_mixture(points, _COUNTS, len(_COUNTS))[0]))


def best_trial(points: Array, terms: Array, starts: Array) -> Curves:
    """Each of the `starts` has a node for each of the first few points, numbered through all the
    curves."""
    nodes = np.arange((starts.max() // len(terms) + 1) * len(terms)).reshape(-1, len(terms), 1)
    fits = _fitted(points[:FEW], terms, 0.97 * (starts[:, None, None] == nodes), True)
    for size, judges, kept in _HEATS:
        fits = _refined(points[:size], fits, _HEAT_ROUNDS, True)
        order = np.argsort(-fits.likelihood(points[:judges]), kind="stable")
        fits = Curves(terms, *(each[order[:kept] if kept > 1 else order[0]] for each in fits[1:]))
    return fits


def settled(points: Array, trials: list[Curves]) -> Curves:
    """Noise is the same each way, unless it clearly is not, as in columns that were scaled."""
    even = _refined(points, trials[0], _ROUNDS, True)
    if len(points) < FEW:
        return even
    free = max([even, *trials[1:]], key=lambda each: float(each.likelihood(points)))
    free = _refined(points, free, 2 * _ROUNDS, False)
    return free if free.likelihood(points) > even.likelihood(points) + _UNEVEN else even


def _refined(points: Array, fit: Curves, rounds: int, is_round: bool) -> Curves:
    checkpoint("fitting curves")
    for _ in range(rounds):
        chances = fit.densities(points)
        chances /= chances.sum(axis=(-3, -2), keepdims=True) + fit.strays[..., None, None, None]
        fit = _fitted(points, fit.terms, chances, is_round)
    return fit


def _fitted(points: Array, terms: Array, chances: Array, is_round: bool) -> Curves:
    """To the points' `chances` of coming from each node. What those leave are strays."""
    weights, sums = chances.sum(axis=-1) + 1e-9, chances @ points
    nodes = terms @ np.linalg.solve(terms.T * weights[..., None, :] @ terms, terms.T @ sums)
    # Each curve is a least-squares fit, so its own scatter is all that it explains.
    scatter = points.T * chances.sum(axis=(-3, -2))[..., None, :] @ points
    scatter -= (nodes.swapaxes(-1, -2) @ sums).sum(axis=-3)
    ones, shares = np.eye(points.shape[1]), weights.sum(axis=-1) / len(points)
    if is_round:
        scatter = ones * (scatter * ones).sum(axis=(-2, -1), keepdims=True) / len(ones)
    held, spread = shares.sum(axis=-1), points.var()
    noise = scatter / (len(points) * held[..., None, None]) + 1e-6 * spread * ones
    room = (np.ptp(points, axis=0) + 1e-3 * spread**0.5).prod()
    strays = np.maximum((1 - held) * (len(points) >= FEW), 1e-12) / room
    whitener = np.linalg.inv(np.linalg.cholesky(noise)).swapaxes(-1, -2)
    return Curves(terms, nodes, whitener, shares, strays)
