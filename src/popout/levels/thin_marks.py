"""Figure marks on a wire or a speck, which no cell shows.

They would pin cells of the ground, and the figure would spread over all that is like those. So they
are left to the pixels.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.levels.thin import FAINTEST, follow_thin, least_contrast
from popout.levels.tiled import Tiled
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes import colour
from popout.scenes.image import Image
from popout.scenes.tiling import Tile, corner, in_blocks, tiles, whole_of, widened

_HIDDEN_SHARE = 0.8  # A stroke is thin if this share of its pixels is unlike their cells.


def without_thin_marks(image: Tiled, problem: Problem, allows_specks: bool) -> Problem:
    """`problem` is on the image's blocks. Unless it `allows_specks`, a mark has to lead on."""
    coarse, sides = problem.nodes, image.blocks.factors
    assert isinstance(coarse, Image)
    if not problem.selects or problem.pins is None or coarse.cells.axes is not None:
        return problem
    pins, jobs = coarse.scatter(problem.pins).copy(), []
    for tile in tiles(image.shape):
        if (pins[in_blocks(tile, sides)] == FIGURE).any():
            part = widened(in_blocks(tile, sides), 4, coarse.shape)[0]
            tints = coarse.cells.grid[part], coarse.cells.colours, coarse.steady_colours[part]
            jobs.append((tile, corner(part), *tints, allows_specks))
    for blocks in image.map("looking at the marks", _hidden_blocks, jobs):
        pins[tuple(blocks)] = 0
    return replace(problem, pins=coarse.gather(pins, "marks") if pins.any() else None)


def _hidden_blocks(
    image: Tiled,
    tile: Tile,
    origin: tuple[int, ...],
    grid: Array,
    means: Array,
    block_colours: Array,
    allows_specks: bool,
) -> Array:
    """The coordinates of the blocks whose strokes are unlike their cells."""
    window, marks, none = image.read(tile), image.marks(tile), np.zeros((len(tile), 0), int)
    if marks is None:
        return none
    along = [
        np.arange(s.start, s.stop) // n - first
        for s, n, first in zip(tile, image.blocks.factors, origin, strict=True)
    ]
    marked = np.nonzero(marks == FIGURE)
    blocks = np.array([each[places] for each, places in zip(along, marked, strict=True)])
    own = colour.features(window.pixels[marked], *image.levels, image.is_colour)
    steps = np.linalg.norm(own - means[grid[tuple(blocks)]], axis=1)
    if not (steps > FAINTEST).any():
        return none
    strokes = ndimage.label(marks == FIGURE, np.ones((3,) * len(tile)))[0][marked]

    def mostly_above(least: float) -> Array:
        return (np.bincount(strokes, (steps > least) - _HIDDEN_SHARE) >= 0)[strokes]

    if not mostly_above(FAINTEST).any():
        return none
    colours = image.colours(window)
    hidden = mostly_above(least_contrast(colours))
    seeds = np.ravel_multi_index(marked, window.shape)[hidden]
    labels, whole = np.full(window.shape, GROUND, np.int32), whole_of(window.shape)
    labels.flat[seeds] = FIGURE
    sketch = np.full(grid.shape, GROUND, np.int32), block_colours, along
    follow_thin(
        colours, labels, window.kept & (marks == 0), sketch, seeds, own[hidden], [], whole, whole
    )
    leads_on = np.count_nonzero(labels == FIGURE) > len(seeds)
    return (blocks[:, hidden].T + origin).T if allows_specks or leads_on else none
