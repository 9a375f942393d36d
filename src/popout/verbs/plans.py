"""The plan for each scene, verb and method. No hint changes it but a Model or an ObjectModel."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from popout.bias.object_model import ObjectModel, object_model_of
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.evidence.appearance import Appearance
from popout.evidence.colours import Colours, MarkedColours
from popout.evidence.contrast import Contrast, where_unchanged
from popout.evidence.found import Found
from popout.evidence.marked import Marked
from popout.evidence.object_model.segmented import Segmented, segmenter_of
from popout.evidence.objects.prominence import Prominence
from popout.evidence.paths import Paths
from popout.evidence.shape import Silhouette
from popout.evidence.subject import Subject
from popout.evidence.teaching.taught import Taught, lesson_of
from popout.levels.boxes import by_box
from popout.levels.cells import on_cells
from popout.levels.nodes import Solve, on_nodes, on_points, without_strays
from popout.levels.outlined import along_outlines
from popout.levels.patches import Patches
from popout.levels.pixels import on_every_pixel, on_pixels
from popout.levels.tiled import Tiled
from popout.methods.factorizations.rank_one import rank_one
from popout.methods.figures.around import hinted_figure, regrown
from popout.methods.figures.necks import without_neighbours
from popout.methods.figures.review import reviewed
from popout.methods.figures.saliency import standing_out
from popout.methods.figures.signed import cut_or_salient
from popout.methods.gibbs import anneal
from popout.methods.groups.regions import with_margins
from popout.methods.mrf import minimum_cut
from popout.methods.ncut import two_way
from popout.methods.objects.bites import without_bites
from popout.methods.objects.clumps import clumps, parted_by_hints, split_clumps
from popout.methods.objects.holes import filled
from popout.methods.objects.marked import with_marked
from popout.methods.objects.specks import without_specks
from popout.methods.objects.tips import with_tips_moved
from popout.methods.pinned import pinned, settled
from popout.methods.sharpened import hinted_parts, main_parts, sharpened
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.scenes.image import Image
from popout.verbs.corrections import (
    by_marks,
    correcting,
    hearing_links,
    if_objects_miss,
    if_selecting,
    learning,
    unless_drawn,
    unsteered,
)
from popout.verbs.division import Division
from popout.verbs.guessing import Guessing
from popout.verbs.loop import Level, Plan, Stage, as_posed, run

_ROUNDS = 4
_BORDERS = (Stage("place borders", settled),)
_NEAR_HINTS = Stage("correct near hints", settled, correcting, (Found,))
FIND_SUBJECT = Guessing(
    "find a subject", main_parts, unless_drawn, (Subject, Silhouette, Appearance), _ROUNDS
)


def by_model(image: Tiled, coarse: Image) -> Plan:
    """A Model names every pixel's class, so the cells have nothing left to find."""

    def evidence(problem: Problem) -> Taught:
        lesson = lesson_of(problem)
        assert lesson is not None
        return Taught.of(lesson, image, coarse, problem).steered(image, problem)

    carry = partial(on_every_pixel, image, evidence)
    return (Level("pixels", carry, (Stage("clean the model's answer", settled),)),)


def by_object_model(image: Tiled, coarse: Image, model: ObjectModel) -> Plan:
    """A segmenter's grid is finer than the cells, so its evidence goes straight to the blocks."""
    by_colour = partial(coarse.remembered, _subject)
    evidence = partial(Segmented, segmenter_of(model.name, image, coarse), by_colour)
    follow = Stage("follow the object model", _by_preference, hearing_links, (evidence,))
    pixels = partial(along_outlines, image)
    return Level("blocks", _box_by_box, (follow,)), Level("pixels", pixels, _BORDERS)


def _subject(coarse: Image) -> Array:
    """It votes against backdrops, which a guess that fills the frame might take."""
    plan = (Level("cells", on_cells, (FIND_SUBJECT.usual, Stage("review it", reviewed))),)
    return run(plan, Problem(coarse, (FIGURE, GROUND), is_figure=True)).labels == FIGURE


def image_objects(patches: Patches) -> Plan:
    if object_model_of(patches.image.hints):
        raise InputError("objects takes no ObjectModel; use figure, with a box for each object")
    stages = (
        Stage("find clumps", clumps, evidence=(Prominence,)),
        Stage("mend bites", without_bites),
        *[Stage("split clumps", split_clumps)] * patches.search.split,
        Stage("fill holes", filled),
        Stage("outline marked objects", with_marked),
        Stage("move tips", with_tips_moved),
        Stage("part at hints", parted_by_hints),
    )
    return (
        Level("patches", patches.on_patches, stages),
        Level("candidates", patches.on_candidates, (Stage("drop specks", without_specks),)),
    )


