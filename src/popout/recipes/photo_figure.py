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
_LEAST_BORDER = 1.15
_SPECK = 0.02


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
    """Noise has cells that differ but pixels that do not; a gradient has no border."""
    cells = scene.cells
    borders = cells.borders
    across = chosen[borders.first] != chosen[borders.second]
    if not across.any():
        return False
    inside, outside = (
        cells.working[np.append(side, False)[cells.grid]] for side in (chosen, ~chosen)
    )
    differences = []
    for own, other in zip(inside.T, outside.T, strict=True):
        levels = np.quantile(
            np.r_[own[:: 1 + len(own) // 2000], other[:: 1 + len(other) // 2000]],
            np.linspace(0.05, 0.95, 10),
        )
        differences.append(
            max(abs((own <= level).mean() - (other <= level).mean()) for level in levels)
        )
    chance = 5 / np.sqrt(min(len(inside), len(outside)))
    contrast = np.average(
        borders.relative(borders.contrasts)[across], weights=borders.lengths[across]
    )
    rougher = abs(cells.roughness[chosen].mean() - cells.roughness[~chosen].mean()) > 0.2
    noisy = np.median(borders.contrasts) > 0.1 * cells.colours.std()
    return bool(
        max(differences) > min(_LEAST_DIFFERENCE + chance, 0.9)
        and (contrast > _LEAST_BORDER or rougher or noisy)
    )
