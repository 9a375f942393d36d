"""One pass over a tiled image, for the `coarse` that it would have in memory, and its marks."""

from dataclasses import dataclass, replace

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.recipes.tiled import Tiled
from popout.scenes import colour
from popout.scenes.image import Image
from popout.scenes.reduction import Reduction, show_hidden
from popout.scenes.tiling import Tile, corner, in_blocks, tiles


@dataclass(frozen=True)
class _Part:
    means: Array
    kept: Array
    extremes: Array  # Rows of channels.
    marks: Array | int
    homes: dict[int, tuple[int, ...]]  # A block that holds each id.


def survey(image: Tiled) -> tuple[Image, Array]:
    blocks = image.blocks
    cores = tiles(image.shape, blocks.factors)
    parts = image.map("reading", _reduce_tile, [(core, blocks) for core in cores])
    shape = tuple(-(-n // side) for n, side in zip(image.shape, blocks.factors, strict=True))
    means = np.zeros((*shape, parts[0].means.shape[-1]), parts[0].means.dtype)
    kept, marks = np.zeros(shape, bool), np.zeros(shape, np.int32)
    for core, part in zip(cores, parts, strict=True):
        place = in_blocks(core, blocks.factors)
        means[place], kept[place], marks[place] = part.means, part.kept, part.marks
    if not kept.any():
        raise InputError("the mask leaves no pixel: it should be true where pixels take part")
    homes = {id: block for part in reversed(parts) for id, block in part.homes.items()}
    show_hidden(marks, kept, homes)
    levels = colour.levels(np.concatenate([part.extremes for part in parts]), image.is_colour)
    return Image.of_blocks(blocks, means, kept, image.spacing, levels, image.is_colour), marks


def _reduce_tile(image: Tiled, tile: Tile, blocks: Reduction) -> _Part:
    window = image.read(tile)
    rows = (
        window.pixels.reshape(-1, window.pixels.shape[-1])
        if window.mask is None
        else window.pixels[window.mask]
    )
    extremes = (
        np.array([[pick(channel) for channel in rows.T] for pick in (np.min, np.max)])
        if len(rows)
        else rows
    )
    part = _Part(*blocks.masked_means(window.pixels, window.mask), extremes, 0, {})
    if window.pins is None:
        return part
    marked = np.flatnonzero(window.pins)
    ids, firsts = np.unique(window.pins.ravel()[marked], return_index=True)
    places = (
        np.column_stack(np.unravel_index(marked[firsts], window.shape)) + corner(tile)
    ) // blocks.factors
    return replace(
        part,
        marks=blocks.marks(window.pins),
        homes=dict(zip(ids.tolist(), map(tuple, places), strict=True)),
    )
