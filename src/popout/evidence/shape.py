"""A figure of known shape: it is placed, and then its silhouette is solved for within y = Qz."""

from dataclasses import replace

import numpy as np

from popout.bias.shape import CANVAS, Shape, shape_of
from popout.engine.arrays import Array
from popout.engine.control import note_scales
from popout.engine.sparse import membership
from popout.evidence.placement import SIZE_POWER, Placement, best_placements
from popout.evidence.term import Term, cells_of, for_figure
from popout.fitted.images import FITTED
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.scenes.cell_graph import CellGraph

_CANDIDATES = 4
_SAMPLES = 6  # Pixels a cell.
_AROUND = 16  # The fit looks as far as a sixteenth of the silhouettes reach.
_RIDGE = 0.0002
_HIDDEN = 0.3  # Something may hide the figure, so ground where it is expected counts this much.
# Odds between these are those of something that lies both over the figure and beside it.
_UNTELLING = (-0.15, 0.25)
_LOOKS = 4.0
_ACROSS, _FLAT = 0.01, 0.1  # What is left of a bond across the outline; and a flat step in look.


class Silhouette(Term):
    def __init__(self, problem: Problem, found: Outcome | None) -> None:
        self.fit: _Fit | None = None
        if (shape := shape_of(problem)) is None:
            return
        graph, leaning = cells_of(problem), problem.leaning
        leaning = leaning / (np.abs(leaning).max() or 1) + graph.interest - 1
        leaning += 5.0 * problem.pinned_to(FIGURE) - problem.pinned_to(GROUND)
        fits = [
            _Fit(graph, shape, each)
            for each in best_placements(graph.cells, shape, leaning, _CANDIDATES)
        ]
        self.fit = max(fits, key=_Fit.tried)
        y, x = self.fit.placement.centre / graph.cells.steps * graph.image.block_sides
        note_scales(shape_x=x, shape_y=y, shape_mirrored=self.fit.placement.mirrored)

    def apply(self, problem: Problem, last: Outcome | None) -> Problem:
        if self.fit is None:
            return problem
        if last is not None:
            self.fit.follow(self.fit.seen(self.fit.blended(last)))
        expected = self.fit.expected
        evidence = FITTED.shape * np.log((expected + 0.01) / (1.01 - expected)) + FITTED.shape_bonus
        figure = self.fit.blended(last)
        evidence += _LOOKS * self.fit.odds(figure)
        problem = replace(problem, nodes=self.fit.outlined())
        return problem.with_preference(for_figure(evidence)).with_examples(
            self.fit.examples(expected)
        )


class _Fit:
    """One placement, and the silhouette that is `expected` there."""

    def __init__(self, graph: CellGraph, shape: Shape, placement: Placement) -> None:
        self.graph, self.placement, cells = graph, placement, graph.cells
        pixels = np.flatnonzero(cells.grid >= 0)
        pixels = np.random.default_rng(0).choice(pixels, _SAMPLES * cells.count)
        places = (np.transpose(np.unravel_index(pixels, cells.grid.shape)) + 0.5) * cells.steps
        sums = membership(np.r_[cells.grid.flat[pixels], : cells.count], cells.count)
        self._places, self._means = np.r_[places, cells.centres], sums / sums.sum(axis=1)[:, None]
        self._mean, self._variations = shape.aligned.mean(axis=0), shape.variations
        self._canvas = placement.template
        self.expected = self._on_cells(self._canvas[None])[:, 0]

    def _on_cells(self, canvases: Array) -> Array:
        """(cells, canvases): their means, as they are placed."""
        at = (self._places - self.placement.centre) / self.placement.width * CANVAS
        at = (
            (at * [1, -1 if self.placement.mirrored else 1] + CANVAS / 2)
            .clip(0, CANVAS - 1)
            .astype(int)
        )
        return self._means @ canvases[:, at[:, 0], at[:, 1]].T

    def outlined(self) -> CellGraph:
        """Where something flat hides the figure, the silhouette's outline stands in for an edge."""
        first, second = (self.expected[end] > 0.5 for end in self.graph.ends)
        is_flat = np.exp(-self.graph.look_steps / _FLAT)
        return self.graph.loosened(_ACROSS ** ((first != second) * is_flat))

    def blended(self, last: Outcome | None) -> Array:
        return self.expected if last is None else (self.expected + (last.labels == FIGURE)) / 2

    def examples(self, figure: Array) -> Array:
        cells = self.graph.cells
        offsets = (
            2 * np.linalg.norm(cells.centres - self.placement.centre, axis=1) / self.placement.width
        )
        sides = np.column_stack([figure**3, (1 - figure) ** 3 / (1 + offsets**4)])
        return np.sqrt(cells.areas)[:, None] * sides

    def odds(self, figure: Array) -> Array:
        """Whether each cell looks like this figure, and not like what is around it."""
        examples = self.examples(figure) + 1e-12
        likeness = self.graph.resemblance(examples)
        odds = likeness[:, 0] - likeness[:, 1]
        return odds - np.clip(odds, *_UNTELLING)

    def seen(self, figure: Array) -> Array:
        return (1 + np.tanh(_LOOKS * self.odds(figure))) / 2

    def follow(self, seen: Array) -> None:
        """The silhouette y = mean + Qz that is nearest to what is `seen`.

        Q holds the eigenshapes, and how the silhouette changes as it moves and grows.
        """
        for _ in range(2):
            slopes = np.gradient(self._canvas)
            offsets = np.indices(self._canvas.shape) - (CANVAS - 1) / 2
            motions = [
                *(0.05 * CANVAS * slope for slope in slopes),
                0.1 * (slopes * offsets).sum(axis=0),
            ]
            sampled = self._on_cells(np.array([self._mean, *self._variations, *motions]))
            mean, columns = sampled[:, 0], sampled[:, 1:]
            weights = (
                self.graph.cells.areas / self.placement.width**2 * np.minimum(_AROUND * mean, 1)
            )
            weights *= (1 - (1 - _HIDDEN) * np.maximum(self.expected - seen, 0)) * np.abs(
                2 * seen - 1
            )
            normal = columns.T * weights @ columns + _RIDGE * np.eye(columns.shape[1])
            z = np.linalg.solve(normal, columns.T @ (weights * (seen - mean)))
            self._canvas = np.clip(self._mean + np.tensordot(z[:-3], self._variations, 1), 0, 1)
            width = self.placement.width
            move = 0.05 * width * z[-3:-1] * [1, -1 if self.placement.mirrored else 1]
            self.placement = replace(
                self.placement,
                centre=self.placement.centre - move,
                width=width * np.exp(-0.1 * z[-1]),
            )
            self.expected = self._on_cells(self._canvas[None])[:, 0]

    def tried(self) -> float:
        """How well the placement does, once its silhouette has followed the image."""
        for _ in range(2):
            self.follow(seen := self.seen(self.expected))
        areas = self.graph.cells.areas * np.minimum(
            _AROUND * self._on_cells(self._mean[None])[:, 0], 1
        )
        overlap = (
            areas
            @ np.minimum(seen, self.expected)
            / (areas @ np.maximum(seen, self.expected) + 1e-12)
        )
        return self.placement.score * overlap * (areas @ self.expected) ** SIZE_POWER
