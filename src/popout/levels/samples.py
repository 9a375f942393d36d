"""Parts of a tiled image that speak for the whole: its busiest windows, and their pyramids."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.levels.tiled import Tiled
from popout.scenes.colour import to_unit
from popout.scenes.enlarging import enlarged, factors_for
from popout.scenes.image import Image
from popout.scenes.reduction import Reduction
from popout.scenes.tiling import Tile

_LEAST_SIDE = 8


def unit_pixels(image: Tiled, pixels: Array) -> Array:
    """From 0 to 1. Opacity is applied, and left out."""
    unit = to_unit(pixels, *(each.astype(np.float32) for each in image.levels))
    return unit[..., :3] * unit[..., 3:] if image.is_colour and unit.shape[-1] == 4 else unit


def busiest(
    image: Tiled, coarse: Image, side: int, count: int, wanted: Array | None = None
) -> tuple[list[Tile], float]:
    """The windows in which the blocks vary most, and their share of all the variation. Those that
    hold `wanted` blocks come first."""
    sides = [max(side // factor, 1) for factor in image.blocks.factors]
    windows, energies = Reduction(coarse.shape, tuple(sides)), np.zeros(coarse.shape, np.float32)
    for plane, span in zip(
        np.moveaxis(coarse.pixels, -1, 0), np.subtract(*image.levels), strict=True
    ):
        unit = plane.astype(np.float32) / np.float32(span)
        for axis in range(unit.ndim):
            # A hot pixel counts no more than a full step.
            np.moveaxis(energies, axis, 0)[1:] += np.minimum(
                np.diff(np.moveaxis(unit, axis, 0), axis=0) ** 2, 1
            )
    sums = windows.sums(
        energies + 1e-20 if coarse.mask is None else (energies + 1e-20) * coarse.mask
    )
    ranks = sums if wanted is None else sums + sums.max() * (windows.sums(wanted) > 0)
    chosen = np.argsort(-ranks, axis=None, kind="stable")[:count]
    spans = np.multiply(sides, image.blocks.factors)
    starts = np.column_stack(np.unravel_index(chosen, sums.shape)) * spans
    boxes = [
        tuple(map(slice, start.tolist(), np.minimum(start + spans, image.shape).tolist()))
        for start in starts
    ]
    return boxes, float(sums.flat[chosen].sum() / sums.sum())


@dataclass(frozen=True)
class Sample:
    """The means and the summed marks on blocks of `sides` pixels, in a box of an image."""

    pixels: Array
    marks: Array
    image_shape: tuple[int, ...]
    spacing: tuple[float, ...]
    box: Tile
    sides: tuple[float, ...] = ()
    share: float = 1.0  # Of the image's variation.

    @property
    def steps(self) -> Array:
        return np.multiply(self.spacing, self.sides or 1)

    @property
    def step(self) -> float:
        return float(self.steps.min())

    def evened(self, heights: Array, shading: Any) -> Array:
        sides = self.sides or (1,) * heights.ndim
        centres = tuple(
            np.minimum(span.start + side * np.arange(n) + side // 2, span.stop - 1).astype(int)
            for span, side, n in zip(self.box, sides, heights.shape, strict=True)
        )
        return shading.removed(heights[..., None], self.image_shape, centres)[..., 0]


def closest(samples: list[Sample], radius: float) -> Sample:
    """The first with enough pixels to outline things of this radius, or else the finest."""
    enough = (each for each in samples if factors_for(each.steps, radius).max() == 1)
    return next(enough, min(samples, key=lambda each: each.step))


def finer(sample: Sample, radius: float) -> Sample:
    """Enlarged, if things of this radius have too few pixels in it for their outlines."""
    if (factors := factors_for(sample.steps, radius)).max() == 1:
        return sample
    marks = np.kron(sample.marks, np.ones(factors))
    sides = tuple(np.divide(sample.sides or 1, factors).tolist())
    pixels = enlarged(sample.pixels, factors).clip(0, 1)
    return replace(sample, pixels=pixels, marks=marks, sides=sides)


def pyramid(sample: Sample) -> Iterator[Sample]:
    """The sample, and then its finest axes halved again and again."""
    while True:
        yield sample
        shape = sample.marks.shape
        halves = Reduction(shape, tuple((1 + (sample.steps < 1.5 * sample.step)).tolist()))
        if sorted(shape)[-2] < 2 * _LEAST_SIDE:
            return
        sample = replace(
            sample,
            pixels=halves.masked_means(sample.pixels, None)[0],
            marks=halves.sums(sample.marks),
            sides=tuple(np.multiply(sample.sides or 1, halves.factors).tolist()),
        )
