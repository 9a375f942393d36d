"""An image in Zarr with its hints, as tiles that workers read and label."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from popout.batch.workers import Submit, as_done
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.rasters import reading
from popout.files.zarrs import StoredImage
from popout.levels.tiled import Result, Tiled, Window
from popout.problem import FIGURE
from popout.scenes.checks import whole
from popout.scenes.colour import mended
from popout.scenes.image import checked_spacing
from popout.scenes.tiling import Tile, corner, tiles


class OnDisk(Tiled):
    """`output` takes what `encode(labels, confidence)` gives."""

    output: Any
    encode: Callable[[Array, Array], Array]

    def __init__(
        self,
        submit: Submit,
        path: Path,
        marks: Path | None,
        mask: Path | None,
        mask_nan: bool,
        channel_axis: int | str | None,
        spacing: Sequence[float] | None,
    ) -> None:
        self._submit: Submit | None = submit
        self.path, self._mask_nan = path, mask_nan
        with reading(path):
            self._image = StoredImage.open(path, channel_axis)
            self.shape, self.is_colour = self._image.shape, self._image.is_colour
            self.spacing = checked_spacing(
                self._image.spacing if spacing is None else spacing, len(self.shape)
            )
        self._marks, self._mask = self._beside(marks), self._beside(mask)
        self.hidden: Array | int = 0  # What masked pixels are taken to hold.

    def _beside(self, path: Path | None) -> StoredImage | None:
        if path is None:
            return None
        with reading(path):
            return StoredImage.beside(path, self.shape)

    def read(self, box: Tile) -> Window:
        with reading(self.path):
            pixels = self._image.read(box)
        mask = None if self._mask is None else self._mask.read(box)[..., 0] != 0
        if pixels.dtype.kind == "f" and not (sound := np.isfinite(pixels).all(axis=-1)).all():
            bad: Any = ~sound if mask is None else mask & ~sound
            if bad.any() and not self._mask_nan:
                raise InputError(
                    f"{self.path}: {_first(bad, box)} is not finite; leave such pixels out with "
                    "--mask-nan"
                )
            mask = sound if mask is None else mask & sound
        if mask is not None:
            pixels = np.where(mask[..., None], pixels, np.asarray(self.hidden).astype(pixels.dtype))
        return Window(box, pixels, mask)

    def colours(self, window: Window) -> Array:
        return super().colours(replace(window, pixels=mended(window.pixels, *self.levels)))

    def sibling(self, path: Path, has_channels: bool) -> "OnDisk":
        """Another array of the same shape, such as a hint, to be read in the same way."""
        other = copy.copy(self)
        with reading(path):
            other._image = (
                StoredImage.open(path) if has_channels else StoredImage.beside(path, self.shape)
            )
            if other._image.shape != self.shape:
                raise InputError(
                    f"its shape is {other._image.shape}, but the scene's is {self.shape}"
                )
        other.path, other._mask, other.hidden = path, None, 0
        return other

    def marks(self, box: Tile) -> Array | None:
        ids = None if self._marks is None else self._marks.read(box)[..., 0]
        if ids is None or not ids.any():
            return None
        if self._mask is not None or self._mask_nan:
            ids = ids * self.read(box).kept
        classes = np.zeros(ids.shape, np.min_scalar_type(len(self.hints.class_ids)))
        classes[ids > 0] = np.searchsorted(self.hints.class_ids, ids[ids > 0]) + 1
        fence = self.fence(box)
        if fence is not None and (clashes := fence & (classes == FIGURE)).any():
            raise InputError(
                f"contradictory hints: {_first(clashes, box)} has a figure mark outside the box"
            )
        return classes

    def marked_ids(self) -> Array | None:
        if self._marks is None:
            return None
        every, shown = (
            np.unique(np.concatenate(each))
            for each in zip(
                *self.map("reading marks", OnDisk._ids, [(core,) for core in tiles(self.shape)]),
                strict=True,
            )
        )
        if len(every) and not 0 < every[0] <= every[-1] < 2**31:
            raise InputError("the marks must be 0 for unmarked, or ids from 1 to 2,147,483,647")
        for id in np.setdiff1d(every, shown)[:1]:
            raise InputError(f"every mark with id {id} lies outside the mask")
        return every

    def _ids(self, tile: Tile) -> tuple[Array, Array]:
        """The tile's ids, and those of them within the mask."""
        assert self._marks is not None
        ids = whole(self._marks.read(tile)[..., 0], "the marks")
        marked = ids != 0
        is_masked = marked.any() and (self._mask is not None or self._mask_nan)
        return np.unique(ids[marked]), np.unique(
            ids[marked & self.read(tile).kept if is_masked else marked]
        )

    def write(self, tile: Tile, labels: Array, confidence: Array) -> None:
        self.output[tile] = self.encode(labels, confidence)

    def map(
        self, step: str, work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]
    ) -> list[Result]:
        assert self._submit is not None
        sent = copy.copy(self)
        sent._submit = None
        tasks = [partial(work, sent, *job) for job in jobs]
        results = {k: future.result() for k, future in as_done(self._submit, step, tasks)}
        return [results[k] for k in range(len(jobs))]


def _first(where: Array, box: Tile) -> str:
    place = np.add(np.unravel_index(where.argmax(), where.shape), corner(box))
    return f"pixel {tuple(place.tolist())}"
