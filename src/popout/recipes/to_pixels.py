"""From a solution on cells to one on pixels: a pinned solve in a band around its borders."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.jit import kernel
from popout.engine.threads import each_chunk
from popout.methods.outcome import Outcome
from popout.methods.pinned import class_codes, settle, to_scores
from popout.problem import Problem
from popout.recipes.cell_hints import CellHints
from popout.scenes.image import Image
from popout.scenes.pixel_affinity import PixelScales, pixel_affinity

_BAND = {2: 3, 3: 1}  # In working pixels, to each side.
_STRENGTH = 0.1  # Of a pixel's colour, in degrees.


def to_pixels(scene: Image, problem: Problem, hints: CellHints, x: Array) -> Outcome:
    """Labels are classes. With two classes, the saliency is positive on the first."""
    checkpoint("following pixel edges")
    cells, coarse = scene.cells, Outcome.of_scores(to_scores(x))
    classes = len(problem.class_ids)
    cell_labels = coarse.labels.astype(np.min_scalar_type(classes))
    labels, confidence = (
        cell_labels[hints.owners],
        coarse.confidence.astype(np.float32)[hints.owners],
    )

    band = _near_borders(scene, cell_labels, _BAND[len(scene.shape)])
    if problem.pins is not None:
        overruled = hints.owners[(problem.pins > 0) & (problem.pins != labels)]
        band |= (
            np.isin(cells.grid, np.unique(overruled)) & ~np.append(hints.fenced, False)[cells.grid]
        )
    rim = ndimage.maximum_filter(band, 3)
    nodes = np.flatnonzero(scene.gather(cells.reduction.expand(rim), "the band"))
    if len(nodes):
        free = scene.gather(cells.reduction.expand(band), "the band")[nodes]
        pins = np.where(free, 0, labels[nodes])
        if problem.pins is not None:
            pins = np.where(problem.pins[nodes], problem.pins[nodes], pins)
        fine = Outcome.of_scores(
            to_scores(_solve_band(scene, problem, hints, cell_labels, nodes, pins))
        )
        labels[nodes] = fine.labels
        confidence[nodes] = np.minimum(fine.confidence, confidence[nodes])
    if classes != 2:
        return Outcome(labels, confidence)
    return Outcome(
        labels, confidence, np.where(labels == 1, np.maximum(confidence, 1e-6), -confidence), 0.0
    )


def straightened(scene: Image, hints: CellHints, cell_labels: Array) -> Outcome:
    """Many regions on pixels, where a solve for each would cost too much.

    Cells follow the working grid's edges already. In a larger image, each pixel near a border goes
    to the nearby cell that it resembles most.
    """
    cells = scene.cells
    labels, confidence = cell_labels[hints.owners], np.ones(scene.size, np.float32)
    near = cells.reduction.expand(_near_borders(scene, cell_labels, 1))
    nodes = np.flatnonzero(scene.gather(near, "the band"))
    confidence[nodes] = 0.5
    if max(cells.reduction.factors) > 1:
        for batch in np.array_split(nodes, 1 + len(nodes) * int(cell_labels.max()) // 20_000_000):
            labels[batch] = (
                _votes(scene, hints, cell_labels, batch, int(cell_labels.max())).argmax(axis=1) + 1
            )
    return Outcome(labels, confidence)


def _near_borders(scene: Image, cell_labels: Array, reach: int) -> Array:
    """On the working grid."""
    top = cell_labels.max()
    grid = np.append(cell_labels, 0).astype(np.min_scalar_type(top))[scene.cells.grid]
    return ndimage.maximum_filter(grid, 2 * reach + 1) > ndimage.minimum_filter(
        np.where(grid, grid, top), 2 * reach + 1
    )


def _votes(scene: Image, hints: CellHints, cell_labels: Array, nodes: Array, classes: int) -> Array:
    cells, touching = scene.cells, hints.soft.nodes.graph.attraction
    pixels = nodes if scene.mask is None else np.flatnonzero(scene.mask)[nodes]
    colours = scene.colours.reshape(-1, scene.colours.shape[-1]).take(pixels, axis=0)
    colours = colours if cells.axes is None else colours @ cells.axes
    votes = np.zeros((len(nodes), classes))
    shared = (
        colours,
        hints.owners[nodes],
        touching.indptr,
        touching.indices,
        cells.colours,
        cell_labels.astype(np.int32) - 1,
    )
    each_chunk(_vote, len(nodes), *shared, votes)
    return votes


def _solve_band(
    scene: Image, problem: Problem, hints: CellHints, cell_labels: Array, nodes: Array, pins: Array
) -> Array:
    cells, classes = scene.cells, len(problem.class_ids)
    chosen = np.zeros(scene.size, bool)
    chosen[nodes] = True
    kept = scene.scatter(chosen)
    graph = pixel_affinity(scene.colours, kept, np.array(scene.spacing), PixelScales())
    votes = _votes(scene, hints, cell_labels, nodes, classes)
    # In blocks of pixels, so that an enlarged image is smoothed over the same part of its width.
    links = votes * _STRENGTH / np.prod(cells.reduction.factors) ** (1 / len(scene.shape))
    if problem.preference is not None:
        links += problem.preference[nodes]
    start = votes @ class_codes(classes)
    return settle(graph, classes, pins, links * graph.degrees.mean(), start, 1e-2)


@kernel
def _vote(
    start: int,
    stop: int,
    colours: Array,
    owners: Array,
    pointers: Array,
    neighbours: Array,
    means: Array,
    labels: Array,
    votes: Array,
) -> None:
    """Each pixel's classes, by the nearest colour that each has in the cells around it."""
    for i in range(start, stop):
        own = owners[i]
        for edge in range(pointers[own] - 1, pointers[own + 1]):
            cell = own if edge < pointers[own] else neighbours[edge]
            square = 1e-6
            for channel in range(colours.shape[1]):
                square += (colours[i, channel] - means[cell, channel]) ** 2
            votes[i, labels[cell]] = max(votes[i, labels[cell]], (2 if cell == own else 1) / square)
        total = 0.0
        for c in range(votes.shape[1]):
            total += votes[i, c]
        for c in range(votes.shape[1]):
            votes[i, c] /= total
