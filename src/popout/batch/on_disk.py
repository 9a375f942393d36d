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
from popout.files.hints.placement import Placed, check_reached
from popout.files.images.stored import ChannelAxis
from popout.files.images.zarrs import open_zarr
from popout.files.reading import reading
from popout.levels.tiled import Result, Tiled, Window
from popout.problem import FIGURE
from popout.scenes.checks import whole
from popout.scenes.colour import mended
from popout.scenes.image import checked_rgb, checked_spacing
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
        channel_axis: ChannelAxis,
        spacing: Sequence[float] | None,
        rgb: bool | None,
    ) -> None:
        self.submit: Submit | None = submit
        self.path, self._mask_nan = path, mask_nan
        with reading(path):
            stored = open_zarr(path, None, channel_axis)
            self.shape, self._said, self.notes = stored.shape, stored.description, stored.notes
            self._image = Placed(stored, self.shape)
            self.is_colour = checked_rgb(rgb, self._said.is_colour, stored.channels)
            self.spacing = checked_spacing(
                self._said.spacing if spacing is None else spacing, len(self.shape)
            )
        self.description = self._said.with_spacing(self.spacing)
        self._marks = replace(self.one_channel(marks), is_sparse=True) if marks else None
        self._mask = self.one_channel(mask) if mask else None
        self.hidden: Array | int = 0  # What masked pixels are taken to hold.

    def placed(self, path: Path, channel_axis: ChannelAxis = "auto") -> Placed:
        with reading(path):
            return Placed.on(open_zarr(path, None, channel_axis), self.shape, self._said)

    def one_channel(self, path: Path) -> Placed:
        if (count := (placed := self.placed(path)).stored.channels) > 1:
            raise InputError(f"{path}: it has {count} channels, where one is needed")
        return placed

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

    def sibling(self, path: Path, placed: Placed) -> "OnDisk":
        """A hint, to be read in the same way. What it does not cover is masked."""
        other = copy.copy(self)
        other.path, other._image, other._mask, other.hidden = path, placed, None, 0
        if not placed.is_whole:
            other._image, other._mask_nan = replace(placed, outside=np.nan), True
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
        if self._marks.matrix is not None:
            jobs = [(core,) for core in tiles(self._marks.stored.shape)]
            check_reached(np.concatenate(self.map("reading marks", OnDisk._own_ids, jobs)), every)
        for id in np.setdiff1d(every, shown)[:1]:
            raise InputError(f"every mark with id {id} lies outside the mask")
        return every

    def _own_ids(self, tile: Tile) -> Array:
        """`tile` is one of the file of marks, not of the scene."""
        assert self._marks is not None
        return np.unique(self._marks.stored[tile])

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
        assert self.submit is not None
        sent = copy.copy(self)
        sent.submit = None
        tasks = [partial(work, sent, *job) for job in jobs]
        results = {k: future.result() for k, future in as_done(self.submit, step, tasks)}
        return [results[k] for k in range(len(jobs))]


def _first(where: Array, box: Tile) -> str:
    place = np.add(np.unravel_index(where.argmax(), where.shape), corner(box))
    return f"pixel {tuple(place.tolist())}"
