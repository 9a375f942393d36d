"""From a tiled image to its blocks, of which there are few enough to hold: pixels, then hints."""

import math
from dataclasses import replace

import numpy as np

from popout.bias.bias import Verb, with_models
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.levels.tiled import Tiled
from popout.problem import Places, Problem
from popout.scenes import colour
from popout.scenes.image import Image
from popout.scenes.reduction import Reduction
from popout.scenes.tiling import Tile, in_blocks, tiles


def survey(image: Tiled, blocks: Reduction) -> Image:
    """The `coarse` that the image would have in memory."""
    cores = tiles(image.shape, blocks.factors)
    parts = image.map("reading", _reduce_tile, [(core, blocks) for core in cores])
    shape = tuple(-(-n // side) for n, side in zip(image.shape, blocks.factors, strict=True))
    means = np.zeros((*shape, parts[0][0].shape[-1]), parts[0][0].dtype)
    kept = np.zeros(shape, bool)
    for core, part in zip(cores, parts, strict=True):
        means[in_blocks(core, blocks.factors)], kept[in_blocks(core, blocks.factors)], _ = part
    if not kept.any():
        raise InputError("the mask leaves no pixel: it should be true where pixels take part")
    levels = colour.levels(
        [extremes for _, _, extremes in parts],
        lambda bounds: image.map("reading", _within, [(core, bounds) for core in cores]),
        image.is_colour,
    )
    return Image.of_blocks(blocks, means, kept, image.spacing, levels, image.is_colour)


def _reduce_tile(image: Tiled, tile: Tile, blocks: Reduction) -> tuple[Array, Array, Array]:
    window = image.read(tile)
    means, kept = blocks.masked_means(window.pixels, window.mask)
    return means, kept, colour.extremes(window.pixels, window.mask)


def _within(image: Tiled, tile: Tile, bounds: Array) -> Array:
    window = image.read(tile)
    return colour.within(window.pixels, window.mask, bounds)


def on_blocks(image: Tiled, coarse: Image, verb: Verb) -> Problem:
    """Every hint, carried to `coarse`. Its pins are the marks alone, without the boxes' fence."""
    blocks, hints = image.blocks, image.hints
    cores, pins = tiles(image.shape, blocks.factors), np.zeros(coarse.shape, np.int32)
    parts = image.map("reading marks", _pool_marks, [(core, blocks) for core in cores])
    for core, part in zip(cores, parts, strict=True):
        pins[in_blocks(core, blocks.factors)] = part

    def pooled(rows: Array | None) -> Array | None:
        if rows is None:
            return None
        return coarse.gather(coarse.pooled(rows.reshape(*image.shape, *rows.shape[1:])), "hints")

    together, apart = (nodes_of(pairs, blocks, coarse) for pairs in (hints.together, hints.apart))
    sides = np.tile(blocks.factors[:-3:-1], 2)  # A block's, along a box's x0, y0, x1 and y1.
    problem = replace(
        hints,
        nodes=coarse,
        pins=coarse.gather(pins, "marks") if pins.any() else None,
        preference=pooled(hints.preference),
        attention=pooled(hints.attention),
        together=together[together[:, 0] != together[:, 1]],
        apart=apart,
        boxes=tuple((np.ceil(box) + [0, 0, 1, 1] * (sides - 1)) // sides for box in hints.boxes),
    )
    # A ColourModel of the marks is the cells' own evidence of appearance, and a Model the pixels'.
    fixed = tuple(model for model in hints.models if not getattr(model, "learns", False))
    return replace(
        with_models(replace(problem, models=fixed), coarse, verb), models=hints.models
    ).without_clashes()


def nodes_of(pixels: Array, blocks: Reduction, coarse: Image) -> Array:
    """The nodes of `coarse` in which pixels lie, given by their flat indices."""
    if not pixels.size:
        return pixels
    return coarse.scatter(np.arange(coarse.size))[blocks.block_of(pixels)]


def _pool_marks(image: Tiled, tile: Tile, blocks: Reduction) -> Array | int:
    if (marks := image.marks(tile)) is None:
        return 0
    if (fence := image.fence(tile)) is not None:
        marks = marks * ~fence
    if math.prod(blocks.factors) == 1:
        return marks
    owners, shape = blocks.owners(tile)
    pins = (
        Problem(Places(marks.size), pins=marks.ravel())
        .on(Places(math.prod(shape)), owners.ravel())
        .pins
    )
    return 0 if pins is None else pins.reshape(shape)
