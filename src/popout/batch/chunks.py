"""`figure` and `groups` for an image in Zarr that need not fit in memory."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from popout.batch.numbering import LinkEnds, label_sizes, write_figures, write_groups
from popout.batch.on_disk import OnDisk
from popout.batch.workers import workers
from popout.bias.attention import Attention
from popout.bias.background import Background
from popout.bias.bias import Bias, Verb, check_biases, class_ids
from popout.bias.box import Box
from popout.bias.links import CannotLink, MustLink
from popout.bias.marks import Marks
from popout.bias.preference import Preference
from popout.engine.arrays import Array
from popout.engine.control import note
from popout.errors import InputError
from popout.files.hints import grey_preference
from popout.files.outputs import draft_of, remove, write_all
from popout.files.placement import Placed
from popout.files.rasters import reading
from popout.files.stored import ChannelAxis
from popout.files.zarrs import ZARR, open_zarr
from popout.levels.blocks import survey
from popout.problem import FIGURE, Problem
from popout.scenes.checks import counting
from popout.scenes.image import Image
from popout.scenes.outline import Outline
from popout.verbs.image_figure import check_prior
from popout.verbs.report import Report, reporting

File = str | os.PathLike[str]


@dataclass(frozen=True)
class StoredGrouping:
    """`labels` is the Zarr array, and `sizes` counts the pixels of each label but 0."""

    labels: Any
    sizes: dict[int, int]
    report: Report


def in_chunks(
    verb: Verb,
    source: File,
    output: File,
    *biases: Bias,
    marks: File | None = None,
    box: Box | None = None,
    preference: File | None = None,
    attention: File | None = None,
    background: File | None = None,
    mask: File | None = None,
    mask_nan: bool = False,
    channel_axis: ChannelAxis = "auto",
    spacing: Sequence[float] | None = None,
    rgb: bool | None = None,
    k: int | None = None,
    prior: str = "auto",
    scheduler: Any = None,
    cancel: Any = None,
    progress: Callable[[str], object] | None = None,
) -> StoredGrouping:
    """Run the `verb` "figure" or "groups" from one Zarr path to another, a tile at a time.

    Hints that are as large as the image are Zarr arrays too: `marks`, `preference`, `attention`,
    `background` and `mask`. The others are `biases`. `scheduler` is a Dask scheduler's address or
    a `distributed.Client`, whose workers see the same paths; without one, threads do the work.
    """
    if verb not in ("figure", "groups"):
        raise InputError(f"the verb must be 'figure' or 'groups', not {verb!r}")
    if k is not None if verb == "figure" else (box is not None or prior != "auto"):
        raise InputError("k is for groups; a box and a prior are for figure")
    if (target := Path(output)).suffix.lower() != ZARR:
        raise InputError(
            f"{output}: labels that are written in chunks need a name that ends in {ZARR}"
        )
    check_prior(prior)
    files = [
        None if path is None else Path(path)
        for path in (marks, mask, preference, attention, background)
    ]
    sizes: dict[int, int] = {}
    with workers(scheduler) as submit, reporting(None, cancel, progress) as report:
        image = OnDisk(
            submit, Path(source), files[0], files[1], mask_nan, channel_axis, spacing, rgb
        )
        for line in image.notes:
            note(line)

        def write(draft: Path) -> None:
            given = [*filter(None, [box]), *biases]
            image.hints = _placed(image, given, verb)
            coarse = survey(image, image.blocks)
            image.levels, image.hidden = coarse.levels, coarse.gather(coarse.pixels, "pixels")[0]
            image.hints = _with_classes(
                image, coarse, given + _stored_biases(image, channel_axis, *files[2:]), verb
            )
            ends, scratch = LinkEnds(image), draft_of(draft)
            try:
                if verb == "figure":
                    is_binary = marks is not None or bool(image.hints.boxes)
                    write_figures(image, coarse, ends, prior, is_binary, report, scratch, draft)
                else:
                    write_groups(image, coarse, ends, counting(k, "k"), report, scratch, draft)
            finally:
                remove(scratch)
            sizes.update(label_sizes(image))

        write_all({target: write}, filter(None, (Path(source), *files)))
    return StoredGrouping(open_zarr(target, None, None).array, dict(sorted(sizes.items())), report)


def _placed(image: OnDisk, biases: list[Bias], verb: Verb) -> Problem:
    """The boxes and links, which need only the image's shape."""
    check_biases(outline := Outline(image.shape), biases, verb)
    problem = Problem(outline, is_figure=verb == "figure")
    for bias in (bias for bias in biases if not bias.is_model):
        if not isinstance(bias, Box | MustLink | CannotLink):
            remedy = (
                "give marks= a Zarr array" if isinstance(bias, Marks) else "read it with po.read"
            )
            raise InputError(f"{type(bias).__name__} needs the whole image in memory; {remedy}")
        problem = bias.apply(problem, outline, verb)
    return problem


def _stored_biases(
    image: OnDisk,
    channel_axis: ChannelAxis,
    preference: Path | None,
    attention: Path | None,
    frame: Path | None,
) -> list[Bias]:
    def pooled(path: Path, placed: Placed) -> Image:
        return survey(image.sibling(path, placed), image.blocks)

    def covered(means: Image, values: Array) -> Array:
        return means.scatter(means.gather(values, "the hint"))

    def leaning(path: Path) -> Array:
        means = pooled(path, placed := image.placed(path))
        if placed.stored.channels > 1:
            return covered(means, means.pixels)  # One map a class.
        if placed.stored.array.dtype.kind in "ub":
            return covered(means, grey_preference(means.pixels, means.levels[1][0]))
        return covered(means, means.pixels[..., 0])

    biases: list[Bias] = [] if preference is None else [Preference(leaning(preference))]
    if attention is not None:
        means = pooled(attention, image.one_channel(attention))
        biases.append(Attention(covered(means, means.pixels[..., 0])))
    if frame is not None:
        with reading(frame):
            placed = image.placed(frame, channel_axis).whole()
        biases.append(Background(pooled(frame, placed)))
    return biases


def _with_classes(image: OnDisk, coarse: Image, biases: list[Bias], verb: Verb) -> Problem:
    ids = image.marked_ids()
    named = [] if ids is None else [Marks(ids)]
    for marks in named:
        marks.check_ids(verb)
    return replace(
        image.hints,
        class_ids=class_ids(coarse, [*biases, *named], verb),
        selects=verb == "figure" and ids is not None and FIGURE in ids,
        models=tuple(bias for bias in biases if bias.is_model),
    )
