"""What the survey reads of an image: its pixels, with its marks and its fence in one plane."""

from dataclasses import replace
from typing import Any

import numpy as np

from popout.bias.bias import fenced
from popout.engine.arrays import Array
from popout.evidence.objects.votes import GROUND_MARK, OUTSIDE
from popout.evidence.teaching.taught import Taught
from popout.levels.samples import Sample, unit_pixels
from popout.levels.tiled import Tiled
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes.image import Image
from popout.scenes.reduction import expanded
from popout.scenes.tiling import Tile


def pins_of(problem: Problem) -> Array:
    """Of a problem on an image's blocks, in their shape."""
    coarse = problem.nodes
    assert isinstance(coarse, Image)
    return np.zeros(coarse.shape, int) if problem.pins is None else coarse.scatter(problem.pins)


def fence_of(problem: Problem) -> Array:
    """The blocks that a mask hides, or that lie outside every box."""
    coarse = problem.nodes
    assert isinstance(coarse, Image)
    return coarse.scatter(~fenced(replace(problem, pins=None), coarse).pinned_to(GROUND)) == 0


def covered(window: Sample, whole: Sample, chosen: Array) -> Sample:
    """With the colours of the `chosen` blocks of the `whole` in place of its own."""
    along = [
        np.arange(span.start, span.stop) // int(side)
        for span, side in zip(window.box, whole.sides, strict=True)
    ]
    pixels, is_chosen = expanded(whole.pixels, along), expanded(chosen, along)
    return replace(window, pixels=np.where(is_chosen[..., None], pixels, window.pixels))


def windows_of(
    image: Tiled, boxes: list[Tile], share: float, taught: Taught | None = None
) -> list[Sample]:
    return image.map("surveying", _window, [(box, share, taught) for box in boxes])


def sample_of(image: Tiled, pixels: Array, pins: Any, fence: Array | None, box: Tile) -> Sample:
    marks = np.zeros(pixels.shape[:-1]) + (pins == FIGURE) + GROUND_MARK * (pins == GROUND)
    marks += 0 if fence is None else OUTSIDE * fence
    return Sample(unit_pixels(image, pixels), marks, image.shape, image.spacing, box)


def _window(image: Tiled, box: Tile, share: float, taught: Taught | None) -> Sample:
    sample = sample_of(image, image.read(box).pixels, image.marks(box), image.fence(box), box)
    if taught is None:
        return replace(sample, share=share)
    chances = taught.chances(image, box)[..., :1]
    return replace(sample, pixels=chances, marks=0 * sample.marks, share=share)
