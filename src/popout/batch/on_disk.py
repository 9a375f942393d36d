"""An image in Zarr with its hints, as tiles that workers read and label."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from popout.batch.workers import Submit, as_done
from popout.bias.box import Box
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.rasters import reading
from popout.files.zarrs import StoredImage
from popout.problem import FIGURE, GROUND
from popout.recipes.tiled import Result, Tiled, Window
from popout.scenes.checks import whole
from popout.scenes.image import checked_spacing
from popout.scenes.tiling import Tile, corner, tiles


class OnDisk(Tiled):
    """Pins are the marks' own ids. `output` takes what `encode(labels, confidence)` gives."""

    output: Any
    encode: Callable[[Array, Array], Array]

    def __init__(
        self,
        submit: Submit,
        path: Path,
        marks: Path | None,
        box: Box | None,
        mask: Path | None,
        mask_nan: bool,
        channel_axis: int | str | None,
        spacing: Sequence[float] | None,
    ) -> None:
        self._submit: Submit | None = submit
        self.path, self._box, self._mask_nan = path, box, mask_nan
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
        pins = self._pins(box)
        return Window(pixels, mask, pins if pins is None or mask is None else pins * mask)

    def _pins(self, box: Tile) -> Array | None:
        pins = None if self._marks is None else whole(self._marks.read(box)[..., 0], "the marks")
        if pins is not None and not 0 <= pins.min() <= pins.max() < 2**31:
            raise InputError("the marks must be 0 for unmarked, or ids from 1 to 2,147,483,647")
        if self._box is None:
            return pins
        y, x = np.ogrid[box[-2:]]
        outside = np.broadcast_to(~self._box.covers(x, y), [span.stop - span.start for span in box])
        if pins is not None and (clashes := outside & (pins == FIGURE)).any():
            raise InputError(
                f"contradictory hints: {_first(clashes, box)} has a figure mark outside the box"
            )
        return np.maximum(outside * np.uint8(GROUND), 0 if pins is None else pins)

    def check_marks_show(self, pins: Array) -> None:
        """`pins` hold every id that lies within the mask."""
        found = self.map("reading marks", OnDisk._ids, [(core,) for core in tiles(self.shape)])
        for id in np.setdiff1d(np.concatenate(found), np.append(pins, 0))[:1]:
            raise InputError(f"every mark with id {id} lies outside the mask")

    def _ids(self, tile: Tile) -> Array:
        return np.unique(self._marks.read(tile) if self._marks else 0)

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
