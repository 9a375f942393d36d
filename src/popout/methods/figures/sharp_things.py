"""Things that have an edge, on a ground that has none however unevenly it is lit."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from popout.engine.arrays import Array
from popout.engine.sparse import from_entries
from popout.scenes.cell_graph import CellGraph
from popout.scenes.cells import Cells
from popout.scenes.even_light import without_any_light

_EDGE, _FAINTEST = 3.0, 3.0  # An edge's least contrast: over the usual one, and where white is 100.
_RINGING = 0.3, 0.15, 0.0  # The shares of the boldest edges that may be their ringing, to be tried.
_MISFIT = 2.0  # How far the ground may be from the light, in least edges.
_INNER_MISFIT = 1.0  # The same between parts of a thing, where a label may be.
_LEAKED = 0.5  # The area that may be further off, over the things'.
_GROUND = 0.6  # Its least share of the picture.
_BOLD = 2.0  # The things' outline, over the least edge.
_OWN = 0.85  # Their least share of all the edges.
_BULK = 0.6  # Their share of a figure that is more than their ringing.
_OUTLINED = 0.6  # A figure with less of its outline on edges has cut through the ground.


def sharp_things_instead(graph: CellGraph, chosen: Array) -> Array | None:
    """The things, if there are any and the `chosen` cells are no such thing."""
    lengths, contrasts = graph.cells.borders.lengths, graph.cells.borders.contrasts
    if not len(lengths):
        return None
    usual, boldest = (
        np.quantile(contrasts, 0.5, weights=weights + 1e-12, method="inverted_cdf")
        for weights in (lengths, lengths * contrasts**2)
    )
    least, outline = _EDGE * usual + _FAINTEST, lengths * np.not_equal(*chosen[[*graph.ends]])
    for share in _RINGING:
        is_edge = contrasts > max(least, share * boldest)
        is_loose = outline @ is_edge <= _OUTLINED * outline.sum()
        if is_loose and (found := _islands(graph, is_edge, least)) is not None:
            things, misfits = found
            whole = things | (chosen & _between(graph.cells, things) & (misfits > _INNER_MISFIT))
            if np.average(whole, weights=graph.cells.areas * chosen + 1e-12) < _BULK:
                return things
            # The subject was found, but loosely. Its pale parts stay, and no caption joins it.
            parts = graph.parts(whole := whole | (chosen & (misfits >= _MISFIT))) + 1
            return whole & (np.bincount(parts, chosen) > 0)[parts]
    return None


def _islands(graph: CellGraph, is_edge: Array, least: float) -> tuple[Array, Array] | None:
    """The cells that edges enclose, and how far each cell is from the light, in least edges."""
    cells, (first, second) = graph.cells, graph.ends
    lengths, contrasts = cells.borders.lengths, cells.borders.contrasts
    smooth = from_entries(graph.size, first[~is_edge], second[~is_edge], np.ones((~is_edge).sum()))
    parts = connected_components(smooth, directed=False)[1]
    is_ground = parts == np.bincount(parts, cells.areas).argmax()
    things = graph.parts(~is_ground) + 1
    is_thing = (np.bincount(things, graph.frame) == 0)[things] & ~is_ground
    shore, energies = (
        lengths * (is_thing[first] != is_thing[second]),
        lengths * is_edge * contrasts**2,
    )
    # In clutter, most edges enclose nothing.
    is_own = energies @ (is_thing[first] | is_thing[second]) > _OWN * energies.sum()
    is_bold = shore @ contrasts > _BOLD * least * shore.sum()
    if cells.areas @ is_ground < _GROUND or not (is_own and is_bold):
        return None
    # A gap in a thing's edge lets its inside pass for ground, but not for light.
    misfits = np.linalg.norm(without_any_light(cells, is_ground), axis=1) / least
    is_tight = cells.areas @ (is_ground & (misfits >= _MISFIT)) < _LEAKED * cells.areas @ is_thing
    return (is_thing, misfits) if is_tight else None


def _between(cells: Cells, things: Array) -> Array:
    """The cells that have things on both sides, along some axis."""
    is_thing = np.append(things, False)[cells.grid]
    is_between = np.zeros_like(is_thing)
    for axis in range(is_thing.ndim):
        before = is_thing.cumsum(axis)
        is_between |= (before > 0) & (before < before.take([-1], axis))
    return cells.means(is_between.astype(np.float32)) > 0.5
