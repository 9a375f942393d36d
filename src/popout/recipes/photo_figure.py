"""The figure of an image, by the recipe that its hints allow."""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import note
from popout.methods.outcome import Outcome
from popout.problem import GROUND, Problem
from popout.recipes.cell_hints import CellHints
from popout.recipes.marked import marked_figure
from popout.recipes.to_pixels import to_pixels
from popout.recipes.unmarked import boxed_cells, salient_cells
from popout.scenes.image import Image

_LEAST_DIFFERENCE = 0.15
_FAINTEST = 1.0
_SPECK = 0.01


def photo_figure(scene: Image, problem: Problem, prior: Array | float = 0.0) -> Outcome:
    """Labels are classes. `prior` is further evidence for the figure, by cell."""
    hints = CellHints.of(scene, problem, has_ground=True)
    if hints.strokes[:, 0].any():
        return marked_figure(scene, problem, hints, prior)
    y = (salient_cells if hints.box is None else boxed_cells)(scene, hints, prior)
    steered = (
        problem.is_labelled or problem.attention is not None or scene.has_features or np.any(prior)
    )
    if not steered and not _stands_out(scene, y > 0):
        note("nothing stands out")
        y = -np.abs(y)
    outcome = to_pixels(scene, problem, hints, y[:, None])
    # Following pixel edges can break off crumbs, which are no figures of their own.
    parts = scene.parts(outcome.labels != GROUND) + 1
    sizes = np.bincount(parts)
    crumbs = sizes < _SPECK * sizes[1:].max(initial=0)
    outcome.labels[crumbs[parts]] = GROUND
    return outcome


def _stands_out(scene: Image, chosen: Array) -> bool:
    """Whether the chosen pixels differ from the rest by more than chance and a gradient explain."""
    cells = scene.cells
    if chosen.all() or not chosen.any():
        return False
    places = np.column_stack([np.ones(cells.count), cells.centres])
    weights = np.sqrt(cells.areas)[:, None]
    trend = places @ np.linalg.lstsq(places * weights, cells.colours * weights)[0]
    if (np.abs(cells.colours - trend) < _FAINTEST).all():
        return False
    samples = []
    for side in (chosen, ~chosen):
        pixels = np.flatnonzero(np.append(side, False)[cells.grid])
        pixels = pixels[:: 1 + len(pixels) // 5000]
        samples.append(
            cells.working.reshape(cells.grid.size, -1)[pixels] - trend[cells.grid.flat[pixels]]
        )
    levels = np.quantile(np.concatenate(samples), np.linspace(0.02, 0.98, 25), axis=0)
    inside, outside = ((sample <= levels[:, None]).mean(axis=1) for sample in samples)
    chance = 5 / np.sqrt(min(map(len, samples)))
    return bool(np.abs(inside - outside).max() > min(_LEAST_DIFFERENCE + chance, 0.7))
