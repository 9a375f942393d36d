"""Dividing a scene into groups."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from popout.bias.bias import Bias, pose
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.methods.hard_hints import enforce
from popout.methods.mrf import energy
from popout.methods.ncut import FlatCuts
from popout.methods.outcome import Outcome
from popout.methods.pinned import pinned
from popout.methods.regroup import grow_small_groups
from popout.problem import Problem
from popout.recipes.coarse_to_fine import coarse_to_fine, on_blocks, on_pixels
from popout.recipes.dividing import (
    Cutter,
    Division,
    GraphCutter,
    OrderedCutter,
    PointCutter,
    without_strays,
)
from popout.recipes.marked import marked_groups
from popout.recipes.random_field import random_field
from popout.recipes.regions import RegionCutter
from popout.scenes.checks import counting, finite
from popout.scenes.image import Image
from popout.scenes.points import MANY_POINTS, Points
from popout.scenes.scene import Scene
from popout.verbs.notes import check_method, has_structure, note_undirected
from popout.verbs.report import Report, reporting
from popout.verbs.results import Embedding, Grouping, warm_start

_BY_CLASS = ("appearance", "pinned", "mrf", "gibbs")
_METHODS = ("hierarchy", "separation", "ncut", *_BY_CLASS)


def groups(
    scene: Scene,
    *biases: Bias,
    k: int | None = None,
    min_size: int = 1,
    method: str | None = None,
    start: Grouping | Embedding | None = None,
    cancel: Any = None,
    progress: Callable[[str], object] | None = None,
    device: Any = None,
) -> Grouping:
    """Exactly `k` non-empty groups of at least `min_size` elements; None chooses k, possibly 1.

    Marked groups keep their ids, and k then defaults to their number. The others take the lowest
    free ids, largest group first. `start` is an earlier result, `cancel` an Event or a function,
    `progress` gets each step, and `device` may be "cuda". docs/methods.md lists the methods.
    """
    check_method(method, _METHODS, "groups")
    k, min_size = counting(k, "k"), counting(min_size, "min_size") or 1
    with reporting(scene, cancel, progress, device) as report:
        problem = pose(scene, biases, "groups")
        k = k or len(problem.class_ids) or None
        _check_count(problem, k or 1, min_size)
        note_undirected(scene)
        structured = has_structure(scene)
        report.method = _choose_method(scene, problem, k, method, structured)
        warm = warm_start(start, scene)
        rounding = _Rounding(scene, problem, min_size, report)
        if k is not None and (
            report.method in _BY_CLASS
            or problem.preference is not None
            or (report.method == "ncut" and k == len(problem.class_ids))
        ):
            return rounding.finish(_by_class(scene, problem, k, report, warm), k)
        solved, part, least, kept = scene, problem, min_size, None
        if report.method == "hierarchy" and isinstance(scene, Image):
            solved, part = scene.coarse, on_blocks(scene, problem)
            least = -(-min_size // math.prod(scene.blocks.factors))
        elif min_size > 1 and report.method == "ncut":
            part, kept = without_strays(problem, min_size)
        cutter = _cutter(solved, part, report.method, warm)
        rounding = replace(
            rounding, cutter=cutter, division=Division(part, cutter, least), kept=kept
        )
        assert rounding.division is not None
        return rounding(
            k or (rounding.division.count() if structured or len(problem.apart) else 1), None
        )


def _check_count(problem: Problem, k: int, min_size: int) -> None:
    if k < len(problem.class_ids):
        raise InputError(f"k={k}, but the hints name {len(problem.class_ids)} groups")
    if k * min_size > problem.size:
        sized = f" of {min_size} or more" if min_size > 1 else ""
        raise InputError(f"{problem.size} elements cannot make {k} groups{sized}")
    if problem.has_ties and k > problem.owners.max() + 1:
        raise InputError(
            f"k={k}, but duplicates and must-links leave {problem.owners.max() + 1} distinct "
            "elements"
        )


def _choose_method(
    scene: Scene, problem: Problem, k: int | None, method: str | None, structured: bool
) -> str:
    classes = len(problem.class_ids)
    all_marked = problem.pins is not None and bool(
        np.bincount(problem.pins, minlength=classes + 1)[1:].all()
    )
    own_affinity = structured and not scene.has_set_affinity
    if method is None:
        if problem.has_model:
            return "ncut"
        if k == classes > 1:
            return (
                "appearance"
                if isinstance(scene, Image) and own_affinity and all_marked
                else "pinned"
            )
        if own_affinity and problem.preference is None:
            return "hierarchy" if isinstance(scene, Image) else "separation"
        return "ncut"
    if problem.has_model and method != "ncut":
        raise InputError(f"a Constraint or Subspace needs method='ncut', not {method!r}")
    if method in _BY_CLASS and not (
        classes > 1 and k == classes and (all_marked or method != "appearance")
    ):
        raise InputError(f"method={method!r} needs hints for each group, and two groups or more")
    if method in ("hierarchy", "separation") and problem.preference is not None:
        raise InputError(f"method={method!r} takes no preference; 'pinned' and 'ncut' do")
    if method in ("appearance", "hierarchy") and not isinstance(scene, Image):
        raise InputError(f"method={method!r} is for images")
    if method == "separation" and not (isinstance(scene, Points) and own_affinity):
        raise InputError("method='separation' is for distinct points with the default affinity")
    return method


def _by_class(
    scene: Scene, problem: Problem, k: int, report: Report, warm: Array | None
) -> Outcome:
    if report.method == "ncut":
        return FlatCuts(problem, warm).cut(k)
    if report.method == "pinned":
        return pinned(problem, warm)
    if report.method == "appearance":
        assert isinstance(scene, Image)
        return coarse_to_fine(scene, problem, marked_groups)
    outcome, posed, report.method = random_field(scene, problem, report.method)
    report.energy = energy(posed, enforce(problem, outcome, k, fill=True))
    return outcome


def _cutter(scene: Scene, problem: Problem, method: str, warm: Array | None) -> Cutter:
    none = problem.apart[:0]
    unhinted = replace(problem, pins=None, together=none, apart=none)
    if method == "hierarchy" and isinstance(scene, Image):
        return RegionCutter(scene, unhinted)
    if method == "separation" and isinstance(scene, Points):
        many = scene.size > MANY_POINTS
        return OrderedCutter(scene, unhinted) if many else PointCutter(scene, unhinted, warm)
    # Constraints rule out merging pieces, so there the must-links go into the eigenproblem.
    return GraphCutter(
        replace(unhinted, together=problem.together) if problem.has_model else unhinted, warm
    )


@dataclass(frozen=True)
class _Rounding:
    """From a method's outcome to labels that obey the hard hints, now or for another k."""

    scene: Scene
    problem: Problem
    min_size: int
    report: Report
    cutter: Cutter | None = None
    division: Division | None = None
    kept: Array | None = None  # The nodes that `division` divides, if not all.

    def __call__(self, k: int | None, level: float | None) -> Grouping:
        assert self.division is not None
        if level is not None:
            if not isinstance(self.cutter, RegionCutter):
                raise InputError("only the hierarchy of an image has levels; cut at k")
            k = max(self.cutter.count(float(finite(level, "level"))), len(self.problem.class_ids))
        count = counting(k, "k")
        _check_count(self.problem, count, self.min_size)
        outcome = self.division.cut(count)
        if self.kept is not None:
            labels, confidence = np.zeros(len(self.kept), int), np.zeros(len(self.kept))
            labels[self.kept], confidence[self.kept] = outcome.labels, outcome.confidence
            outcome = Outcome(labels, confidence)
        if isinstance(self.cutter, RegionCutter) and isinstance(self.scene, Image):
            outcome = replace(
                on_pixels(self.scene, self.problem, outcome, are_regions=True),
                level=self.cutter.level(count),
            )
        return self.finish(outcome, count)

    def finish(self, outcome: Outcome, k: int) -> Grouping:
        scene, problem = self.scene, self.problem
        labels = enforce(problem, outcome, k, fill=True)
        if self.min_size > 1:
            labels = grow_small_groups(problem, labels, self.min_size)
        confidence = outcome.confidence * (labels == outcome.labels) * (labels > 0)
        if problem.pins is not None:
            confidence[problem.pins > 0] = 1
        arrays = (
            scene.scatter(_ids(labels, k, problem.class_ids)[labels]),
            scene.scatter(confidence),
        )
        recut = None if self.division is None else self
        return Grouping(
            scene, *arrays, self.report, level=outcome.level, _recut=recut, _warm=outcome.warm
        )


def _ids(labels: Array, k: int, named: tuple[int, ...]) -> Array:
    """Each class's id: its own if it has one, else the lowest free, by size and then position."""
    ids = np.zeros(k + 1, np.int32 if max(named, default=0) < 2**31 else np.int64)
    ids[1 : len(named) + 1] = named
    firsts = np.full(k + 1, len(labels))
    firsts[labels[::-1]] = np.arange(len(labels))[::-1]
    others = np.arange(len(named) + 1, k + 1)
    ranked = others[np.lexsort((firsts[others], -np.bincount(labels, minlength=k + 1)[others]))]
    ids[ranked] = np.setdiff1d(np.arange(1, k + 1), named)[: len(ranked)]
    return ids
