"""Every object of a kind in an image."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from popout.bias.bias import Bias, pose_hints
from popout.bias.shape import shape_of
from popout.engine.arrays import Array
from popout.engine.control import note, note_scales
from popout.errors import InputError
from popout.evidence.objects.captions import kind_and_captions
from popout.evidence.objects.grids import without_grid
from popout.evidence.objects.kind import Kind
from popout.evidence.teaching.lesson import Lesson
from popout.evidence.teaching.taught import Taught, lesson_of
from popout.evidence.term import for_figure
from popout.levels.blocks import on_blocks
from popout.levels.patches import Patches
from popout.levels.tiled import InMemory, Tiled
from popout.methods.objects.search import Search as Search
from popout.rounding.figures import obeyed
from popout.scenes.checks import counting
from popout.scenes.description import measured_unit
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.scenes.tiling import Tile
from popout.verbs import plans
from popout.verbs.loop import described, run
from popout.verbs.report import Report, reporting
from popout.verbs.results import Grouping


def objects(
    scene: Scene,
    *biases: Bias,
    min_size: int | None = None,
    split: bool = True,
    cancel: Any = None,
    progress: Callable[[str], object] | None = None,
) -> Grouping:
    """Every object of a kind in an image or a volume, numbered from 1 in reading order.

    Their kind and size come from the data, or from a `Model`. Figure and ground marks are examples
    and corrections, a cannot-link parts two objects, a must-link joins them, and boxes say where to
    look. `min_size`, in pixels, replaces the test for specks. Without `split`, objects that touch
    are one.
    """
    search = Search(counting(min_size, "min_size"), bool(split))
    with reporting(scene, cancel, progress) as report:
        if not isinstance(scene, Image):
            raise InputError(
                "objects needs an image, from po.read(path) or po.Image(array); for points and "
                "graphs, use figure or groups"
            )
        problem = pose_hints(scene, biases, "figure")
        image = InMemory(scene, problem)
        tables, names = solve_objects(image, scene.coarse, search, report)
        found = image.outcome()
        numbers, labels = scene.scatter(found.labels), np.zeros(scene.shape, np.int32)
        for tile, ids in tables:
            labels[tile] = ids[numbers[tile]]
        own = obeyed(problem, scene.gather(labels, "labels"), found.confidence, True, labels.max())
    return Grouping(
        scene, scene.scatter(own), scene.scatter(found.confidence), report, class_names=names
    )


def solve_objects(
    image: Tiled, coarse: Image, search: Search, report: Report
) -> tuple[list[tuple[Tile, Array]], dict[int, str]]:
    """Writes numbers to `image`. Returns for each tile the id of each number; and each object's
    class, if a model tells several."""
    report.method = "objects"
    problem = replace(on_blocks(image, coarse, "figure"), selects=False)
    lesson = lesson_of(problem)
    if problem.is_constrained or shape_of(problem) or problem.attention is not None:
        raise InputError("objects takes no Shape, Attention, Constraint or Subspace")
    if coarse.has_features and lesson is None:
        raise InputError("objects goes by the pixels' values; to use features, teach a model")
    if image.description.time is not None:
        raise InputError("objects are not followed through time; pick one frame with --page")
    taught = Taught.of(lesson, image, coarse, problem) if lesson else None
    image, problem, remnant = (image, problem, 0.0) if taught else without_grid(image, problem)
    kind, against_captions = kind_and_captions(image, problem, taught, coarse, remnant)
    problem = problem.with_preference(for_figure(against_captions))

    def searched(kind: Kind, split: bool) -> Patches:
        asked = kind.search(search.min_size, split)
        scales = kind.radius, kind.depth, kind.faintest
        own = Patches(image, kind.read, *scales, lesson is not None, asked)
        report.plan = described(plan := plans.image_objects(own))
        run(plan, problem)
        return own

    patches = searched(kind, search.split)
    if look := None if kind.is_settled else patches.second_look:
        patches = searched(kind := kind.after(look), search.split and not look.is_whole)
    note_scales(radius=kind.radius)
    if any(ids.any() for _, ids in patches.ids):
        unit = measured_unit(image.description.unit)
        radius = f"{kind.radius / (1 if unit else min(image.spacing)):.3g} {unit or 'pixels'}"
        note(f"the objects are {kind.view.name}, with a radius of about {radius}")
    elif not patches.left_out:
        note("nothing stands out")
    if look and look.is_whole:
        note("they are not round, so none was cut at its necks")
    if patches.left_out:
        note(f"{patches.left_out:,} small, faint or ragged things were left out")
    return patches.ids, {} if lesson is None else _classes(lesson, patches.colours)


def _classes(lesson: Lesson, chances: Array) -> dict[int, str]:
    ids = np.setdiff1d(lesson.ids, lesson.grounds())
    best = ids[chances[:, np.isin(lesson.ids, ids)].argmax(axis=1)].tolist() if len(ids) > 1 else []
    return {id: lesson.names.get(own, f"class {own}") for id, own in enumerate(best, 1)}
