"""The verbs for an image in Zarr that need not fit in memory."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from popout.batch.numbering import label_sizes, write_figures, write_groups, write_objects
from popout.batch.on_disk import OnDisk
from popout.batch.workers import workers
from popout.bias.attention import Attention
from popout.bias.background import Background
from popout.bias.bias import Bias, Verb, check_biases, class_ids
from popout.bias.box import Box
from popout.bias.links import CannotLink, MustLink
from popout.bias.marks import Marks, class_names
from popout.bias.preference import Preference
from popout.engine.arrays import Array
from popout.engine.control import note
from popout.errors import InputError
from popout.files.hints.placement import Placed
from popout.files.hints.values import grey_preference
from popout.files.images.stored import ChannelAxis
from popout.files.images.zarrs import open_zarr
from popout.files.outputs import draft_of, remove, write_all
from popout.files.reading import reading
from popout.files.suffixes import ZARR
from popout.levels.blocks import survey
from popout.levels.linked import LinkEnds
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes.checks import counting
from popout.scenes.image import Image
from popout.scenes.outline import Outline
from popout.verbs.image_figure import check_prior
from popout.verbs.model import Model
from popout.verbs.objects import Search
from popout.verbs.report import Report, reporting
from popout.verbs.results import with_names

if TYPE_CHECKING:
    import pandas as pd

File = str | os.PathLike[str]


@dataclass(frozen=True)
class StoredGrouping:
    """`labels` is the Zarr array, and `sizes` counts the pixels of each label but 0."""

    labels: Any
    sizes: dict[int, int]
    report: Report
    _measure: Callable[[], "pd.DataFrame"] = field(repr=False)

    def table(self) -> "pd.DataFrame":
        """As `Grouping.table`, measured a tile at a time by the same workers."""
        return self._measure()


def in_chunks(
    verb: Literal["figure", "groups", "objects"],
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
    min_size: int | None = None,
    split: bool = True,
    scheduler: Any = None,
    cancel: Any = None,
    progress: Callable[[str], object] | None = None,
) -> StoredGrouping:
    """Run the `verb` "figure", "groups" or "objects" from one Zarr path to another, tile by tile.

    Hints that are as large as the image are Zarr arrays too: `marks`, `preference`, `attention`,
    `background` and `mask`. The others are `biases`. `scheduler` is a Dask scheduler's address or
    a `distributed.Client`, whose workers see the same paths; without one, threads do the work.
    """
    if verb not in ("figure", "groups", "objects"):
        raise InputError(f"the verb must be 'figure', 'groups' or 'objects', not {verb!r}")
    search = Search(counting(min_size, "min_size"), bool(split))
    asked = {"groups": k is not None, "figure": prior != "auto", "objects": search != Search()}
    if any(asked[other] for other in asked if other != verb):
        raise InputError("k is for groups, a prior for figure, and min_size and split for objects")
    posed: Verb = "groups" if verb == "groups" else "figure"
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
    names = class_names(biases) if verb == "groups" else {}
    with workers(scheduler) as submit, reporting(None, cancel, progress) as report:
        image = OnDisk(
            submit, Path(source), files[0], files[1], mask_nan, channel_axis, spacing, rgb
        )
        for line in image.notes:
            note(line)

        def write(draft: Path) -> None:
            given = [*filter(None, [box]), *biases]
            image.hints = _placed(image, given, posed)
            coarse = survey(image, image.blocks)
            image.levels, image.hidden = coarse.levels, coarse.gather(coarse.pixels, "pixels")[0]
            image.hints = _with_classes(
                image, coarse, given + _stored_biases(image, channel_axis, *files[2:]), posed
            )
            ends, scratch = LinkEnds(image), draft_of(draft)
            try:
                if verb == "figure":
                    is_binary = marks is not None or bool(image.hints.boxes)
                    write_figures(image, coarse, ends, prior, is_binary, report, scratch, draft)
                elif verb == "objects":
                    names.update(write_objects(image, coarse, ends, search, report, scratch, draft))
                else:
                    write_groups(image, coarse, ends, counting(k, "k"), report, scratch, draft)
            finally:
                remove(scratch)
            sizes.update(label_sizes(image))

        write_all({target: write}, filter(None, (Path(source), *files)))
    labels = open_zarr(target, None, None)

    def measure() -> "pd.DataFrame":
        from popout.measures.regions import region_table

        with workers(scheduler) as image.submit:
            return with_names(region_table(image, labels), names)

    return StoredGrouping(labels.array, dict(sorted(sizes.items())), report, measure)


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
        if verb == "figure" and any(
            isinstance(b, Model) and b.lesson.grounds() != [GROUND] for b in biases
        ):
            raise InputError("in chunks, marks go only with a model whose ground has the id 2")
    return replace(
        image.hints,
        class_ids=class_ids(coarse, [*biases, *named], verb),
        selects=verb == "figure" and ids is not None and FIGURE in ids,
        models=tuple(bias for bias in biases if bias.is_model),
    )
