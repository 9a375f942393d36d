"""The level of the cells within a margin, whose own frame then says what the ground is like."""

import numpy as np

from popout.bias.shape import shape_of
from popout.engine.arrays import Array
from popout.levels.nodes import Solve
from popout.problem import Outcome, Problem
from popout.scenes.blank import is_blank
from popout.scenes.cell_graph import CellGraph
from popout.scenes.image import Image
from popout.scenes.margins import within_margin
from popout.scenes.tiling import Tile


def in_margin(solve: Solve, problem: Problem, found: Outcome | None) -> Outcome:
    """For a problem without marks. A box says where to look, and needs no help."""
    outer = problem.nodes
    assert isinstance(outer, CellGraph)
    if (
        problem.fence is not None
        or shape_of(problem)
        or not (own := outer.image.remembered(_shown))
    ):
        return solve(problem, found)
    cells, box = own[0].cells, own[1]

    def inwards(values: Array) -> Array:
        return cells.means(values[outer.cells.grid[box]])

    graph = own[0].remembered(_graph)
    if outer.interest.min() < 1:
        interest = inwards(outer.interest) + 1e-9
        graph = CellGraph(own[0], interest / interest.max())
    if found is not None:
        assert found.saliency is not None
        found = Outcome.of_saliency(inwards(found.saliency), 0.0)
    inner = solve(Problem(graph, problem.class_ids, is_figure=True), found)
    assert inner.saliency is not None
    saliency = np.full(outer.image.shape, -1.0)
    saliency[box] = np.append(inner.saliency, -1)[cells.grid]
    return Outcome.of_saliency(outer.cells.means(saliency), 0.0)


def _graph(image: Image) -> CellGraph:
    return CellGraph(image, np.ones(image.cells.count))


def _shown(image: Image) -> tuple[Image, Tile] | None:
    """A plain or patterned sheet shows nothing, and is itself the subject."""
    own = within_margin(image)
    return (
        own
        if own and own[0].remembered(_graph).is_composed and not own[0].remembered(is_blank)
        else None
    )
