"""The large sets of groups that touch each other, and the curves that may be fitted to them."""

from functools import cached_property

import numpy as np

from popout.engine.arrays import Array, Sparse
from popout.engine.sparse import components_of_pairs
from popout.methods.points.curves import Curves
from popout.methods.points.density import likeliest_mixture
from popout.methods.points.gaussians import tail_weight
from popout.rounding.sweep import between_groups
from popout.scenes.axes import leading, principal_axes

_FEWEST, _MOST, _GLANCE = 100, 2500, 600  # Points: in all, for the last fit, and to tell blobs.
_LEAST_SHARE = 0.2  # Of all the points.
_TOUCH = (0.0, 2.0)  # In mean degrees: cuts by which groups make an island.
_SAME = 0.95  # One that holds this much of another is not tried again.
_CUT_OFF = 0.9  # Pieces of a curve have lighter tails than this.
_FLAT = 0.05  # A width over a length.
_STRAYS = 0.12  # Their share.
_OFF = 1.6  # In deviations: the usual distance of a group that is not on the curves.
_NEAR, _RUN_ON = 2.5, 0.015  # In deviations; and the most other points so near, for each member.


class Island:
    """`near` has its members on their leading axes, and `some` a shuffled sample of those."""

    def __init__(self, places: Array, shown: Array, members: Array) -> None:
        self.members, self.count = members, len(np.unique(shown[members]))
        self.share, self._shown = len(members) / len(places), shown
        centred = places - places[members].mean(axis=0)
        self._places = centred @ principal_axes(centred[members], places.shape[1])
        self.near = leading(self._places[members])
        self.some = np.random.default_rng(0).permutation(self.near)[:_MOST]

    @property
    def may_hold_curves(self) -> bool:
        spreads = self.near.std(axis=0)
        return len(spreads) in (2, 3) and spreads[1] > _FLAT * spreads[0]

    @cached_property
    def is_of_blobs(self) -> bool:
        """Whether a Gaussian for each group is enough."""
        own = self._shown[self.members]
        groups, sizes = np.unique(own, return_counts=True)
        tails = [tail_weight(self.near[own == group]) for group in groups]
        if np.average(tails, weights=sizes) < _CUT_OFF:
            return False
        counts = self.count, 2 * self.count + 1
        return likeliest_mixture(self.some[:_GLANCE], counts, 2)[1] == self.count

    def is_all_of(self, fit: Curves) -> bool:
        """Whether none of its groups lies off the curves, and they run on into no other."""
        near, rest = np.hsplit(self._places, [len(fit.whitener)])
        noise = np.linalg.det(fit.whitener) ** (-1 / near.shape[1])
        gaps = fit.squared_gaps(near).min(axis=(0, 1))
        for group in np.unique(self._shown):
            own = self._shown == group
            squares = gaps[own] + (rest[own].mean(axis=0) ** 2).sum() / noise**2
            if own[self.members].any():
                if np.median(squares) > _OFF**2:
                    return False
            elif np.count_nonzero(squares < _NEAR**2) > _RUN_ON * len(self.members):
                return False
        return bool(fit.shares.sum() > 1 - _STRAYS)


def islands_of(places: Array, shown: Array, edges: Sparse) -> list[Island]:
    """Wholes before their parts. `places` are principal components, and groups count from 0."""
    size = len(shown)
    cuts = between_groups(edges, shown) / (edges.data.sum() / size)
    sets: list[Array] = []
    for least in _TOUCH:
        hosts = components_of_pairs(len(cuts), np.argwhere(cuts > least))[shown]
        for host in np.flatnonzero(np.bincount(hosts) >= _LEAST_SHARE * size):
            if all(np.mean(hosts[own] == host) < _SAME for own in sets):
                sets.append(np.flatnonzero(hosts == host))
    islands = (Island(places, shown, members) for members in sets if len(members) >= _FEWEST)
    return [each for each in islands if each.may_hold_curves]
