"""A tiled image that is read without its ruled lines."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.levels.samples import unit_pixels
from popout.levels.tiled import Result, Tiled, Window
from popout.scenes.blur import blurred
from popout.scenes.ruling import Ruling
from popout.scenes.tiling import Tile, widened

_NEAR, _BESIDE, _AROUND = 0.2, 0.3, 0.4  # In widths of the lines.
_TRACE = 0.35  # The most that is left of a line.
_THING = 0.45  # Where the usual move is over this share of that most, a thing lies there.


class Unruled(Tiled):
    """`ink` is what a line of height 1 adds to each channel."""

    def __init__(self, image: Tiled, ruling: Ruling, ink: Array) -> None:
        self.ruled, self.ruling, self.ink = image, ruling, ink
        self.shape, self.spacing, self.levels = image.shape, image.spacing, image.levels
        self.is_colour, self.description = image.is_colour, image.description
        self.hints, self.scales = image.hints, image.scales

    def cleaned(self, pixels: Array, lines: Array) -> Array:
        """Faint traces of the lines would still outnumber the things, so near a line the pixels
        also move a little way towards those beside it."""
        left = pixels - lines[..., None] * self.ink
        widths = self.ruling.width / np.array(self.spacing)
        sides = 2 * np.round(_NEAR * widths).astype(int) + 1
        near = ndimage.maximum_filter(lines, sides)[..., None]
        weights = (1 + (near / self.ruling.least) ** 2) ** -1.5
        sums, total = (blurred(each, _BESIDE * widths) for each in (weights * left, weights))
        moves, most = sums / total - left, _TRACE * np.abs(self.ink).max() * near
        # Large moves all around show a thing, whose thin rim has to stay.
        sizes = np.abs(moves).mean(axis=-1, keepdims=True)
        wanted, allowed = (blurred(each, _AROUND * widths) for each in (sizes, _THING * most))
        most *= np.clip(2 - wanted / (allowed + 1e-9), 0, 1)
        return left + np.clip(moves, -most, most)

    def read(self, box: Tile) -> Window:
        spacing = np.array(self.spacing)
        outer, inner = widened(box, self.ruling.reach(spacing), self.shape)
        window = self.ruled.read(outer)
        mask = None if window.mask is None else window.mask[inner]
        lines = self.ruling.added(unit_pixels(self, window.pixels).mean(axis=-1), spacing)
        return Window(box, self.cleaned(window.pixels, lines)[inner], mask)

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
