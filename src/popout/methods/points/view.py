"""The points that groups are sought among: the distinct ones with their rounding undone and their
near copies as one, or a sample of many."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra

from popout.engine.arrays import Array
from popout.engine.control import note
from popout.engine.sparse import with_entries
from popout.methods.points.repeats import centres_of, repeated
from popout.problem import Outcome, Problem
from popout.rounding.moves import Network, by_group, common, moved
from popout.scenes.neighbours import distances_from, first_copies
from popout.scenes.points import MANY_POINTS, Points
from popout.scenes.rounded import unrounded

HEAP = 15  # So many copies of one point may be a group of their own,
_FAR = 15  # if they lie this many spacings from all else.
_MOST_HEAPS = 100
_SAMPLE = 20_000
_DISTINCT = 0.9  # The share of the points. With fewer, they lie in heaps.
_FEWEST_LEVELS = 4  # With fewer, a column may as well name classes.


class View:
    """`problem` is on the view's `points`; it is the `whole` one if nothing had to change."""

    def __init__(self, whole: Problem) -> None:
        assert isinstance(whole.nodes, Points)
        self.whole = self.problem = whole
        self._all = self.points = whole.nodes
        self._nodes, places = _viewed(self._all)
        if len(places) != whole.size or (places != self._all.positions).any():
            self.points = self._all.like(places)
        self._owners = np.arange(len(places))  # The view's point for each of its nodes.
        if len(places) > 1 and (sets := repeated(self.points.neighbourhoods)) is not None:
            note(f"{len(sets):,} points counted as {sets.max() + 1:,}, since some are near copies")
            self.points, self._owners = self._all.like(centres_of(places, sets)), sets
        if self.points is not self._all:
            owners = np.full(whole.size, -1)
            owners[self._nodes] = self._owners
            self.problem = replace(whole, copies=whole.copies[:0]).on(self.points, owners)
        self.network = Network.of(self.problem.graph)
        self.copies = np.bincount(self._all.distinct[1])  # At each of the distinct places.

    @property
    def is_in_sets(self) -> bool:
        """Whether most of its points stand for three or more near copies."""
        return bool(np.quantile(np.bincount(self._owners), 0.3) >= 3)

    def on_all(self, groups: Array) -> Outcome:
        """From groups that count from 0. Copies go with most of theirs, and the points outside a
        sample with the nearest in it."""
        margins, groups = self.network.margins(groups)[self._owners], groups[self._owners]
        if self._all.size <= MANY_POINTS:
            places = self._all.distinct[1]
            viewed = places[self._nodes]
            pairs = common(viewed, groups)
            order = np.argsort(np.bincount(pairs)[pairs], kind="stable")
            return Outcome(groups + 1, margins).taken(by_group(order, viewed[order])[places])
        links, labels = self.whole.graph.attraction, np.zeros(self._all.size, int)
        labels[self._nodes] = groups
        # A weight falls with the sixth power of the squared distance.
        lengths = with_entries(links, links.data ** (-1 / 6))
        nearest = dijkstra(lengths, True, self._nodes, True, min_only=True)[2]
        network = Network.of(self.whole.graph)
        labels = moved(network, labels[np.maximum(nearest, 0)], 0, keeps_count=True)
        return Outcome(labels + 1, network.margins(labels))


def _viewed(points: Points) -> tuple[Array, Array]:
    """The nodes of the view, and their places in it."""
    firsts, nodes, finest = points.distinct[0], np.arange(points.size), 0.0
    if points.size > MANY_POINTS:
        # Half by places, which vary, and half by points, so that heaps of copies count.
        draw = np.random.default_rng(0).choice
        halves = [draw(among, min(_SAMPLE // 2, len(among)), False) for among in (firsts, nodes)]
        nodes = np.union1d(*halves)
    elif len(firsts) > _DISTINCT * points.size:
        finest = float(np.median(points.neighbourhoods.spacing))
    places = unrounded(
        points.positions[nodes], _FEWEST_LEVELS, finest, len(firsts) <= _DISTINCT * points.size
    )
    twins = first_copies(places)
    kept = twins == np.arange(len(places))
    heaps = np.flatnonzero(np.bincount(twins) >= HEAP)
    if 0 < len(heaps) < kept.sum() - HEAP:
        # A heap far from all else is a group, so it is spread into a small cloud.
        distinct, random = places[kept], np.random.default_rng(0)
        spacing = np.median(
            distances_from(distinct[:: 1 + len(distinct) // 200], distinct, 11)[:, 1:]
        )
        for heap in heaps[np.argsort(-np.bincount(twins)[heaps], kind="stable")[:_MOST_HEAPS]]:
            if np.sort(np.linalg.norm(distinct - places[heap], axis=1))[1] > _FAR * spacing:
                cloud = np.flatnonzero(twins == heap)[: 3 * HEAP]
                places[cloud] += random.normal(
                    0, spacing / places.shape[1] ** 0.5, places[cloud].shape
                )
                kept[cloud] = True
    return nodes[kept], places[kept]
