"""The groups that points show, and their best division into any number."""

from functools import cached_property, partial

import numpy as np
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array
from popout.fitted.groups import THRESHOLDS
from popout.methods.groups.agglomeration import raised_cut
from popout.methods.groups.cutters import Cutter
from popout.methods.groups.eigengap import is_tight
from popout.methods.groups.recuts import Recuts
from popout.methods.ncut import FlatCuts
from popout.methods.networks.planted import likeliest_resolution
from popout.methods.points.gaussians import gaussian_groups, tail_weight
from popout.methods.points.huddles import with_huddles
from popout.methods.points.islands import islands_of
from popout.methods.points.modes import merged_modes, with_halves
from popout.methods.points.repeats import centres_of
from popout.methods.points.ridges import Ridges
from popout.methods.points.separation import Separation
from popout.methods.points.stout_curves import StoutCurves
from popout.methods.points.strands import joined_strands
from popout.methods.points.valleys import hollowness
from popout.methods.points.view import HEAP, View
from popout.problem import Outcome, Problem
from popout.rounding.moves import Network, agreed, by_group, moved, numbered
from popout.scenes.axes import leading, principal_components
from popout.scenes.neighbours import nearest
from popout.scenes.rounded import unrounded

_MOST_BY_VECTORS = 40  # Eigenvectors cost the square of their number.
_AXES = 40  # Principal components.
_ALIKE = 0.9  # Two divisions are the same if each group has this intersection over union,
_AKIN = 0.7  # and differ only in their borders if it has this.
# Of the next eigenvalue: groups that leak less are beyond doubt, or have borders beyond doubt.
_SEALED, _FIRM = 0.1, 0.5
_DOT = 0.25  # A group's radius, over the distance to the next.
_LEAST_VOLUME = 1.5  # In mean degrees: a lighter group is a few outliers.
_STRAY, _ISLET = 0.05, 0.15  # Of the mean group.
_GAP = 0.003  # In mean degrees: a cut that no edge of any weight crosses.
_MOST_OUTLIERS = 8  # Further groups that the normalized cut may spend on outliers.
_GAUSSIAN_WORK = 50_000_000  # The most multiplications in a round of fitting.


