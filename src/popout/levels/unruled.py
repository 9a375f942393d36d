"""A tiled image that is read without its ruled lines."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.levels.samples import unit_pixels
from popout.levels.tiled import Result, Tiled, Window
from popout.scenes.ruling import Ruling
from popout.scenes.tiling import Tile, widened


class Unruled(Tiled):
    """`ink` is what a line of height 1 adds to each channel."""

    def __init__(self, image: Tiled, ruling: Ruling, ink: Array) -> None:
        self.ruled, self.ruling, self.ink = image, ruling, ink
        self.shape, self.spacing, self.levels = image.shape, image.spacing, image.levels
        self.is_colour, self.description = image.is_colour, image.description
        self.hints, self.scales = image.hints, image.scales

    def cleaned(self, pixels: Array, lines: Array) -> Array:
        return pixels - lines[..., None] * self.ink

    def read(self, box: Tile) -> Window:
        spacing = np.array(self.spacing)
        outer, inner = widened(box, self.ruling.reach(spacing), self.shape)
        window = self.ruled.read(outer)
        mask = None if window.mask is None else window.mask[inner]
        lines = self.ruling.added(unit_pixels(self, window.pixels).mean(axis=-1), spacing)
        return Window(box, self.cleaned(window.pixels[inner], lines[inner]), mask)

    def marks(self, box: Tile) -> Array | None:
        return self.ruled.marks(box)

    def write(self, tile: Tile, labels: Array, confidence: Array) -> None:
        self.ruled.write(tile, labels, confidence)

    def map(
        self, step: str, work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]
    ) -> list[Result]:
        return self.ruled.map(step, partial(_unruled, self.ruling, self.ink, work), jobs)


def _unruled(
    ruling: Ruling, ink: Array, work: Callable[..., Result], image: Tiled, *job: Any
) -> Result:
    return work(Unruled(image, ruling, ink), *job)
