"""A photographer's subject: near the middle of the window, and unlike what surrounds it."""

import numpy as np
from scipy.ndimage import minimum_filter

from popout.bias.shape import shape_of
from popout.engine.arrays import Array
from popout.evidence.appearance import surroundings
from popout.evidence.term import Term, cells_of, for_figure
from popout.fitted.images import FITTED
from popout.problem import Outcome, Problem
from popout.scenes.cell_graph import CellGraph

_UNATTENDED = 0.1  # Below this interest, a cell is one of the surroundings.
_SUSPECT = 0.8  # A part of the frame that looks this much like the middle may be the subject.
_WIDE = 0.85  # The side of a window that takes in the frame.


class Subject(Term):
    def __init__(self, problem: Problem, found: Outcome | None) -> None:
        graph = cells_of(problem)
        areas, interest = graph.cells.areas, graph.interest
        # Attention takes the centre's place, as far as it varies.
        squares = (graph.offsets**2).sum(axis=1)
        evenness = interest[interest > 0].min()
        focus = np.exp(-evenness * squares / FITTED.centre_width) * interest
        depth = graph.paths(surrounding_cells(graph, focus), graph.path_steps)
        depth /= np.average(depth, weights=areas * interest) or 1
        weight = FITTED.depth * FITTED.feature_depth**graph.image.has_features
        weight *= graph.side**FITTED.box_depth
        evidence = weight * np.tanh(depth / 2) + FITTED.centre * focus
        evidence += (
            (FITTED.box + FITTED.fill * (0.5 - np.minimum(squares, 1.5))) * (1 - graph.side)
            - FITTED.doubt
            - (1 - interest) ** 4
        )
        evidence -= FITTED.feature_doubt * graph.image.has_features
        self.evidence = evidence - FITTED.frame * frame_of(graph) / graph.masses
        self.examples = np.column_stack([np.sqrt(areas) * depth**2 * focus, ground_examples(graph)])

    def apply(self, problem: Problem, last: Outcome | None) -> Problem:
        if shape_of(problem):
            return problem
        return problem.with_preference(for_figure(self.evidence)).with_examples(self.examples)


def frame_of(graph: CellGraph) -> Array:
    """Each cell's contact with the frame or the mask. Subjects often stand on the bottom."""
    cells = graph.cells
    contact = cells.sides.sum(axis=(1, 2)) - cells.sides[:, -2, 1]
    if graph.image.mask is not None:
        beside = (minimum_filter(cells.grid, 3) < 0).astype(np.float32)
        contact = contact + cells.means(beside) * np.sqrt(cells.areas)
    return contact * graph.side**4


def ground_examples(graph: CellGraph) -> Array:
    """The frame, and what lies just outside the window. They sum to 1."""
    frame = frame_of(graph)
    outside = np.sqrt(graph.cells.areas) * (graph.interest < _UNATTENDED) * surroundings(graph)
    examples = graph.side**4 * frame / (frame.sum() or 1) + outside / (outside.sum() or 1)
    return examples / (examples.sum() or 1)


def surrounding_cells(graph: CellGraph, focus: Array) -> Array:
    outside, frame = graph.interest < _UNATTENDED, frame_of(graph)
    if outside.any() and graph.side < _WIDE:
        return outside
    touching = (frame > 0) | graph.cells.sides.any(axis=(1, 2))
    likeness = graph.resemblance(np.column_stack([graph.cells.areas * focus, frame]))
    seeds = outside | (touching & (likeness[:, 0] - likeness[:, 1] < _SUSPECT))
    return seeds if seeds.any() else touching
