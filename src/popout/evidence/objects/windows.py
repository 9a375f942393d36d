"""What the survey reads of an image: its pixels, with its marks and its fence in one plane."""

from dataclasses import replace
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.objects.votes import GROUND_MARK, OUTSIDE
from popout.evidence.teaching.taught import Taught
from popout.levels.samples import Sample, unit_pixels
from popout.levels.tiled import Tiled
from popout.problem import FIGURE, GROUND
from popout.scenes.tiling import Tile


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
