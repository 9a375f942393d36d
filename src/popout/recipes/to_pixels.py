"""From a solution on cells to one on pixels: a pinned solve in a band around its borders."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.jit import kernel
from popout.engine.threads import each_chunk
from popout.methods.outcome import Outcome
from popout.methods.pinned import to_scores
from popout.problem import Problem
from popout.recipes.band import near_borders, settle_band
from popout.recipes.cell_hints import CellHints
from popout.recipes.thin import follow_thin
from popout.scenes.image import Image

_BAND = {2: 3, 3: 1}  # In pixels, to each side.


def to_pixels(scene: Image, problem: Problem, hints: CellHints, x: Array) -> Outcome:
    """Labels are classes."""
    checkpoint("following pixel edges")
    cells, coarse = scene.cells, Outcome.of_scores(to_scores(x))
    classes = len(problem.class_ids)
    labels = coarse.labels.astype(np.min_scalar_type(classes))[hints.owners]
    confidence = coarse.confidence.astype(np.float32)[hints.owners]

    band = near_borders(scene.scatter(labels), _BAND[len(scene.shape)])
    if problem.pins is not None:
        overruled = np.zeros(cells.count, bool)
        overruled[hints.owners[(problem.pins > 0) & (problem.pins != labels)]] = True
        band |= np.append(overruled & ~hints.fenced, False)[cells.grid]
    kept = ndimage.maximum_filter(band, 3) & (cells.grid >= 0)
    nodes = np.flatnonzero(scene.gather(kept, "the band"))
    if len(nodes):
        pins = np.where(band[kept], 0, labels[nodes])
        if problem.pins is not None:
            pins = np.where(problem.pins[nodes], problem.pins[nodes], pins)
        touching, votes = hints.soft.nodes.graph.attraction, np.zeros((len(nodes), classes))
        shared = touching.indptr, touching.indices, cells.colours, coarse.labels - 1, votes
        each_chunk(_vote, len(nodes), cells.working[kept], hints.owners[nodes], *shared)
        preference = None if problem.preference is None else problem.preference[nodes]
        fine = settle_band(scene.colours, kept, scene.spacing, pins, votes, preference)
        labels[nodes] = fine.labels
        confidence[nodes] = np.minimum(fine.confidence, confidence[nodes])
        labels = _with_thin_parts(
            scene, problem, labels, nodes[fine.labels == coarse.labels[hints.owners[nodes]]], hints
        )
    return Outcome(labels, confidence)


def _with_thin_parts(
    scene: Image, problem: Problem, labels: Array, seeds: Array, hints: CellHints
) -> Array:
    """Cells cannot follow a line whose pixels touch only at their corners."""
    cells, grid = scene.cells, scene.scatter(labels.astype(np.int32))
    free = scene.scatter(np.ones(scene.size, bool) if problem.pins is None else problem.pins == 0)
    sketch = grid.copy(), cells.working, [np.arange(n) for n in scene.shape]
    expected, whole = (
        cells.colours[hints.owners[seeds]].astype(np.float32),
        tuple(slice(0, n) for n in scene.shape),
    )
    pixels = seeds if scene.mask is None else np.flatnonzero(scene.mask)[seeds]
    follow_thin(cells.working, grid, free, sketch, pixels, expected, [], whole, whole)
    return scene.gather(grid, "the labels")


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
