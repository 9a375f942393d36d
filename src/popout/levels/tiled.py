"""An image and its hints, read and labelled a tile at a time: in memory, or on disk by workers."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from popout.bias.bias import covers
from popout.engine.arrays import Array
from popout.engine.control import side_by_side
from popout.problem import GROUND, Outcome, Places, Problem
from popout.scenes import colour
from popout.scenes.description import Description
from popout.scenes.image import WORKING_PIXELS, Image
from popout.scenes.pixel_affinity import PixelScales
from popout.scenes.reduction import Reduction
from popout.scenes.tiling import Tile

Result = TypeVar("Result")
_TILES_AT_ONCE = 4  # Each takes some 100 MB.


@dataclass(frozen=True)
class Window:
    """What lies in one box of the image. Channels are on a last axis."""

    box: Tile
    pixels: Array
    mask: Array | None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape[:-1]

    @property
    def kept(self) -> Array:
        return np.ones(self.shape, bool) if self.mask is None else self.mask


class Tiled(ABC):
    """`hints` has a node for each pixel, masked or not. Its marks are not in it, but in `marks`."""

    shape: tuple[int, ...]
    spacing: tuple[float, ...]
    levels: tuple[Array, Array]
    is_colour: bool
    description: Description
    hints: Problem
    scales = PixelScales()

    @abstractmethod
    def read(self, box: Tile) -> Window: ...

    @abstractmethod
    def marks(self, box: Tile) -> Array | None:
        """The marked classes, if there are any in the box."""

    @abstractmethod
    def write(self, tile: Tile, labels: Array, confidence: Array) -> None: ...

    @abstractmethod
    def map(
        self, step: str, work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]
    ) -> list[Result]:
        """`work(self, *job)` for each job. It may run twice, and in another process."""

    @property
    def blocks(self) -> Reduction:
        """Those of the image's `coarse`."""
        return Reduction.to_fit(self.shape, self.spacing, WORKING_PIXELS)

    def stored(self, box: Tile) -> Array:
        """The values as the user gave them, outlying ones included."""
        return self.read(box).pixels

    def colours(self, window: Window) -> Array:
        return colour.features(window.pixels, *self.levels, self.is_colour)

    def fence(self, box: Tile) -> Array | None:
        """Where the box's pixels lie outside all the hinted boxes."""
        if not self.hints.boxes:
            return None
        y, x = np.ogrid[box[-2:]]
        inside = np.any([covers(each, x, y) for each in self.hints.boxes], axis=0)
        return np.broadcast_to(~inside, [span.stop - span.start for span in box])

    def pins(self, box: Tile) -> Array | None:
        marks, fence = self.marks(box), self.fence(box)
        if fence is None:
            return marks
        return np.where(fence, np.uint8(GROUND), np.uint8(0) if marks is None else marks)


class InMemory(Tiled):
    def __init__(self, scene: Image, problem: Problem) -> None:
        self.shape, self.spacing, self.levels = scene.shape, scene.spacing, scene.levels
        self.is_colour, self.scales, self.scene = scene.is_colour, scene.scales, scene
        self.description = (scene.source or Description()).with_spacing(scene.spacing)
        self._marks = None if problem.pins is None else scene.scatter(problem.pins)
        self.hints = replace(problem, pins=None)
        if scene.mask is not None:
            self.hints = self.hints.on(Places(scene.mask.size), np.flatnonzero(scene.mask))
        self._labels = np.zeros(scene.shape, np.min_scalar_type(0))
        self._confidence, self._writing = np.zeros(scene.shape, np.float32), threading.Lock()

    def read(self, box: Tile) -> Window:
        mask = self.scene.mask
        return Window(box, self.scene.sound_pixels[box], None if mask is None else mask[box])

    def stored(self, box: Tile) -> Array:
        return self.scene.pixels[box]

    def colours(self, window: Window) -> Array:
        if self.scene.coarse is self.scene:
            return np.ascontiguousarray(self.scene.steady_colours[window.box])
        return super().colours(window)

    def marks(self, box: Tile) -> Array | None:
        return self._marks[box] if self._marks is not None and self._marks[box].any() else None

    def write(self, tile: Tile, labels: Array, confidence: Array) -> None:
        with self._writing:  # Another tile may be widening the array.
            wide = np.result_type(self._labels, np.min_scalar_type(labels.max()))
            self._labels = self._labels.astype(wide, copy=False)
            self._labels[tile] = labels
        self._confidence[tile] = confidence

    def map(
        self, step: str, work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]
    ) -> list[Result]:
        tasks = [partial(work, self, *job) for job in jobs]
        return side_by_side(f"{step}: tile", tasks, _TILES_AT_ONCE)

    def outcome(self) -> Outcome:
        """What has been written."""
        gather = self.scene.gather
        return Outcome(gather(self._labels, "labels"), gather(self._confidence, "confidence"))
