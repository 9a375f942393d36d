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

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.methods.points.density import likeliest_mixture
from popout.scenes.axes import leading

_NODES = 14
_TERMS = legvander((2 * np.arange(_NODES) + 1) / _NODES - 1, 3)
_FEWEST, _FEW, _MOST = 100, 300, 2500  # Points: in all, for each start, and for the last fit.
_STARTS, _TRIAL_ROUNDS, _ROUNDS = 6, 25, 40
_LENGTHS = (6.5, 28.0)  # In deviations of the noise. Thinner arcs show a valley anyway.
_CHORDS = (0.52, 0.88)  # In lengths: neither curled up nor straight.
_TIPS = 0.2  # In lengths: the least between their ends. The halves of one curve meet there.
_APART = 1.3  # In deviations: the least between them anywhere.
_OFF = 1.6  # In deviations: the usual distance of a group that is not on them.
_NOISIER, _LEAST_SHARE = 1.5, 0.2
_COUNTS = (1, 2, 3, 5, 8, 12)  # Of Gaussians, in the rival explanations.


class _Fit(NamedTuple):
    nodes: Array  # (arcs, nodes, axes)
    noises: Array  # Deviations.
    shares: Array

    def densities(self, points: Array) -> Array:
        """(arcs, nodes, points)"""
        squares = np.array([cdist(each, points, "sqeuclidean") for each in self.nodes])
        variances = self.noises[:, None, None] ** 2
        peaks = (2 * np.pi * variances) ** (-points.shape[1] / 2) / _NODES
        return self.shares[:, None, None] * peaks * np.exp(squares / (-2 * variances)) + 1e-300

    def likelihood(self, points: Array) -> float:
        return float(np.log(self.densities(points).sum(axis=(0, 1))).sum())

    def are_hooked(self) -> bool:
        lengths = np.linalg.norm(np.diff(self.nodes, axis=1), axis=2).sum(axis=1)
        chords = np.linalg.norm(self.nodes[:, 0] - self.nodes[:, -1], axis=1)
        gaps, noises = cdist(*self.nodes), self.noises
        return bool(
            ((_LENGTHS[0] * noises < lengths) & (lengths < _LENGTHS[1] * noises)).all()
            and ((_CHORDS[0] * lengths < chords) & (chords < _CHORDS[1] * lengths)).all()
            and gaps[np.ix_([0, -1], [0, -1])].min() > _TIPS * lengths.mean()
            and gaps.min() > _APART * noises.mean()
            and noises.max() < _NOISIER * noises.min()
            and self.shares.min() > _LEAST_SHARE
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
        gaps = cdist(self._fit.nodes.reshape(2 * _NODES, -1), near).min(axis=0)
        for own in (self._shown == group for group in np.unique(self._shown)):
            aside = np.hypot(np.median(gaps[own]), np.linalg.norm(rest[own].mean(axis=0)))
            if aside > _OFF * self._fit.noises.mean():
                return None
        return self._fit.densities(near).sum(axis=1).argmax(axis=0)

    @cached_property
    def _gain(self) -> float:
        """By Akaike's criterion, over Gaussians and over an even filling of the points' hull."""
        size, axes = (points := self._some).shape
        if size < _FEWEST or axes not in (2, 3) or not self._fit.are_hooked():
            return -np.inf
        hull = ConvexHull(points, qhull_options="QJ")
        even = -size * np.log(hull.volume) - len(hull.vertices)
        own = self._fit.likelihood(points) - 2 * (_TERMS.shape[1] * axes + 2)
        return float(own - max(even, likeliest_mixture(points, _COUNTS, len(_COUNTS))[0]))

    @cached_property
    def _fit(self) -> _Fit:
        """The best from halves that lie in several directions."""
        few, turns = self._some[:_FEW], np.pi * np.arange(_STARTS) / _STARTS
        starts = [_refined(few, _halves(few, turn), _TRIAL_ROUNDS) for turn in turns]
        best = max(starts, key=lambda each: each.likelihood(self._some))
        return _refined(self._some, best, _ROUNDS)


def _halves(points: Array, turn: float) -> _Fit:
    places = points[:, :2] @ [1, 1j] * np.exp(1j * turn)
    chances = np.zeros((2, _NODES, len(points)))
    for arc, own in enumerate(np.array_split(places.imag.argsort(), 2)):
        chances[arc, places.real[own].argsort().argsort() * _NODES // len(own), own] = 1
    return _fitted(points, chances)


def _refined(points: Array, fit: _Fit, rounds: int) -> _Fit:
    checkpoint("fitting arcs")
    for _ in range(rounds):
        chances = fit.densities(points)
        fit = _fitted(points, chances / chances.sum(axis=(0, 1)))
    return fit


def _fitted(points: Array, chances: Array) -> _Fit:
    """To the points' `chances` of coming from each node."""
    weights, sums = chances.sum(axis=2) + 1e-9, chances @ points
    nodes = _TERMS @ np.linalg.solve(_TERMS.T * weights[:, None] @ _TERMS, _TERMS.T @ sums)
    squares = (chances @ (points**2).sum(axis=1)).sum(axis=1)
    squares += (nodes * (nodes * weights[..., None] - 2 * sums)).sum(axis=(1, 2))
    sizes = weights.sum(axis=1)
    variances = np.maximum(squares / sizes / points.shape[1], 1e-6 * points.var())
    return _Fit(nodes, np.sqrt(variances), sizes / len(points))
