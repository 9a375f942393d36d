"""Which of several parts of a photo is most like a whole subject."""

import numpy as np
from scipy.special import softmax

from popout.engine.arrays import Array
from popout.fitted.subjects import WEIGHTS, Weights
from popout.scenes.cell_graph import CellGraph

_PLAIN = 10.0  # A thing's step in colour from a plain ground, over the steps within that ground.
_LEAST_STEP = 0.1  # Where white is 100.


def likeliest(graph: CellGraph, guesses: Array) -> int:
    """Of the masks in its rows, the one whose expected IoU with the subject is highest. So guesses
    that agree outweigh one that is a little more plausible. The first is the usual one."""
    if len(guesses) == 1:
        return 0
    is_open = [not (each.all() or _adds_plain_ground(graph, each, guesses[0])) for each in guesses]
    scores = np.array([subject_traits(graph, each) for each in guesses]) @ WEIGHTS
    chances = softmax(scores + np.where(is_open, 0, -1e9))
    shared = guesses * graph.cells.areas @ guesses.T
    unions = shared.diagonal() + shared.diagonal()[:, None] - shared
    return int((chances @ (shared / (unions + 1e-12))).argmax())


def _adds_plain_ground(graph: CellGraph, chosen: Array, usual: Array) -> bool:
    """As the field of a microscope or a picture between black bars is, around the thing in it."""
    cells, (first, second), added = graph.cells, graph.ends, chosen & ~usual
    within = added[first] & added[second]
    between = (added[first] & usual[second]) | (usual[first] & added[second])
    if not (within.any() and between.any()):
        return False
    steps = np.linalg.norm(cells.colours[first] - cells.colours[second], axis=1)
    inner, outer = (
        np.quantile(steps[own], 0.5, weights=cells.borders.lengths[own], method="inverted_cdf")
        for own in (within, between)
    )
    return bool(outer > _PLAIN * (inner + _LEAST_STEP))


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
