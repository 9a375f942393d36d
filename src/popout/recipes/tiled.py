"""An image and its hints, read and labelled a tile at a time: in memory, or on disk by workers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.methods.outcome import Outcome
from popout.problem import Problem
from popout.scenes import colour
from popout.scenes.image import WORKING_PIXELS, Image
from popout.scenes.reduction import Reduction
from popout.scenes.tiling import Tile

Result = TypeVar("Result")


@dataclass(frozen=True)
class Window:
    """What lies in one box of the image. Channels and classes are on a last axis."""

    pixels: Array
    mask: Array | None = None
    pins: Array | None = None
    preference: Array | None = None
    attention: Array | None = None  # Up to 1.

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape[:-1]

    @property
    def kept(self) -> Array:
        return np.ones(self.shape, bool) if self.mask is None else self.mask


class Tiled(ABC):
    shape: tuple[int, ...]
    spacing: tuple[float, ...]
    levels: tuple[Array, Array]
    is_colour: bool

    @abstractmethod
    def read(self, box: Tile) -> Window: ...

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

    def colours(self, window: Window) -> Array:
        return colour.features(window.pixels, *self.levels, self.is_colour)


class InMemory(Tiled):
    def __init__(self, scene: Image, problem: Problem) -> None:
        self.shape, self.spacing, self.levels = scene.shape, scene.spacing, scene.levels
        self.is_colour, self._scene = scene.is_colour, scene
        attention = (
            None if problem.attention is None else problem.attention / problem.attention.max()
        )
        hints = problem.pins, problem.preference, attention
        self._arrays = [
            scene.pixels,
            scene.mask,
            *(rows if rows is None else scene.scatter(rows) for rows in hints),
        ]
        self._labels, self._confidence = (
            np.zeros(scene.shape, np.int32),
            np.zeros(scene.shape, np.float32),
        )

    def read(self, box: Tile) -> Window:
        pixels, *others = self._arrays
        assert pixels is not None
        return Window(pixels[box], *(array if array is None else array[box] for array in others))

    def write(self, tile: Tile, labels: Array, confidence: Array) -> None:
        self._labels[tile], self._confidence[tile] = labels, confidence

    def map(
        self, step: str, work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]
    ) -> list[Result]:
        results = []
        for place, job in enumerate(jobs, 1):
            checkpoint(f"{step}: tile {place} of {len(jobs)}")
            results.append(work(self, *job))
        return results

    def outcome(self) -> Outcome:
        """What has been written."""
        gather = self._scene.gather
        return Outcome(gather(self._labels, "labels"), gather(self._confidence, "confidence"))
