"""The course of a strand that is too stout or bends too far for a parabola, as a spiral does."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from popout.engine.arrays import Array, Sparse
from popout.engine.sparse import entry_rows
from popout.fitted.groups import THRESHOLDS
from popout.methods.points.valleys import hollowness

_COUNTS = (30, 60, 120, 250, 500, 1000, 2000)  # Points of each side.
_FEWEST, _SMALL = 10, 40  # Points: of a side, and of two groups that are mere huddles.
_AROUND = 5000  # The nearest points, among which those are sought.
_ROUNDS = 3
_MARKS = np.linspace(-1.1, 1.1, 45)  # Along a curve whose points lie from -1 to 1.
_SLENDER = 3.3  # The deviation of a side along it, over that of all across it.
_TURN = 1.5  # In radians.
_KINK = 1.8  # Two that meet at a corner, or lie side by side, turn all at once.
_WIDER, _DENSER = 1.4, 2.0  # Ratios between the sides.
_MINGLED = 0.12  # The share of the points that may lie on the other's side.


class _Course(NamedTuple):
    along: Array  # From the contact.
    aside: Array
    is_other: Array
    turn: float
    kink: float  # The curvature at the contact, over the mean.

    @property
    def slenderness(self) -> float:
        length = max(self.along[side].std() for side in (self.is_other, ~self.is_other))
        return float(length / (np.mean(self.aside**2) ** 0.5 + 1e-300))

    @property
    def is_strand(self) -> bool:
        """One that bends smoothly, and is alike on both sides."""
        sides = self.is_other, ~self.is_other
        narrow, wide = sorted(np.mean(self.aside[side] ** 2) ** 0.5 for side in sides)
        near, far = sorted(np.ptp(self.along[side]) / side.sum() for side in sides)
        is_alike = wide < _WIDER * narrow and far < _DENSER * near
        is_parted = np.mean((self.along > 0) != self.is_other) < _MINGLED
        # A curve that curls up within a blob turns further than it runs.
        is_slender = self.slenderness > max(_SLENDER, 0.9 * self.turn)
        return bool(
            is_alike and is_parted and is_slender and self.turn > _TURN and self.kink < _KINK
        )


def along_bend(places: Array, groups: Array, edges: Sparse, ends: Array) -> Array | None:
    """The places of the points on one bent strand through the `ends` of a contact, from that; or
    None if there is no such strand."""
    pair = places[np.isin(groups, groups[ends])]
    if len(pair) < _SMALL or hollowness(pair) < THRESHOLDS.bent:
        return None
    sides = _sides(places, groups, edges, ends)
    if min(map(len, sides)) < _FEWEST:
        return None
    counts = np.unique(np.minimum(_COUNTS, max(map(len, sides))))
    windows = ([side[:count] for side in sides] for count in counts)
    courses = [_course(*each) for each in windows if hollowness(np.vstack(each)) > THRESHOLDS.bent]
    best = max(courses, key=lambda each: each.slenderness, default=None)
    return best.along if best and best.is_strand else None


def _sides(places: Array, groups: Array, edges: Sparse, ends: Array) -> list[Array]:
    """The points behind each end, in the order in which short steps reach them. So the next turn
    of a spiral comes late, however near it is."""
    offsets = places - places[ends].mean(axis=0)
    near = np.union1d(np.argsort(np.einsum("ij,ij->i", offsets, offsets))[:_AROUND], ends)
    edges, offsets, groups = edges[near][:, near], offsets[near], groups[near]
    ends, pairs = np.searchsorted(near, ends), np.c_[entry_rows(edges), edges.indices]
    a, b = pairs[(np.sort(groups[pairs]) != np.sort(groups[ends])).any(axis=1)].T
    steps = csr_array((((offsets[a] - offsets[b]) ** 2).sum(axis=1) + 1e-300, (a, b)), edges.shape)
    costs, _, sources = dijkstra(steps, True, ends, True, min_only=True)
    order = np.argsort(costs, kind="stable")
    return [offsets[order[sources[order] == end]] for end in ends]


def _course(one: Array, other: Array) -> _Course:
    """A cubic is fitted to the points' places along it, and they to the cubic, in turn."""
    points, along = np.r_[one[::-1], other], np.arange(len(one) + len(other))
    for _ in range(_ROUNDS):
        terms = chebvander(2 * (along - along.min()) / (np.ptp(along) + 1e-300) - 1, 3)
        curve = chebvander(_MARKS, 3) @ np.linalg.lstsq(terms, points, rcond=None)[0]
        lengths = np.linalg.norm(steps := np.diff(curve, axis=0), axis=1) + 1e-300
        ways, middles = steps / lengths[:, None], curve[:-1] + steps / 2
        nearest = ((middles**2).sum(axis=1) - 2 * points @ middles.T).argmin(axis=1)
        onward = np.einsum("ij,ij->i", points - middles[nearest], ways[nearest])
        along = (lengths.cumsum() - lengths / 2)[nearest] + onward
    aside = np.linalg.norm(points - middles[nearest] - onward[:, None] * ways[nearest], axis=1)
    turns = np.linalg.norm(np.diff(ways, axis=0), axis=1)
    turn, middle = (
        turns[nearest.min() : nearest.max()].sum(),
        min(nearest[len(one)], len(turns) - 1),
    )
    kink = turns[middle] / lengths[middle] * np.ptp(along) / (turn + 1e-300)
    contact = np.sort(along)[len(one) - 1 : len(one) + 1].mean()
    return _Course(along - contact, aside, np.arange(len(points)) >= len(one), turn, kink)
