"""A figure that is marked only on a wire or a thread, which no cell shows.

Its marks would pin cells of the ground, and the figure would spread over all that is like those.
"""

import numpy as np

from popout.engine.arrays import Array
from popout.problem import FIGURE, GROUND
from popout.recipes.refine import Sketch, refine
from popout.recipes.thin import FAINTEST, follow_thin, least_contrast
from popout.recipes.tiled import Tiled
from popout.scenes import colour
from popout.scenes.image import Image
from popout.scenes.tiling import Tile, in_blocks, tiles

_HIDDEN_SHARE = 0.8


def is_thin(image: Tiled, coarse: Image, pins: Array) -> bool:
    """Whether the figure's marks, at `pins` on the blocks, are unlike their cells and lead on."""
    sketch, cells = _all_ground(image, coarse), coarse.cells
    if cells.axes is not None:
        return False
    jobs = []
    for tile in tiles(image.shape):
        blocks = in_blocks(tile, sketch.sides)
        if (pins[blocks] == FIGURE).any():
            jobs.append((tile, sketch.around(tile), cells.grid[blocks], cells.colours))
    marks, hidden, followed = np.sum(
        [(0, 0, 0), *image.map("looking at the marks", _look, jobs)], axis=0
    )
    return bool(followed and hidden >= _HIDDEN_SHARE * marks)


def label_thin(image: Tiled, coarse: Image) -> None:
    refine(image, _all_ground(image, coarse))


def _all_ground(image: Tiled, coarse: Image) -> Sketch:
    kept = coarse.scatter(np.ones(coarse.size, bool))
    arrays = kept * np.int32(GROUND), kept.astype(np.float32), coarse.colours, np.zeros_like(kept)
    return Sketch(*arrays, image.blocks.factors, (0,) * kept.ndim, are_regions=False)


def _look(
    image: Tiled, tile: Tile, sketch: Sketch, grid: Array, means: Array
) -> tuple[int, int, int]:
    """The figure's marks, those that are unlike their cells, and the pixels they lead to."""
    window, along = image.read(tile), sketch.blocks_in(tile)
    assert window.pins is not None
    marked = np.nonzero(window.pins == FIGURE)
    own = colour.features(window.pixels[marked], *image.levels, image.is_colour)
    cells = grid[
        tuple(blocks[places] - blocks[0] for blocks, places in zip(along, marked, strict=True))
    ]
    steps = np.linalg.norm(own - means[cells], axis=1)
    if not len(own) or np.median(steps) < FAINTEST:
        return len(own), 0, 0
    colours, labels = image.colours(window), np.full(window.shape, GROUND, np.int32)
    labels[marked], whole = FIGURE, tuple(slice(0, n) for n in window.shape)
    seeds, free = np.ravel_multi_index(marked, window.shape), window.kept & (window.pins == 0)
    follow_thin(
        colours, labels, free, (sketch.labels, sketch.colours, along), seeds, own, [], tile, whole
    )
    return (
        len(own),
        int((steps > least_contrast(colours)).sum()),
        int((labels == FIGURE).sum()) - len(own),
    )
