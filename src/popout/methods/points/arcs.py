"""Two stout arcs that hook into each other, as moons in heavy noise do.

Each is a cubic with its points spread evenly along it, and is fitted by expectation and
maximisation. So few numbers pool all of an arc's points, where a valley has only those nearby.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.methods.points.density import likeliest_mixture
from popout.scenes.axes import leading

_NODES = 14
_TERMS = legvander((2 * np.arange(_NODES) + 1) / _NODES - 1, 3)
_FEWEST, _MOST = 100, 2500  # Points: in all, and for the last fit.
# Those for each start. Among fewer, strays, unequal arcs or uneven noise could mimic any cloud.
_FEW = 300
_STARTS, _TRIAL_ROUNDS, _ROUNDS = 10, 25, 40
_UNEVEN = 8.0  # In nats: what noise that differs by direction has to gain.
_FIRST = 0.4  # The share of the first arc, at the start.
_LENGTHS = (6.5, 28.0)  # In deviations of the noise. Thinner arcs show a valley anyway.
_CHORDS = (0.52, 0.88)  # In lengths: neither curled up nor straight.
_TIPS = 0.2  # In lengths: the least between their ends. The halves of one curve meet there.
_APART = 1.3  # In deviations: the least between them anywhere.
_OFF = 1.6  # In deviations: the usual distance of a group that is not on them.
_LEAST_SHARES, _STRAYS = (0.35, 0.15), 0.12  # An arc's, of few points and of many; and the strays'.
_COUNTS = (1, 2, 3, 5, 8, 12)  # Of Gaussians, in the rival explanations.


class _Fit(NamedTuple):
    nodes: Array  # (arcs, nodes, axes)
    whitener: Array  # It turns the noise, which both share, into steps of 1 each way.
    shares: Array
    strays: float  # The density of the points that are on neither.

    def densities(self, points: Array) -> Array:
        """(arcs, nodes, points)"""
        squares = cdist(self.steps.reshape(2 * _NODES, -1), points @ self.whitener, "sqeuclidean")
        peak = np.linalg.det(self.whitener) / (2 * np.pi) ** (points.shape[1] / 2) / _NODES
        return peak * self.shares[:, None, None] * np.exp(-squares / 2).reshape(2, _NODES, -1)

    def likelihood(self, points: Array) -> float:
        return float(np.log(self.densities(points).sum(axis=(0, 1)) + self.strays).sum())

    @property
    def steps(self) -> Array:
        """The nodes, in deviations of the noise."""
        return self.nodes @ self.whitener

    def are_hooked(self) -> bool:
        steps = self.steps
        lengths = np.linalg.norm(np.diff(steps, axis=1), axis=2).sum(axis=1)
        chords, gaps = np.linalg.norm(steps[:, 0] - steps[:, -1], axis=1), cdist(*steps)
        return bool(
            ((_LENGTHS[0] < lengths) & (lengths < _LENGTHS[1])).all()
            and ((_CHORDS[0] * lengths < chords) & (chords < _CHORDS[1] * lengths)).all()
            and gaps[np.ix_([0, -1], [0, -1])].min() > _TIPS * lengths.mean()
            and gaps.min() > _APART
            and self.shares.sum() > 1 - _STRAYS
        )


class Arcs:
    """`places` are principal components, and the `shown` groups count from 0."""

    def __init__(self, places: Array, shown: Array) -> None:
        self._places, self._shown = places, shown
        self._some = np.random.default_rng(0).permutation(leading(places))[:_MOST]

    def groups(self, least_gain: float) -> Array | None:
        """If two such arcs explain the points better than anything else, by so many nats, and
        no shown group lies off them."""
        if self._gain < least_gain:
            return None
        near, rest = np.hsplit(self._places, [self._some.shape[1]])
        fit, noise = self._fit, np.linalg.det(self._fit.whitener) ** (-1 / near.shape[1])
        gaps = cdist(fit.steps.reshape(2 * _NODES, -1), near @ fit.whitener, "sqeuclidean")
        for own in (self._shown == group for group in np.unique(self._shown)):
            aside = np.median(gaps[:, own].min(axis=0)) + (rest[own].mean(0) ** 2).sum() / noise**2
            if aside > _OFF**2:
                return None
        return (
            np.log(fit.shares)[:, None] + logsumexp(-gaps.reshape(2, _NODES, -1) / 2, 1)
        ).argmax(0)

    @cached_property
    def _gain(self) -> float:
        """By Akaike's criterion, over Gaussians and over an even filling of the hull. Strays do not
        count, or any heavy tail would speak for the arcs."""
        size, axes = self._some.shape
        if size < _FEWEST or axes not in (2, 3) or not (fit := self._fit).are_hooked():
            return -np.inf
        if fit.shares.min() < _LEAST_SHARES[size >= _FEW]:
            return -np.inf
        densities = fit.densities(self._some).sum(axis=(0, 1))
        hull = ConvexHull(points := self._some[densities > fit.strays], qhull_options="QJ")
        even = -len(points) * np.log(hull.volume) - len(hull.vertices)
        own = np.log(densities[densities > fit.strays] / fit.shares.sum()).sum()
        own -= 2 * (_TERMS.shape[1] * axes + 2)
        return float(own - max(even, likeliest_mixture(points, _COUNTS, len(_COUNTS))[0]))

    @cached_property
    def _fit(self) -> _Fit:
        """The best from halves that lie in several directions. Noise is the same each way, unless
        it clearly is not, as in columns that were scaled."""
        few, turns = self._some[:_FEW], 2 * np.pi * np.arange(_STARTS) / _STARTS
        starts = [_refined(few, _halves(few, turn), _TRIAL_ROUNDS, True) for turn in turns]
        best = max(starts, key=lambda each: each.likelihood(self._some))
        even = _refined(self._some, best, _ROUNDS, True)
        if len(self._some) < _FEW:
            return even
        free = _refined(self._some, even, 2 * _ROUNDS, False)
        return free if free.likelihood(self._some) > even.likelihood(self._some) + _UNEVEN else even


def _halves(points: Array, turn: float) -> _Fit:
    places = points[:, :2] @ [1, 1j] * np.exp(1j * turn)
    chances = np.zeros((2, _NODES, len(points)))
    for arc, own in enumerate(np.split(places.imag.argsort(), [round(_FIRST * len(points))])):
        chances[arc, places.real[own].argsort().argsort() * _NODES // len(own), own] = 0.97
    return _fitted(points, chances, True)


def _refined(points: Array, fit: _Fit, rounds: int, is_round: bool) -> _Fit:
    checkpoint("fitting arcs")
    for _ in range(rounds):
        chances = fit.densities(points)
        fit = _fitted(points, chances / (chances.sum(axis=(0, 1)) + fit.strays), is_round)
    return fit


def _fitted(points: Array, chances: Array, is_round: bool) -> _Fit:
    """To the points' `chances` of coming from each node. What those leave are strays."""
    weights, sums = chances.sum(axis=2) + 1e-9, chances @ points
    nodes = _TERMS @ np.linalg.solve(_TERMS.T * weights[:, None] @ _TERMS, _TERMS.T @ sums)
    # Each arc is a least-squares fit, so its own scatter is all that it explains.
    scatter = points.T * chances.sum(axis=(0, 1)) @ points - np.einsum("ani,anj->ij", nodes, sums)
    ones = np.eye(points.shape[1])
    scatter = ones * scatter.diagonal().mean() if is_round else scatter
    noise = scatter / weights.sum() + 1e-6 * points.var() * ones
    shares, room = weights.sum(axis=1) / len(points), np.ptp(points, axis=0) + 1e-3 * points.std()
    strays = max((1 - shares.sum()) * (len(points) >= _FEW), 1e-12) / room.prod()
    return _Fit(nodes, np.linalg.inv(np.linalg.cholesky(noise)).T, shares, strays)
