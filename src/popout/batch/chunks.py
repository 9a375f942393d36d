"""`figure` and `groups` for an image in Zarr that need not fit in memory."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from popout.batch.on_disk import OnDisk
from popout.batch.workers import workers
from popout.bias.box import Box
from popout.bias.marks import Marks
from popout.engine.arrays import Array
from popout.engine.control import note
from popout.errors import InputError
from popout.files.outputs import draft_of, remove, write_all
from popout.files.zarrs import ZARR, new_array, zarr_module
from popout.problem import FIGURE, GROUND
from popout.recipes.numbering import figure_ids, write_ids
from popout.recipes.objects import objects_anywhere
from popout.recipes.refine import Sketch, refine
from popout.recipes.survey import survey
from popout.recipes.thin_figure import is_thin, label_thin
from popout.scenes.image import WORKING_PIXELS, Image
from popout.scenes.tiling import Tile, tiles
from popout.verbs.figure import figure
from popout.verbs.groups import groups
from popout.verbs.report import Report, reporting
from popout.verbs.results import Grouping

File = str | os.PathLike[str]


@dataclass(frozen=True)
class StoredGrouping:
    """`labels` is the Zarr array, and `sizes` counts the pixels of each label but 0."""

    labels: Any
    sizes: dict[int, int]
    report: Report


def in_chunks(
    verb: str,
    source: File,
    output: File,
    *,
    marks: File | None = None,
    box: Box | None = None,
    mask: File | None = None,
    mask_nan: bool = False,
    channel_axis: int | str | None = "auto",
    spacing: Sequence[float] | None = None,
    k: int | None = None,
    prior: str = "auto",
    scheduler: Any = None,
    cancel: Any = None,
    progress: Callable[[str], object] | None = None,
) -> StoredGrouping:
    """Run the `verb` "figure" or "groups" from one Zarr path to another, a tile at a time.

    `marks` and `mask` are Zarr arrays too. `scheduler` is a Dask scheduler's address or a
    `distributed.Client`, whose workers see the same paths; without one, threads do the work.
    """
    if verb not in ("figure", "groups"):
        raise InputError(f"the verb must be 'figure' or 'groups', not {verb!r}")
    if k is not None if verb == "figure" else (box is not None or prior != "auto"):
        raise InputError("k is for groups; a box and a prior are for figure")
    if (target := Path(output)).suffix.lower() != ZARR:
        raise InputError(
            f"{output}: labels that are written in chunks need a name that ends in {ZARR}"
        )
    marks_file, mask_file = (None if path is None else Path(path) for path in (marks, mask))
    sizes: dict[int, int] = {}
    with workers(scheduler) as submit, reporting(None, cancel, progress) as report:
        image = OnDisk(
            submit, Path(source), marks_file, box, mask_file, mask_nan, channel_axis, spacing
        )
        if box is not None:
            box.check_within(np.arange(image.shape[-1]), np.arange(image.shape[-2]))

        def write(draft: Path) -> None:
            coarse, pins = survey(image)
            image.levels, image.hidden = coarse.levels, coarse.gather(coarse.pixels, "pixels")[0]
            biases = [Marks(pins)] if marks is not None or pins.any() else []
            found = (
                figure(coarse, *biases, prior=prior)
                if verb == "figure"
                else groups(coarse, *biases, k=k)
            )
            _write_labels(image, found, pins if biases or box is not None else None, draft)
            for counts in image.map("counting", _count, [(core,) for core in tiles(image.shape)]):
                sizes.update(
                    {label: sizes.get(label, 0) + count for label, count in counts.items()}
                )
            report.method, report.prior = found.report.method, found.report.prior

        write_all({target: write}, filter(None, (Path(source), marks_file, mask_file)))
    return StoredGrouping(
        zarr_module().open_array(target, mode="r"), dict(sorted(sizes.items())), report
    )


def _write_labels(image: OnDisk, found: Grouping, pins: Array | None, draft: Path) -> None:
    coarse = found.scene
    assert isinstance(coarse, Image)

    def write_to(path: Path, dtype: Any, encode: Callable[[Array, Array], Array]) -> None:
        image.output, image.encode = new_array(path, image.shape, image.spacing, dtype), encode

    def label_tiles(classes: Array) -> None:
        if found.report.prior == "none":
            objects_anywhere(image, coarse)
        else:
            refine(
                image,
                Sketch.of(coarse, classes, found.confidence, found.report.method == "hierarchy"),
            )

    if found.report.prior != "none":
        for text in found.report.notes:
            note(text)
    sides = coarse.scatter(coarse.gather(np.where(found.labels, FIGURE, GROUND), "labels"))
    if math.prod(image.shape) <= WORKING_PIXELS:
        write_to(draft, np.min_scalar_type(found.labels.max()), _labels)
        image.output[...] = found.labels
    elif found.saliency is None:
        write_to(draft, np.min_scalar_type(found.labels.max()), _labels)
        label_tiles(found.labels)
    elif pins is not None:
        write_to(draft, np.uint8, _is_figure)
        if is_thin(image, coarse, pins):
            label_thin(image, coarse)
        else:
            label_tiles(sides)
    else:
        try:
            write_to(scratch := draft_of(draft), np.float32, _margins)
            label_tiles(sides)
            ids = figure_ids(image, margins := image.output)
            write_to(draft, np.min_scalar_type(max(each.max() for each in ids)), _labels)
            image.map(
                "numbering",
                write_ids,
                [(core, margins, own) for core, own in zip(tiles(image.shape), ids, strict=True)],
            )
        finally:
            remove(scratch)


def _labels(labels: Array, confidence: Array) -> Array:
    return labels


def _is_figure(labels: Array, confidence: Array) -> Array:
    return labels == FIGURE


def _margins(labels: Array, confidence: Array) -> Array:
    return np.where(labels == FIGURE, np.maximum(confidence, 1e-9), 0)


def _count(image: OnDisk, tile: Tile) -> dict[int, int]:
    labels = image.output[tile]
    return dict(
        zip(
            *(each.tolist() for each in np.unique(labels[labels > 0], return_counts=True)),
            strict=True,
        )
    )
