"""Each class looks like its examples, and after the first round like what it was given."""

import numpy as np

from popout.bias.shape import shape_of
from popout.engine.arrays import Array
from popout.evidence.term import Term, cells_of
from popout.problem import Outcome, Problem
from popout.scenes.cell_graph import CellGraph

_AROUND = 0.07  # In half-widths of the window: the ground counts most this close to it.


class Appearance(Term):
    def apply(self, problem: Problem, last: Outcome | None) -> Problem:
        graph, examples = cells_of(problem), problem.examples
        assert examples is not None
        if shape_of(problem):
            return problem  # The silhouette is the example, and brings this term with it.
        if last is not None:
            weights = np.sqrt(graph.cells.areas) * last.confidence**2 * surroundings(graph)
            taken = (last.labels[:, None] == np.arange(examples.shape[1]) + 1) * weights[:, None]
            # Marks stay examples, so that a class cannot drift away from them.
            anchor = 0.5 if problem.selects or not problem.is_figure else 1e-6
            examples = taken / (taken.sum(axis=0) + 1e-300) + anchor * examples
        # A ColourModel of the marks asks for this very term, and sets its weight.
        weight = np.prod([model.weight for model in problem.models if getattr(model, "learns", 0)])
        return problem.with_preference(weight * graph.resemblance(examples))


def surroundings(graph: CellGraph) -> Array:
    """1 in the window, and falling outside it."""
    return 1 / (1 + (np.maximum(np.abs(graph.offsets).max(axis=1) - 1, 0) / _AROUND) ** 2)
