"""A photographer's subject: near the middle of the window, and unlike what surrounds it."""

from typing import NamedTuple

import numpy as np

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


class Guess(NamedTuple):
    lean: float = 0.0  # Evidence for the figure, everywhere.
    overflows: bool = False  # Whether it takes the half of the frame that is most like the middle.


_USUAL = Guess()
_GUESSES = _USUAL, Guess(-0.15), Guess(0.4), Guess(0.35, overflows=True)


def guesses_for(problem: Problem) -> tuple[Guess, ...]:
    """A box, attention or a shape says how large it is. In a mere texture, more guesses would
    only be more chances to take noise for a subject."""
    graph = cells_of(problem)
    is_open = graph.side >= _WIDE and not shape_of(problem) and graph.is_composed
    return _GUESSES if is_open else (_USUAL,)


class Subject(Term):
    def __init__(self, problem: Problem, found: Outcome | None, guess: Guess = _USUAL) -> None:
        graph = cells_of(problem)
        areas, interest = graph.cells.areas, graph.interest
        # Attention takes the centre's place, as far as it varies.
        squares = (graph.offsets**2).sum(axis=1)
        evenness = interest[interest > 0].min()
        focus = np.exp(-evenness * squares / FITTED.centre_width) * interest
        is_ground = _unlike_the_middle(graph, focus) if guess.overflows else True
        frame = graph.frame * is_ground
        depth = graph.paths(_surrounding_cells(graph, focus, is_ground), graph.path_steps)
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
        self.evidence = evidence + guess.lean - FITTED.frame * frame / graph.masses
        own = np.sqrt(areas) * depth**2 * focus
        self.examples = np.column_stack([own, ground_examples(graph, frame)])

    def apply(self, problem: Problem, last: Outcome | None) -> Problem:
        if shape_of(problem):
            return problem
        return problem.with_preference(for_figure(self.evidence)).with_examples(self.examples)


def ground_examples(graph: CellGraph, frame: Array) -> Array:
    """The frame, and what lies just outside the window. They sum to 1."""
    outside = np.sqrt(graph.cells.areas) * (graph.interest < _UNATTENDED) * surroundings(graph)
    examples = graph.side**4 * frame / (frame.sum() or 1) + outside / (outside.sum() or 1)
    return examples / (examples.sum() or 1)


def _surrounding_cells(graph: CellGraph, focus: Array, is_ground: Array | bool) -> Array:
    outside = graph.interest < _UNATTENDED
    if outside.any() and graph.side < _WIDE:
        return outside
    touching = _touching(graph) & is_ground
    seeds = outside | (touching & (_likeness(graph, focus, graph.frame * is_ground) < _SUSPECT))
    return seeds if seeds.any() else touching


def _unlike_the_middle(graph: CellGraph, focus: Array) -> Array:
    likeness = _likeness(graph, focus, graph.frame)
    return likeness <= np.median(likeness[_touching(graph)])


def _likeness(graph: CellGraph, focus: Array, frame: Array) -> Array:
    """To the middle, over that to the `frame`."""
    return -np.diff(graph.resemblance(np.column_stack([graph.cells.areas * focus, frame])))[:, 0]


def _touching(graph: CellGraph) -> Array:
    return (graph.frame > 0) | graph.cells.sides.any(axis=(1, 2))
