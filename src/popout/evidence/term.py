"""What every kind of evidence shares."""

from abc import ABC, abstractmethod

import numpy as np

from popout.engine.arrays import Array
from popout.problem import Outcome, Problem
from popout.scenes.cell_graph import CellGraph, margins

_AS_A_MARK = 3.0  # A preference this strong is read as a mark that may be outvoted.


class Term(ABC):
    """It is made once for a problem and what was `found` before, and applied in each round."""

    def __init__(self, problem: Problem, found: Outcome | None) -> None:
        self.found = found

    @abstractmethod
    def apply(self, problem: Problem, last: Outcome | None) -> Problem:
        """`problem` with this evidence added. `last` is the previous round's solution."""


def cells_of(problem: Problem) -> CellGraph:
    assert isinstance(problem.nodes, CellGraph)
    return problem.nodes


def for_figure(evidence: Array) -> Array:
    """As a preference between the two classes."""
    return np.column_stack([evidence, 0 * evidence])


def seeds_of(problem: Problem) -> Array:
    """(nodes, classes): the marks, and the places of a concentrated preference."""
    seeds = np.column_stack([problem.pinned_to(c + 1) for c in range(len(problem.class_ids))])
    if problem.preference is not None:
        seeds |= (margins(problem.preference) > _AS_A_MARK) & ~seeds.any(axis=1, keepdims=True)
    return seeds if problem.fence is None else seeds & ~problem.fence[:, None]
