"""The groups that points show, and their best division into any number."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import dijkstra

from popout.engine.arrays import Array
from popout.engine.sparse import with_entries
from popout.fitted_groups import THRESHOLDS
from popout.methods.agglomeration import raised_cut
from popout.methods.cutters import Cutter
from popout.methods.eigengap import is_tight
from popout.methods.gaussians import gaussian_groups, tail_weight
from popout.methods.modes import merged_modes, with_halves
from popout.methods.ncut import FlatCuts
from popout.methods.planted import likeliest_resolution
from popout.methods.recuts import Recuts
from popout.methods.separation import Separation
from popout.methods.valleys import hollowness
from popout.problem import Outcome, Problem
from popout.rounding.moves import Network, agreed, moved, numbered
from popout.scenes.axes import principal_components
from popout.scenes.neighbours import first_copies
from popout.scenes.points import MANY_POINTS, Points
from popout.scenes.rounded import unrounded

_MOST_BY_VECTORS = 40  # Eigenvectors cost the square of their number.
_SAMPLE = 20_000
_AXES = 40
_HEAP = 15  # So many copies at each of fewer places than that make each place a group.
_ALIKE, _AKIN = 0.9, 0.7  # Intersection over union.
_LEAST_VOLUME = 1.5  # In mean degrees: a lighter group is a few outliers.
_MOST_OUTLIERS = 8
_GAUSSIAN_WORK = 50_000_000


class PointCutter(Cutter):
    """It works on a *view*: the distinct points with their rounding undone, or a sample."""

    cuts: FlatCuts

    def __init__(self, problem: Problem, start: Array | None = None) -> None:
        points = problem.nodes
        assert isinstance(points, Points)
        self.cuts, self._points = FlatCuts(problem, start), points
        self._nodes, places = _viewed(points)
        self._view, self._chosen = self.cuts, 0
        if len(places) != points.size or points.twins is not None:
            owners = np.full(points.size, -1)
            owners[self._nodes] = np.arange(len(places))
            hints = replace(problem, copies=problem.copies[:0])
            self._view = FlatCuts(hints.on(points.like(places), owners))
        self._network = Network.of(self._view.problem.graph)

    @cached_property
    def _places(self) -> Array:
        places = self._view.problem.nodes
        assert isinstance(places, Points)
        is_done = self._points.twins is not None and places.size > len(self._points.distinct[0])
        return principal_components(
            places.positions if is_done else unrounded(places.positions), _AXES
        )

    @cached_property
    def _separation(self) -> Separation:
        places = self._view.problem.nodes
        assert isinstance(places, Points)
        near = places.neighbourhoods
        return Separation(self._view, np.median(near.spacing) / near.spacing, near.curves[0])

    @cached_property
    def _bodies(self) -> Array:
        return self._separation.bodies()

    @cached_property
    def _recuts(self) -> Recuts:
        pieces = agreed(self._network, 1.0, self._bodies)
        groups = merged_modes(self._places, self._separation.borders(pieces), pieces, self._bodies)
        return Recuts(self._network, with_halves(self._places, groups))

    def count(self) -> int:
        copies = np.bincount(self._points.distinct[1])
        is_heaped = len(copies) < _HEAP <= copies.min() and len(copies) == self._network.size
        self._chosen = len(copies) if is_heaped else self._recuts.count
        return self._chosen

    def other_counts(self) -> list[int]:
        return [int(self._bodies.max()) + 1, *self._recuts.coarser_counts()]

    def cut(self, k: int) -> Outcome:
        if k == 1 or k >= self._network.size:
            return self.cuts.cut(k)
        flat, is_plain = self._by_vectors(k)
        is_open = is_plain and k != self._chosen
        if is_open and flat is not None and is_tight(self._view, flat, self._view.solve(k)[k - 1]):
            return self._on_all(flat, k, True)
        groups = self._recuts.groups(k)
        # Eigenvectors give the smoother borders where both find the same groups.
        if flat is not None and _likeness(groups, flat) > _ALIKE:
            return self._on_all(flat, k, is_plain)
        rivals = [groups] if flat is None else [groups, flat]
        # Where k is the count that the points show, only the borders are in question.
        is_open = flat is not None and (k != self._recuts.count or _likeness(groups, flat) > _AKIN)
        if is_open and self._cuts_less(rivals[-1], groups):
            rivals.reverse()
        if (first := self._by_gaussians(rivals[0])) is None:
            return self._on_all(rivals[0], k, is_plain and rivals[0] is flat)
        fits = filter(None, [first, *map(self._by_gaussians, rivals[1:])])
        return self._on_all(max(fits, key=lambda fit: fit[1])[0], k, False)

    def _by_vectors(self, k: int) -> tuple[Array | None, bool]:
        """The normalized cut, and whether it stood as it was. Where outliers take groups of their
        own, it is made again with as many more, and they are merged into the others."""
        volumes, count = self._network.volumes, k
        while count <= min(_MOST_BY_VECTORS, k + _MOST_OUTLIERS, len(volumes) - 1):
            groups = self._view.cut(count).labels - 1
            sound = np.count_nonzero(np.bincount(groups, volumes) > _LEAST_VOLUME * volumes.mean())
            if sound >= k:
                return Recuts(self._network, numbered(groups)).groups(k), count == k
            count += k - sound
        return None, False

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

    def _on_all(self, groups: Array, k: int, is_flat: bool) -> Outcome:
        """From the view to every point."""
        points, problem = self._points, self.cuts.problem
        if is_flat and self._view is self.cuts:
            return self.cuts.cut(k)
        margins, (firsts, places) = self._network.margins(groups), points.distinct
        if len(firsts) <= MANY_POINTS and len(self._nodes) >= len(firsts):
            votes = np.zeros((len(firsts), k)) if len(self._nodes) > len(firsts) else None
            rows = np.empty(len(firsts), int)
            rows[places[self._nodes]] = np.arange(len(groups))
            if votes is None:
                return Outcome(groups[rows] + 1, margins[rows]).taken(places)
            np.add.at(votes, (places[self._nodes], groups), 1)
            return Outcome(votes.argmax(axis=1) + 1, margins[rows]).taken(places)
        links, labels = problem.graph.attraction, np.zeros(points.size, int)
        labels[self._nodes] = groups
        lengths = with_entries(links, links.data ** (-1 / 6))
        nearest = dijkstra(lengths, True, self._nodes, True, min_only=True)[2]
        network = Network.of(problem.graph)
        labels = moved(network, labels[np.maximum(nearest, 0)], 0, keeps_count=True)
        return Outcome(labels + 1, network.margins(labels))


def _viewed(points: Points) -> tuple[Array, Array]:
    """The nodes of the view, and their places in it."""
    firsts, nodes = points.distinct[0], np.arange(points.size)
    random = np.random.default_rng(0)
    if points.size > MANY_POINTS:
        # Half by places, which vary, and half by points, so that heaps of copies count.
        halves = (random.permutation(among)[: _SAMPLE // 2] for among in (firsts, nodes))
        nodes = np.union1d(*halves)
    places = points.positions[nodes]
    if points.twins is None:
        return nodes, places
    if len(firsts) < 0.9 * points.size:
        places = unrounded(places)
    kept = first_copies(places) == np.arange(len(places))
    return nodes[kept], places[kept]


def _likeness(one: Array, other: Array) -> float:
    """The least of the groups' best intersections over unions."""
    k = max(one.max(), other.max()) + 1
    overlaps = np.bincount(one * k + other, minlength=k * k).reshape(k, k)
    unions = overlaps.sum(axis=0) + overlaps.sum(axis=1)[:, None] - overlaps
    return float((overlaps / np.maximum(unions, 1)).max(axis=1).min())
