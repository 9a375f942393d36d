"""The groups that a scene shows by itself: choosing k, and cutting at any k."""

from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.methods.eigengap import count_by_gap, is_tight
from popout.methods.ncut import FlatCuts
from popout.methods.pinned import settle, to_scores
from popout.methods.separation import Merges, merge_pieces
from popout.problem import Outcome, Problem
from popout.scenes.points import MANY_POINTS, Points

_FIRST_COUNT, _MOST_COUNT = 22, 100
_PIECE_SIZE = 15
_REAL_SEPARATION = 2.3
_CLUMP_GAP = 2.0
_VANISHING = 1e-8
_SAMPLE = 20_000
_ALIKE = 0.8  # Intersection over union.


class Cutter(Protocol):
    @property
    def cuts(self) -> FlatCuts | None:
        """The eigenvectors, if the groups are cut from them."""

    def count(self) -> int:
        """The number of groups that the scene shows."""

    def cut(self, k: int) -> Outcome: ...


class GraphCutter:
    """Flat normalized cuts."""

    def __init__(self, problem: Problem, start: Array | None = None) -> None:
        self.cuts = FlatCuts(problem, start)
        self.cut = self.cuts.cut

    def count(self) -> int:
        problem = self.cuts.problem
        if problem.nonlinear:
            raise InputError("give k: it cannot be chosen under a non-linear constraint")
        components = int(problem.tied_graph.components.max()) + 1
        if components >= _MOST_COUNT and problem.graph.repulsion is None:
            return components
        count = count_by_gap(self.cuts, components + _FIRST_COUNT - 1)
        # Eigenvalues that all vanish show more groups than there were vectors.
        values = self.cuts.values
        is_full = count > components + _FIRST_COUNT - 4 or (
            len(values) > 0 and 0 <= values[-1] < _VANISHING
        )
        return count_by_gap(self.cuts, _MOST_COUNT + 10) if is_full else count


class PointCutter:
    """Normalized cuts into many pieces, merged until what is left is truly apart."""

    def __init__(self, problem: Problem, start: Array | None = None) -> None:
        points = problem.nodes
        assert isinstance(points, Points)
        self.cuts = FlatCuts(problem, start)
        self._merges: dict[int, Merges] = {}
        # Among very many points, a sample shows the necks as well, and needs far less solving.
        self._sample: Array | slice = slice(None)
        self._points, self._piece_cuts = points, self.cuts
        if len(firsts := points.distinct[0]) > MANY_POINTS:
            # Half by places, which vary, and half by points, so that heaps of copies count.
            draw = np.random.default_rng(0).choice
            self._sample = np.union1d(
                *(draw(among, _SAMPLE // 2, replace=False) for among in (firsts, points.size))
            )
            self._points = Points(points.coordinates[self._sample])
            owners = np.full(points.size, -1)
            owners[self._sample] = np.arange(self._points.size)
            self._piece_cuts = FlatCuts(problem.on(self._points, owners))
        self._most = len(self._points.distinct[0]) // _PIECE_SIZE

    @cached_property
    def _on_curve(self) -> Array:
        return self._points.neighbourhoods.curves[0][self._points.distinct[1]]

    def _merged(self, pieces: int) -> Merges:
        pieces = max(min(pieces, self._most), 2)
        if pieces not in self._merges:
            spacing = self._points.neighbourhoods.spacing[self._points.distinct[1]]
            graph, labels = self._piece_cuts.problem.graph, self._piece_cuts.cut(pieces).labels
            self._merges[pieces] = merge_pieces(graph, spacing, self._on_curve, labels)
        return self._merges[pieces]

    def count(self) -> int:
        copies = np.bincount(self._points.distinct[1])
        if len(copies) < _PIECE_SIZE <= copies.min():
            return len(copies)
        pieces = _FIRST_COUNT
        while (count := self._merged(pieces).significant_count()) > pieces / 2 and pieces < min(
            _MOST_COUNT, self._most
        ):
            pieces *= 2
        if self._on_curve.mean() > 0.3:
            return count
        # Round clumps that overlap have no neck to speak of, but they do leave a gap in the
        # spectrum.
        size = len(self._on_curve)
        by_gap = count_by_gap(
            self.cuts, min(pieces - 1, size // 7), min(30, size // 4), _CLUMP_GAP + 60 / size
        )
        return max(count, by_gap)

    def cut(self, k: int) -> Outcome:
        flat = self.cuts.cut(k)
        if (
            k == 1
            or k >= self._most
            or is_tight(self.cuts, flat.labels - 1, self.cuts.solve(k)[k - 1])
        ):
            return flat
        # Ncut would rather halve a long group than part two at a neck. Prefer k real separations.
        merges = self._merged(max(_FIRST_COUNT, k + k // 2 + 4, *self._merges))
        if k > len(merges.hosts) or merges.separation(k) <= _REAL_SEPARATION:
            return flat
        labels = merges.labels(k)
        # Pieces were cut for another k, so where both find the same groups, flat has the borders.
        if _are_alike(labels, flat.labels[self._sample], k):
            return flat
        graph = self.cuts.problem.graph
        if len(labels) < graph.size:
            pins = np.zeros(graph.size, int)
            pins[self._sample] = labels
            labels = Outcome.of_scores(to_scores(settle(graph, k, pins, None, None, 1e-2))).labels
        shares = graph.attraction @ np.eye(k)[labels - 1] / graph.degrees[:, None]
        return replace(Outcome.of_scores(shares), labels=labels, warm=self.cuts.vectors)


def _are_alike(one: Array, other: Array, k: int) -> bool:
    overlaps = np.bincount((one - 1) * k + other - 1, minlength=k * k).reshape(k, k)
    unions = overlaps.sum(axis=0) + overlaps.sum(axis=1)[:, None] - overlaps
    return bool(((overlaps / np.maximum(unions, 1)).max(axis=1) > _ALIKE).all())