class PointCutter(Cutter):
    """All but its outcomes are on the points of its `View`."""

    cuts: FlatCuts

    def __init__(self, problem: Problem, start: Array | None = None) -> None:
        self.cuts, self._view = FlatCuts(problem, start), (view := View(problem))
        self._flat = self.cuts if view.problem is problem else FlatCuts(view.problem)
        self._network = view.network

    @cached_property
    def _places(self) -> Array:
        """Near 1 in size, since their fourth powers are taken. A power of two rounds nothing."""
        places = principal_components(unrounded(self._view.points.positions, 2), _AXES)
        return np.ldexp(places, -np.frexp(np.abs(places).max(initial=0))[1])

    @cached_property
    def _separation(self) -> Separation:
        near = self._view.points.neighbourhoods
        return Separation(self._flat, np.median(near.spacing) / near.spacing, near.curves[0])

    @cached_property
    def _bodies(self) -> Array:
        return self._separation.bodies()

    @cached_property
    def _modes(self) -> Array:
        pieces = agreed(self._network, 1.0, self._bodies)
        groups = merged_modes(self._places, self._separation.borders(pieces), pieces, self._bodies)
        return with_huddles(self._places, with_halves(self._places, groups))

    @cached_property
    def _ridges(self) -> Ridges:
        return Ridges(leading(self._places), self._modes, self._view.points.neighbourhoods)

    @cached_property
    def _stout(self) -> StoutCurves:
        islands = islands_of(self._places, self._modes, self._network.edges)
        return StoutCurves(islands, len(self._places))

    @cached_property
    def _parts(self) -> Array:
        """The groups, with strands still in pieces."""
        return self._beside(self._stout.side_by_side(THRESHOLDS.curves))

    def _beside(self, curves: Array) -> Array:
        """The `curves`, and other groups for the points that have -1."""
        if curves.min() >= 0:
            return curves
        ridges = self._ridges.groups(THRESHOLDS.ridge)
        others = self._modes if ridges is None else ridges
        return numbered(np.where(curves < 0, others, others.max() + 1 + curves))

    @cached_property
    def _recuts(self) -> Recuts:
        return self._recuts_of(self._joined(self._parts))

    def _recuts_of(self, groups: Array) -> Recuts:
        faint = _GAP * self._network.volumes.mean()
        return Recuts(self._network, groups, faint * _nearness(self._places, groups))

    def count(self) -> int:
        copies = self._view.copies
        is_heaped = len(copies) < HEAP <= copies.min() and len(copies) == self._network.size
        if self._view.is_in_sets and self._recuts.count == 1:
            return self._network.size  # The sets are all the structure that there is.
        return len(copies) if is_heaped else min(self._recuts.count, len(copies))

    def other_counts(self) -> list[int]:
        # Bodies that no valley parts were merged, and are not offered.
        bodies = np.unique(by_group(self._recuts.shown, self._bodies)).size
        return [bodies, *self._recuts.coarser_counts()]

    def scaled_count(self, resolution: float) -> float:
        if self.count() > self._recuts.count:
            return self.count() * resolution
        return self._recuts.scaled_count(resolution)

    def cut(self, k: int, is_told: bool = True) -> Outcome:
        if k == self._network.size < len(self._view.copies):  # A group for each set of near copies.
            return self._view.on_all(np.arange(k))
        if k == 1 or k >= self._network.size:
            return self.cuts.cut(k)
        flat, is_plain = self._by_vectors(k)
        if flat is not None and (self._has_more_gaps(k) or self._has_islets(flat, k)):
            flat = None
        is_clear = flat is not None and is_plain and self._is_clear(flat, k)
        groups = flat if is_clear and flat is not None else self._best(k, flat, is_told)
        if groups is flat and is_plain and self._flat is self.cuts:
            return self.cuts.cut(k)
        return self._view.on_all(groups)

    def _best(self, k: int, flat: Array | None, is_told: bool) -> Array:
        """Of the `flat` cut, the groups that were shown, and Gaussians fitted to either."""
        if (curves := self._stout.side_by_side(0)).max() >= 0:
            groups = self._joined(self._beside(curves))
            if groups.max() + 1 == k:
                return groups
        if (nested := self._by_centres(k)) is not None:
            return nested
        recuts = self._recuts
        if recuts.count < min(k, self._parts.max() + 1):  # More groups are cut at strands' gaps.
            recuts = self._recuts_of(self._parts)
        # A slight neck counts once k bears it out. Ncut would rather halve a long group.
        necks = self._at_necks(k) if k > recuts.count else None
        rivals = [recuts.groups(k, not is_told) if necks is None else necks]
        if flat is not None:
            # Eigenvectors give the smoother borders where both find the same groups.
            if (likeness := _likeness(rivals[0], flat)) > _ALIKE:
                return flat
            # Where k is the count that the points show, only the borders are in question.
            is_open = likeness > _AKIN or (k != self._recuts.count and necks is None)
            rivals.insert(0 if is_open and self._cuts_less(flat, rivals[0]) else 1, flat)
        if rivals[0] is necks or (first := self._by_gaussians(rivals[0])) is None:
            return rivals[0]
        fits = filter(None, [first, *map(self._by_gaussians, rivals[1:])])
        return max(fits, key=lambda fit: fit[1])[0]

    def _at_necks(self, k: int) -> Array | None:
        ridges = self._ridges.groups(THRESHOLDS.told_ridge)
        if ridges is not None and ridges.max() + 1 == k:
            return ridges
        if (necks := self._separation.at_necks(k)) is None:
            return None
        return necks if self._joined(necks).max() == necks.max() else None

    def _joined(self, groups: Array) -> Array:
        return joined_strands(self._places, groups, self._network.edges, self._stout)

    def _by_centres(self, k: int) -> Array | None:
        """Many groups that are mere dots beside the gaps between them are grouped as points."""
        places, shown = self._view.points.positions, self._recuts.shown
        if not 2 * k <= self._recuts.count < len(shown):
            return None
        centres = centres_of(places, shown)
        gaps = nearest(centres, 1)[0][shown, 0]
        if np.median(np.linalg.norm(places - centres[shown], axis=1) / (gaps + 1e-300)) > _DOT:
            return None
        return PointCutter(Problem(self._view.points.like(centres))).cut(k).labels[shown] - 1

    def _by_vectors(self, k: int) -> tuple[Array | None, bool]:
        """The normalized cut, and whether it stood as it was. Where outliers take groups of their
        own, it is made again with as many more, and they are merged into the others."""
        volumes, count = self._network.volumes, k
        while count <= min(_MOST_BY_VECTORS, k + _MOST_OUTLIERS, len(volumes) - 1):
            groups = self._flat.cut(count).labels - 1
            sound = int((np.bincount(groups, volumes) > _LEAST_VOLUME * volumes.mean()).sum())
            strays = int((np.bincount(groups) < _STRAY * len(groups) / k).sum())
            # A few far points may be a group, but not while larger ones are clearly apart.
            if sound >= k > count - strays and self._is_tight(k + strays):
                sound = count - strays
            if sound >= k:
                return Recuts(self._network, numbered(groups)).groups(k), count == k
            count += k - sound
        return None, False

    def _has_more_gaps(self, k: int) -> bool:
        """Across gaps, weights follow the spacing more than the distance, and cannot rank them."""
        values = self._flat.solve(k)
        if len(values) < k or values[k - 1] > _GAP * (k + 1) / self._network.size:
            return False
        cut = self._network.contracted(numbered(self._flat.cut(k + 1).labels - 1)).edges.sum()
        return bool(cut < _GAP * self._network.volumes.mean() and self._recuts.count > k)

    def _has_islets(self, flat: Array, k: int) -> bool:
        """Whether it joins large groups so as to keep islets apart, as in a t-SNE map."""
        smallest = np.bincount(flat).min()
        if smallest > _ISLET * len(flat) / k or self._recuts.count <= k:
            return False
        return bool(np.bincount(self._recuts.groups(k)).min() > 1.5 * smallest)

    def _is_clear(self, flat: Array, k: int) -> bool:
        """Whether the plain cut stands with no rival. Where the points show k groups, told or not,
        it may only redraw their borders."""
        if len(values := self._flat.solve(k)) < k:
            return False
        leaks_under = partial(is_tight, self._flat, flat, values[k - 1])
        has_strays = np.bincount(flat).min() < _STRAY * len(flat) / k
        if leaks_under(_SEALED) and not has_strays:  # This spares the search for them.
            return True
        return leaks_under() and (
            k != self.count()
            or (leaks_under(_FIRM) and _likeness(self._recuts.shown, flat) > _AKIN)
        )

    def _is_tight(self, k: int) -> bool:
        values = self._flat.solve(k)
        return len(values) >= k and is_tight(
            self._flat, self._flat.cut(k).labels - 1, values[k - 1]
        )

    def _settled(self, groups: Array) -> Network:
        """The groups after moves, which find a smaller cut beside any smooth border."""
        resolution = likeliest_resolution(self._network.contracted(groups))
        return self._network.contracted(moved(self._network, groups, resolution, keeps_count=True))

    def _cuts_less(self, flat: Array, merged: Array) -> bool:
        rivals = [self._settled(each) for each in (flat, merged)]
        typical = max(each.edges.sum() for each in rivals) / rivals[0].size
        by_vectors, by_merges = (raised_cut(each, typical) for each in rivals)
        return by_vectors < 1.05 * by_merges

    def _by_gaussians(self, groups: Array) -> tuple[Array, float] | None:
        """Where blobs overlap, the graph has no neck to place their border. None for others."""
        count = int(groups.max()) + 1
        places = self._places[:, : count + 1]
        if places.size * places.shape[1] * count > _GAUSSIAN_WORK or not self._are_blobs(groups):
            return None
        tails = [tail_weight(places[groups == group]) for group in range(count)]
        if np.average(tails, weights=np.bincount(groups)) > THRESHOLDS.tails:
            return None
        fitted, likelihood = gaussian_groups(places, groups)
        if not np.bincount(fitted, minlength=count).all():
            return None
        before, after = (self._settled(each).edges.sum() for each in (groups, fitted))
        is_sound = after <= THRESHOLDS.leak * before
        return (fitted, likelihood) if is_sound and self._are_blobs(fitted) else None

    def _are_blobs(self, groups: Array) -> bool:
        return all(
            hollowness(self._places[groups == group]) <= THRESHOLDS.blob
            for group in range(groups.max() + 1)
        )


def _nearness(places: Array, groups: Array) -> Array:
    """From 1 for the nearest two groups, by the closest of a sample of their points."""
    order = np.argsort(groups, kind="stable")
    starts = np.searchsorted(groups[order], np.arange(groups.max() + 1))
    sample = np.union1d(starts, np.arange(0, len(order), 1 + len(order) // 2000))
    starts, distances = np.searchsorted(sample, starts), cdist(*[places[order[sample]]] * 2)
    gaps = np.minimum.reduceat(np.minimum.reduceat(distances, starts, 0), starts, 1) + 1e-100
    np.fill_diagonal(gaps, np.inf)
    return (gaps.min() / gaps) ** 4 if len(gaps) > 1 else np.zeros((1, 1))


def _likeness(one: Array, other: Array) -> float:
    """The least of the groups' best intersections over unions."""
    k = max(one.max(), other.max()) + 1
    overlaps = np.bincount(one * k + other, minlength=k * k).reshape(k, k)
    unions = overlaps.sum(axis=0) + overlaps.sum(axis=1)[:, None] - overlaps
    return float((overlaps / np.maximum(unions, 1)).max(axis=1).min())