def image_figure(image: Tiled, prior: str) -> Plan:
    mend = Stage("correct", hinted_parts, learning, (Marked, Silhouette, Appearance), _ROUNDS)
    if prior == "none":
        objects = Stage("find objects", _by_evidence, unsteered, (Contrast,))
        boxed = replace(FIND_SUBJECT, name="failing those, find a subject", rule=if_objects_miss)
        necks = Stage(
            "part at necks", without_neighbours, if_selecting, (Contrast,), continues=True
        )
        pixels = partial(on_pixels, image, partial(where_unchanged, image))
        return (
            Level("cells", on_cells, (objects, boxed, mend)),
            Level("blocks", as_posed, (necks,)),
            Level("pixels, by contrast", pixels, _BORDERS),
        )
    stages = FIND_SUBJECT, Stage("review it", reviewed, unless_drawn), mend
    pixels = partial(on_pixels, image, None)
    return Level("cells", on_cells, stages), Level("pixels", pixels, _BORDERS)


def image_groups(image: Tiled, coarse: Image, division: Division) -> Plan:
    if lesson_of(image.hints):
        return by_model(image, coarse)
    if model := object_model_of(image.hints):
        return by_object_model(image, coarse, model)
    colours = MarkedColours(image)
    stages = (
        Stage("merge regions", division.cut, unsteered),
        Stage("regroup", division.regroup),
        Stage(
            "correct",
            sharpened,
            learning,
            (Paths, partial(Colours, colours), Appearance),
            _ROUNDS,
        ),
        _NEAR_HINTS,
        Stage("rate the borders", with_margins),
    )
    pixels = partial(on_pixels, image, colours.where_mixed)
    return Level("cells", on_cells, stages), Level("pixels", pixels, _BORDERS)


def salient_figures() -> Plan:
    stages = (
        Stage("find figures", partial(_once, standing_out), unsteered),
        Stage("divide at necks", _regrown, correcting),
        _NEAR_HINTS,
    )
    return (Level("elements", on_nodes, stages),)


def signed_figure(start: Array | None) -> Plan:
    stages = (
        Stage("normalized cut", partial(_once, partial(cut_or_salient, start=start)), unsteered),
        Stage("correct", partial(_once, pinned), by_marks),
        _NEAR_HINTS,
    )
    return (Level("elements", on_nodes, stages),)


def node_groups(method: str, division: Division, is_chosen: bool) -> Plan:
    """If `ncut` `is_chosen` by name, its eigenproblem takes marks, must-links and preferences."""
    if method == "separation":
        cut, carry = Stage("cut and merge pieces", division.cut, unsteered), on_points
    elif method == "communities":
        cut = Stage("move and merge", division.cut, unsteered)
        carry = partial(without_strays, max(division.min_size, 2), division.k or 1)
    else:
        cut = Stage("normalized cuts", division.cut, as_posed if is_chosen else unsteered)
        carry = partial(without_strays, division.min_size, 1)
    stages = cut, Stage("regroup", division.regroup), _NEAR_HINTS
    return (Level("elements", carry, stages[:-1] if method == "ncut" and is_chosen else stages),)


def one_criterion(method: str, is_figure: bool, start: Array | None) -> Plan:
    """The papers' methods, each of which solves once on all the elements."""
    methods: dict[str, Callable[[Problem], Outcome]] = {
        "pinned": partial(hinted_figure if is_figure else pinned, start=start),
        "ncut": partial(two_way, start=start),
        "mrf": minimum_cut,
        "gibbs": anneal,
    }
    solve = methods.get(method, partial(rank_one, method=method))
    rule = as_posed if method in ("mrf", "gibbs") else hearing_links
    return (Level("elements", on_nodes, (Stage(method, partial(_once, solve), rule),)),)


def _once(method: Callable[[Problem], Outcome], problem: Problem, _: Outcome | None) -> Outcome:
    return method(problem)


def _regrown(problem: Problem, found: Outcome | None) -> Outcome:
    assert found is not None
    return regrown(problem, found)


def _box_by_box(problem: Problem, _: Outcome | None, solve: Solve) -> Outcome:
    return by_box(problem, lambda boxed: solve(boxed, None))


def _by_preference(problem: Problem, _: Outcome | None) -> Outcome:
    assert problem.preference is not None
    found = Outcome.of_scores(problem.preference)
    if problem.fence is None:
        return found
    return replace(found, labels=np.where(problem.fence, GROUND, found.labels))


def _by_evidence(problem: Problem, _: Outcome | None) -> Outcome:
    return Outcome.of_saliency(problem.leaning, 0.0)
