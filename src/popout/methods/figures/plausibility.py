"""How much a part of a photo is like a whole subject."""

import numpy as np

from popout.engine.arrays import Array
from popout.fitted.subjects import WEIGHTS, Weights
from popout.scenes.cell_graph import CellGraph


def plausibility(graph: CellGraph, chosen: Array) -> float:
    return -np.inf if chosen.all() else float(np.dot(WEIGHTS, subject_traits(graph, chosen)))


def subject_traits(graph: CellGraph, chosen: Array) -> Weights:
    cells, (first, second) = graph.cells, graph.ends
    sides = np.column_stack([chosen, ~chosen])
    own, rest = (areas / (areas.sum() or 1) for areas in sides.T * cells.areas)
    lead = -np.diff(graph.resemblance(sides * np.sqrt(cells.areas)[:, None]))[:, 0]
    lead = np.where(chosen, lead, -lead)
    is_cut = chosen[first] != chosen[second]
    length = cells.borders.lengths @ is_cut + 1e-9
    offset = own @ graph.offsets
    return Weights(
        own_look=own @ lead,
        ground_look=rest @ lead,
        border_look=(cells.borders.lengths * is_cut) @ (lead[first] + lead[second]) / (2 * length),
        binding=np.log(graph.bonds @ is_cut / length + 1e-3),
        area=float(np.log(cells.areas @ chosen + 1e-3)),
        outline=np.log(length + 0.05),
        frame=graph.frame @ chosen / (graph.frame.sum() or 1),
        off_centre=offset @ offset,
        variety=np.log(own @ ((graph.looks - own @ graph.looks) ** 2).sum(axis=1) + 0.02),
    )
