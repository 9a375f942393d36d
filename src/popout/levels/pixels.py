"""From the answer on an image's cells to its pixels: through its blocks first, if it is large."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.levels.band import PixelEvidence, refine
from popout.levels.nodes import Solve
from popout.levels.sketch import Sketch
from popout.levels.tiled import InMemory, Tiled
from popout.problem import FIGURE, Outcome, Problem
from popout.scenes.image import Image

_REACH = {2: 3, 3: 1}  # Of the band around the cells' borders, in pixels to each side.
_THICK = 30  # Cells.


def on_pixels(
    image: Tiled,
    contrast: Callable[[], PixelEvidence] | None,
    problem: Problem,
    found: Outcome | None,
    solve: Solve,
) -> Outcome:
    """Writes the labels to `image`, and returns the answer on its blocks.

    With `contrast`, the pixels' own contrast decides wherever the hints have changed nothing.
    """
    coarse, sides, reach = problem.nodes, image.blocks.factors, _REACH[len(image.shape)]
    assert isinstance(coarse, Image) and found is not None
    opened = None if contrast is None else _opened(coarse, image, problem, found)
    if max(sides) > 1:
        refine(
            blocks := InMemory(coarse, problem),
            Sketch.of(problem, found, (1,) * len(sides), reach),
            solve,
            None,
        )
        finer, reach = blocks.outcome(), 1
        found = replace(found, labels=finer.labels, confidence=finer.confidence)
    sketch = replace(Sketch.of(problem, found, sides, reach), opened=opened)
    refine(image, sketch, solve, None if contrast is None or opened is None else contrast())
    return found


def _opened(coarse: Image, image: Tiled, problem: Problem, found: Outcome) -> Array | None:
    cells, chosen = coarse.cells, found.labels == FIGURE
    owners = coarse.gather(cells.grid, "cells")
    # In a large image, marked things that the cells show well need only their borders placed.
    if problem.selects and max(image.blocks.factors) > 1 and chosen.any():
        sizes = np.bincount(coarse.parts(chosen)[chosen], 1 / np.bincount(owners)[owners[chosen]])
        if sizes.min() >= _THICK:
            return None
    closed = found.labels == 0
    if found.corrected is not None and found.corrected.any():
        changed = np.bincount(owners, found.corrected) > 0
        beside = np.zeros_like(changed)
        for one, other in (
            (cells.borders.first, cells.borders.second),
            (cells.borders.second, cells.borders.first),
        ):
            beside[one[changed[other]]] = True
        closed |= found.corrected | (beside[owners] & ~chosen)
    return coarse.scatter(~closed)
