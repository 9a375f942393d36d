"""Bent groups that run side by side, as noisy moons and rings do.

The valley between them is shallow at any one place, and so long that a cut along it costs more than
one across them. A mixture of many Gaussians pools the points along each ridge, and shows it.
"""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from popout.engine.arrays import Array
from popout.engine.sparse import components_of_pairs
from popout.fitted.groups import THRESHOLDS
from popout.methods.points.density import Density
from popout.methods.points.valleys import hollowness
from popout.rounding.moves import agreement, numbered
from popout.scenes.neighbourhoods import Neighbourhoods

_FEWEST = 100  # Points.
_MOST_GROUPS = 12  # The mixture would blur more.
_NEIGHBOURS = 10
_LEAST, _LEAST_SHARE = 25, 0.08  # A ridge's points.
_BESIDE = 1.5  # A distance between two crests, over the least.
_FLOOR = 0.15  # The density along a valley, over that at its pass.
_THIN = 0.5  # The share of points on curves. Those need more Gaussians, and their gaps show anyway.
_PLAIN = 0.9  # The most hollowness of a blob. Where all groups are blobs, nothing is fitted.
_ROUND = 2.0  # A length, in widths.
_SLIVER = 0.05  # Of a ridge.
_SAME = 0.98  # An agreement.
_STRAY = 0.25  # The most of a ridge that other groups may hold, if they show it already.


class Ridges:
    """`places` are the leading principal components, and the `shown` groups count from 0."""

    def __init__(self, places: Array, shown: Array, near: Neighbourhoods) -> None:
        self._places, self._shown, self._near = places, shown, near

    def groups(self, depth: float) -> Array | None:
        """Two that lie side by side are apart if the density between them falls below `depth` times
        theirs. Shown groups that follow each other along a ridge are one, unless a valley parts
        them. None if the shown groups stand."""
        if not self._may_be:
            return None
        heights, basins, passes = self._relief
        hosts, apart = np.arange(basins.max() + 1), np.zeros((0, 2), int)
        for height, pair in zip(passes[:, 0], passes[:, 1:].astype(int), strict=True):
            a, b = np.sort(hosts[pair])
            if a == b or (np.sort(hosts[apart]) == (a, b)).all(axis=1).any():
                continue
            sides = [np.flatnonzero((hosts == each)[basins]) for each in (a, b)]
            usual, top = np.min([np.quantile(heights[side], [0.5, 0.9]) for side in sides], axis=0)
            if height < depth * usual and self._run_along(sides, height):
                apart = np.r_[apart, [pair]]
            elif height > THRESHOLDS.ridge_gap * top or not self._were_apart(sides):
                hosts[hosts == b] = a
        return self._with_blobs(numbered(hosts)[basins], np.unique(numbered(hosts)[apart]))

    def _with_blobs(self, ridges: Array, flanked: Array) -> Array | None:
        """The mixture has a say only on what is bent, and on a group that holds two `flanked`
        ridges. It blurs small blobs, so those stay as they were shown."""
        count, shown, places = ridges.max() + 1, self._shown, self._places
        is_bent = [hollowness(places[ridges == k]) > THRESHOLDS.bent for k in range(count)]
        common = np.bincount(shown * count + ridges, minlength=count * (shown.max() + 1))
        shares = common.reshape(-1, count) / np.bincount(shown)[:, None]
        is_blob = (shares @ is_bent < _STRAY) & ((shares[:, flanked] > _STRAY).sum(axis=1) < 2)
        # Round groups in a row are no pieces of one ridge.
        is_round = np.array([_is_round(places[shown == k]) for k in range(len(shares))])
        is_blob |= is_round & (shares[:, flanked].sum(axis=1) < _STRAY)
        groups = np.where(is_blob[shown], count + shown, ridges)
        # The slivers that blobs leave of a ridge go with the nearest group.
        is_sound = np.bincount(groups)[groups] > _SLIVER * np.bincount(ridges)[ridges]
        is_sound |= is_blob[shown]
        groups = numbered(groups[is_sound][KDTree(places[is_sound]).query(places)[1]])
        return None if groups.max() == shown.max() and agreement(groups, shown) > _SAME else groups

    @cached_property
    def _may_be(self) -> bool:
        places, shown = self._places, self._shown
        return bool(
            places.shape[1] in (2, 3)
            and len(places) >= _FEWEST
            and shown.max() < _MOST_GROUPS
            and self._near.curves[0].mean() < _THIN
            and max(hollowness(places[shown == k]) for k in np.unique(shown)) > _PLAIN
            and self._density.is_sharp()
        )

    @cached_property
    def _density(self) -> Density:
        return Density(self._places)

    @cached_property
    def _relief(self) -> tuple[Array, Array, Array]:
        """Each point's density and basin; and rows of the passes' densities and basins, from the
        highest."""
        places, size = self._places, len(self._places)
        near, own = self._near.indices[:, :_NEIGHBOURS], np.arange(size)
        first, second = own.repeat(near.shape[1]), near.ravel()
        heights, between = map(self._density.at, (places, (places[first] + places[second]) / 2))
        passes = np.minimum(between, np.minimum(heights[first], heights[second]))
        # Each point climbs to its highest neighbour, unless a dip lies on the way.
        is_open = (passes >= heights[first]) & (self._shown[first] == self._shown[second])
        rises = (heights[second] * is_open).reshape(near.shape)
        uphill = np.where(rises.any(axis=1), near[own, rises.argmax(axis=1)], own)
        basins = components_of_pairs(size, np.c_[own, uphill])
        rows = np.c_[passes, np.sort(np.c_[basins[first], basins[second]])]
        rows = rows[np.argsort(-passes, kind="stable")]
        firsts = np.unique(rows[:, 1:] @ [size, 1], return_index=True)[1]
        return heights, basins, rows[np.sort(firsts)]

    def _run_along(self, sides: list[Array], height: float) -> bool:
        """A curve has chance gaps, but the parts that those leave meet end to end."""
        if min(map(len, sides)) < max(_LEAST, _LEAST_SHARE * len(self._places)):
            return False
        if max(hollowness(self._places[side]) for side in sides) < THRESHOLDS.bent:
            return False
        heights = self._relief[0]
        one, other = (self._places[s[heights[s] >= np.median(heights[s])]] for s in sides)
        (ahead, facing), (back, faced) = KDTree(other).query(one), KDTree(one).query(other)
        reach = _BESIDE * np.quantile(np.r_[ahead, back], 0.02)
        return all(
            np.mean((gaps < reach) & (self._density.at(middles) > _FLOOR * height))
            > THRESHOLDS.flank
            for gaps, middles in (
                (ahead, (one + other[facing]) / 2),
                (back, (other + one[faced]) / 2),
            )
        )

    def _were_apart(self, sides: list[Array]) -> bool:
        one, other = (np.bincount(self._shown[s], minlength=_MOST_GROUPS) for s in sides)
        return bool(np.minimum(one, other).sum() < _STRAY * min(map(len, sides)))


def _is_round(points: Array) -> bool:
    spreads = np.linalg.eigvalsh(np.cov(points.T, bias=True))
    return bool(spreads[-1] < _ROUND**2 * spreads[-2] and hollowness(points) < THRESHOLDS.bent)
