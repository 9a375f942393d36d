"""Rounding on disk: classes go to a scratch array, and ids from there to the output."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from popout.batch.on_disk import OnDisk
from popout.batch.parts import OnBlocks, joined_parts, write_ids
from popout.engine.arrays import Array
from popout.engine.control import note
from popout.files.images.stored import StoredImage
from popout.files.images.zarrs import new_labels
from popout.levels.blocks import on_blocks
from popout.levels.linked import LinkEnds
from popout.methods.groups.regions import RegionCutter
from popout.problem import FIGURE, Outcome
from popout.rounding.figures import obeyed, part_ids
from popout.rounding.groups import group_ids
from popout.rounding.hard_hints import enforce, with_room
from popout.scenes.image import Image
from popout.scenes.tiling import Tile, tiles
from popout.verbs import plans
from popout.verbs.choice import chosen_method, has_structure
from popout.verbs.division import Division
from popout.verbs.groups import group_count
from popout.verbs.image_figure import solve_figure
from popout.verbs.loop import described, run
from popout.verbs.objects import Search, solve_objects
from popout.verbs.report import Report


def _relabel_link_ends(ends: LinkEnds, stored: StoredImage, rule: Callable[[Array], Array]) -> None:
    if len(ends.places):
        places = stored.index(tuple(ends.places.T))
        stored.array.vindex[places] = rule(stored.array.vindex[places].astype(np.int32))


def write_figures(
    image: OnDisk,
    coarse: Image,
    ends: LinkEnds,
    prior: str,
    is_binary: bool,
    report: Report,
    scratch: Path,
    draft: Path,
) -> None:
    report.method = chosen_method(coarse, image.hints, "figure", None)
    margins = _new_output(
        image, scratch, np.uint8 if is_binary else np.float32, partial(_margins, is_binary)
    )
    problem, found, choice = solve_figure(image, coarse, prior, report)

    def by_block(*rows: Array | None) -> OnBlocks:
        return OnBlocks(
            tuple(each if each is None else coarse.scatter(each) for each in rows),
            image.blocks.factors,
        )

    soft = by_block(None if problem.preference is None else problem.leaning, problem.attention)
    sums, pieces, at_ends = joined_parts(image, margins, soft, ends.places)
    ids = part_ids(sums, at_ends, ends.problem, choice)[0]
    if has_structure(coarse) and not ids.any():
        note("nothing stands out")
    ids = np.minimum(ids, 1) if is_binary else ids
    most = max(ids.max(), len(problem.boxes)) + len(ends.places) * (not is_binary)
    _new_output(image, draft, np.min_scalar_type(most), _as_they_are)
    claims = by_block(found.claims)
    jobs = [
        (core, margins, ids[own], claims.within(core))
        for core, own in zip(tiles(image.shape), pieces, strict=True)
    ]
    image.map("numbering", write_ids, jobs)
    _relabel_link_ends(
        ends,
        image.output,
        lambda own: obeyed(ends.problem, own, np.ones(len(own)), not is_binary, int(ids.max())),
    )


def write_groups(
    image: OnDisk,
    coarse: Image,
    ends: LinkEnds,
    k: int | None,
    report: Report,
    scratch: Path,
    draft: Path,
) -> None:
    problem = on_blocks(image, coarse, "groups")
    k = group_count(problem, k, 1)
    division = Division(RegionCutter, k, 1, None, has_structure(coarse))
    plan = plans.image_groups(image, coarse, division)
    report.method, report.plan = chosen_method(coarse, problem, "groups", None), described(plan)
    classes = _new_output(image, scratch, np.min_scalar_type(k or coarse.size), _as_they_are)
    run(plan, problem)

    def obeying(labels: Array) -> Array:
        found = Outcome(labels, np.ones(len(labels)))
        if k:
            return enforce(ends.problem, found, k)
        found = with_room(ends.problem, found)
        return enforce(ends.problem, found, int(found.labels.max()))

    _relabel_link_ends(ends, classes, obeying)
    counted = label_sizes(image)
    sizes = np.array([counted[label] for label in range(max(*counted, len(problem.class_ids)) + 1)])
    ids = group_ids(sizes, np.zeros(len(sizes)), problem.class_ids)
    _new_output(image, draft, np.min_scalar_type(ids.max()), _as_they_are)
    image.map("numbering", _renumber, [(core, classes, ids) for core in tiles(image.shape)])


def write_objects(
    image: OnDisk,
    coarse: Image,
    ends: LinkEnds,
    search: Search,
    report: Report,
    scratch: Path,
    draft: Path,
) -> dict[int, str]:
    """Returns each object's class, if a model tells several."""
    numbers = _new_output(image, scratch, np.uint32, _as_they_are)
    tables, names = solve_objects(image, coarse, search, report)
    count = max((int(ids.max()) for _, ids in tables), default=0)
    _new_output(image, draft, np.min_scalar_type(count + len(ends.places)), _as_they_are)
    image.map("numbering", _renumber, [(tile, numbers, ids) for tile, ids in tables])
    _relabel_link_ends(
        ends, image.output, lambda own: obeyed(ends.problem, own, np.ones_like(own), True, count)
    )
    return names


def label_sizes(image: OnDisk) -> Counter[int]:
    counted = image.map("counting", _count, [(core,) for core in tiles(image.shape)])
    return sum(map(Counter, counted), Counter[int]())


def _new_output(
    image: OnDisk, path: Path, dtype: Any, encode: Callable[[Array, Array], Array]
) -> Any:
    """A new array at `path`, to which the image's tiles are written from now on."""
    image.output, image.encode = new_labels(path, image.shape, image.description, dtype), encode
    return image.output


def _as_they_are(labels: Array, confidence: Array) -> Array:
    return labels


def _margins(is_binary: bool, labels: Array, confidence: Array) -> Array:
    return (labels == FIGURE) * (True if is_binary else np.maximum(confidence, 1e-9))


def _renumber(image: OnDisk, tile: Tile, classes: Any, ids: Array) -> None:
    image.output[tile] = ids[classes[tile]]


def _count(image: OnDisk, tile: Tile) -> dict[int, int]:
    labels = image.output[tile]
    ids, sizes = np.unique(labels[labels > 0], return_counts=True)
    return dict(zip(ids.tolist(), sizes.tolist(), strict=True))
