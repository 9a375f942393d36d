"""From the answer on an image's cells to its pixels: through its blocks first, if it is large."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.levels.band import PixelEvidence, refine
from popout.levels.nodes import Solve
from popout.levels.sketch import Sketch
from popout.levels.tiled import InMemory, Tiled
from popout.problem import Outcome, Problem
from popout.scenes.image import Image

_REACH = {2: 3, 3: 1}  # Of the band around the cells' borders, in pixels to each side.

# The evidence that pixels have of their own, and the blocks in which it decides; or None.
Opening = Callable[[Problem, Outcome], tuple[PixelEvidence, Array] | None]


def on_every_pixel(
    image: Tiled,
    evidence: Callable[[Problem], PixelEvidence],
    problem: Problem,
    _: Outcome | None,
    solve: Solve,
) -> Outcome:
    """Where the pixels' own evidence decides throughout. Writes the labels to `image`."""
    coarse = problem.nodes
    assert isinstance(coarse, Image)
    labels, colours = np.ones(coarse.shape, np.int32), coarse.steady_colours
    blank = Sketch(
        labels,
        labels.astype(np.float32),
        colours,
        colours,
        band=labels < 0,
        opened=labels > 0,
        preference=None,
        sides=image.blocks.factors,
        origin=(0,) * labels.ndim,
        reach=1,
        follows_thin=False,
    )
    refine(image, blank, solve, evidence(problem))
    claims = np.zeros((problem.size, len(problem.boxes))) if len(problem.boxes) > 1 else None
    return Outcome(np.ones(problem.size, int), np.ones(problem.size), claims=claims)


def on_pixels(
    image: Tiled,
    opening: Opening | None,
    problem: Problem,
    found: Outcome | None,
    solve: Solve,
) -> Outcome:
    """Writes the labels to `image`, and returns the answer on its blocks."""
    coarse, sides, reach = problem.nodes, image.blocks.factors, _REACH[len(image.shape)]
    assert isinstance(coarse, Image) and found is not None
    evidence, opened = (opening and opening(problem, found)) or (None, None)
    if max(sides) > 1:
        sketch = Sketch.of(problem, found, (1,) * len(sides), reach)
        if opened is not None:
            sketch = replace(sketch, band=sketch.band & ~opened)
        refine(blocks := InMemory(coarse, problem), sketch, solve, None)
        # Within a block, the pixels' own colours place the border.
        finer, reach = blocks.outcome(), 1
        found = replace(found, labels=finer.labels, confidence=finer.confidence)
    refine(image, replace(Sketch.of(problem, found, sides, reach), opened=opened), solve, evidence)
    return found
