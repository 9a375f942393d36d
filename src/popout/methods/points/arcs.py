"""Two stout arcs that hook into each other, as moons in heavy noise do. Each is a cubic."""

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array
from popout.methods.points.curves import FEW, MANY, SPARSE, Curves, best_trial, settled

_NODES = 14
_TERMS = legvander((2 * np.arange(_NODES) + 1) / _NODES - 1, 3)
_TURNS = 2 * np.pi * np.arange(10) / 10
_FIRSTS = (0.4, 0.2, 0.08)  # The share of the first arc, at the start.
_LENGTHS = (6.5, 28.0, 60.0)  # In deviations of the noise: the least, the stout and the most.
_CHORDS = (0.52, 0.88)  # In lengths: neither curled up nor straight.
_TIPS = 0.2  # In lengths: the least between their ends. The halves of one curve meet there.
# In deviations: the least between them anywhere. A thin or sparse arc could be a cloud's far
# fringe, so it has to lie clear.
_APART, _CLEAR = 1.3, 3.4
_LEAST_SHARE, _EVEN = 0.15, 0.35  # An arc's; and one that is not sparse, among few points.


def hooked_arcs(points: Array) -> Curves | None:
    """The best fit from halves that lie in several directions, if it is such."""
    firsts, least = (_FIRSTS, SPARSE) if len(points) >= MANY else (_FIRSTS[:2], _LEAST_SHARE)
    trials = [best_trial(points, _TERMS, _starts(points[:FEW], firsts))]
    if len(points) >= FEW:
        scaled = points / (spreads := points.std(axis=0))
        trials.append(
            best_trial(scaled, _TERMS, _starts(scaled[:FEW], _FIRSTS[:1])).stretched(spreads)
        )
    fit = settled(points, trials)
    is_even = fit.shares.min() > _EVEN or len(points) >= FEW
    return fit if fit.shares.min() > least and _are_hooked(fit.steps, is_even) else None


def _starts(points: Array, firsts: tuple[float, ...]) -> Array:
    starts = []
    for places in points[:, :2] @ [1, 1j] * np.exp(1j * _TURNS[:, None]):
        for first in firsts:
            starts.append(nodes := np.zeros(len(points), int))
            halves = np.split(places.imag.argsort(), [round(first * len(points))])
            for arc, own in enumerate(halves):
                ranks = places.real[own].argsort().argsort()
                nodes[own] = arc * _NODES + ranks * _NODES // len(own)
    return np.array(starts)


def _are_hooked(steps: Array, is_even: bool) -> bool:
    lengths = np.linalg.norm(np.diff(steps, axis=1), axis=2).sum(axis=1)
    chords, gaps = np.linalg.norm(steps[:, 0] - steps[:, -1], axis=1), cdist(*steps)
    return bool(
        ((_LENGTHS[0] < lengths) & (lengths < _LENGTHS[2])).all()
        and ((_CHORDS[0] * lengths < chords) & (chords < _CHORDS[1] * lengths)).all()
        and gaps[np.ix_([0, -1], [0, -1])].min() > _TIPS * lengths.mean()
        and gaps.min() > (_APART if is_even and lengths.max() < _LENGTHS[1] else _CLEAR)
    )
