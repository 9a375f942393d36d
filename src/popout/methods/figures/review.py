"""The last word on a subject: it may be dropped, give way to sharp things, or gain others."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from popout.bias.shape import shape_of
from popout.engine.arrays import Array
from popout.methods.figures.presence import is_there
from popout.methods.figures.sharp_things import sharp_things_instead
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.scenes.cell_graph import CellGraph

_PLAINNESS = 12.0  # A further thing is this many times as odd in colour as the typical ground,
_LEAST_FURTHER = 0.04  # and has at least this share of the main one's area.


def reviewed(problem: Problem, found: Outcome | None) -> Outcome:
    graph = problem.nodes
    assert isinstance(graph, CellGraph) and found is not None and found.saliency is not None
    chosen = found.labels == FIGURE
    if shape_of(problem):
        return found
    is_told = graph.interest.min() < 0.5 or graph.image.has_features
    if not is_told and (things := sharp_things_instead(graph, chosen)) is not None:
        chosen = things | _further_things(graph, things)
    elif is_told or is_there(graph, chosen):
        whole = graph.plain_region(chosen) if graph.interest.min() > 0.5 else chosen
        chosen = whole | _further_things(graph, whole)
    else:
        chosen = np.zeros_like(chosen)
    y = np.where(chosen, 1, -1) * np.where(chosen & (found.labels != FIGURE), 1, found.confidence)
    return replace(found, labels=np.where(chosen, FIGURE, GROUND), confidence=np.abs(y), saliency=y)


def _further_things(graph: CellGraph, main: Array) -> Array:
    """Separate things, off the frame, that stand out from a plain ground as the main one does."""
    cells = graph.cells
    outside = (cells.sides.any(axis=(1, 2)) | (graph.interest < 0.1)) & ~main
    if not outside.any():
        return outside
    ground = graph.colours[outside]
    oddness = cdist(graph.colours, ground[:: 1 + len(ground) // 300]).min(axis=1)
    typical, own = (
        np.quantile(oddness, 0.5, weights=cells.areas * side + 1e-12, method="inverted_cdf")
        for side in (~main, main)
    )
    odd = oddness > max(own / 3, _PLAINNESS * typical)
    parts = graph.parts(odd | main) + 1
    is_apart = np.bincount(parts, main | outside) == 0
    is_large = np.bincount(parts, cells.areas) > _LEAST_FURTHER * (cells.areas @ main)
    return odd & (is_apart & is_large)[parts]
