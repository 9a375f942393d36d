"""`figure` and `groups` for an image in Zarr that need not fit in memory."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from popout.batch.labelling import label_sizes, write_labels
from popout.batch.on_disk import OnDisk
from popout.batch.workers import workers
from popout.bias.box import Box
from popout.bias.marks import Marks
from popout.errors import InputError
from popout.files.outputs import write_all
from popout.files.zarrs import ZARR, zarr_module
from popout.recipes.survey import survey
from popout.verbs.figure import figure
from popout.verbs.groups import groups
from popout.verbs.report import Report, reporting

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
            if marks is not None and (mask is not None or mask_nan):
                image.check_marks_show(pins)
            image.levels, image.hidden = coarse.levels, coarse.gather(coarse.pixels, "pixels")[0]
            biases = [Marks(pins)] if marks is not None or pins.any() else []
            found = (
                figure(coarse, *biases, prior=prior)
                if verb == "figure"
                else groups(coarse, *biases, k=k)
            )
            write_labels(image, found, pins if biases or box is not None else None, draft)
            sizes.update(label_sizes(image))
            report.method, report.prior = found.report.method, found.report.prior

        write_all({target: write}, filter(None, (Path(source), marks_file, mask_file)))
    return StoredGrouping(
        zarr_module().open_array(target, mode="r"), dict(sorted(sizes.items())), report
    )
