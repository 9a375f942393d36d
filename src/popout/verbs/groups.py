"""Dividing a scene into groups."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from popout.bias.bias import Bias, pose_hints
from popout.bias.marks import class_names
from popout.bias.object_model import object_model_of
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.evidence.teaching.taught import lesson_of
from popout.levels.blocks import on_blocks
from popout.levels.tiled import InMemory
from popout.methods.groups.cutters import Cutter, GraphCutter
from popout.methods.groups.regions import RegionCutter
from popout.methods.mrf import energy
from popout.methods.networks.community_cutter import CommunityCutter
from popout.methods.points.point_cutter import PointCutter
from popout.problem import Outcome, Problem
from popout.rounding.groups import group_ids, grow_small_groups, sizes_and_firsts
from popout.rounding.hard_hints import enforce, with_room
from popout.scenes.checks import counting, finite, positive
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs import plans
from popout.verbs.choice import ON_CELLS, chosen_method, for_method, has_structure
from popout.verbs.division import Division
from popout.verbs.loop import Plan, described, run
from popout.verbs.report import Report, reporting
from popout.verbs.results import Embedding, Grouping, warm_start

_CUTTERS: dict[str, Callable[[Problem, Array | None], Cutter]] = {
    "separation": PointCutter,
    "communities": CommunityCutter,
    "ncut": GraphCutter,
}


def groups(
    scene: Scene,
    *biases: Bias,
    k: int | None = None,
    resolution: float = 1.0,
    min_size: int = 1,
    method: str | None = None,
    start: Grouping | Embedding | None = None,
    cancel: Any = None,
    progress: Callable[[str], object] | None = None,
    device: Any = None,
) -> Grouping:
    """Exactly `k` non-empty groups of at least `min_size` elements; None chooses k, possibly 1.
    Without `k`, a higher `resolution` gives more groups, about in proportion.

    Marked groups keep their ids, and if there are two or more, k defaults to their number. The
    others take the lowest free ids, largest group first. `start` is an earlier result, `cancel` an
    Event or a function, `progress` gets each step, and `device` may be "cuda". docs/methods.md
    lists the methods.
    """
    k, min_size = counting(k, "k"), counting(min_size, "min_size") or 1
    if (resolution := positive(resolution, "resolution") or 1.0) != 1 and k is not None:
        raise InputError("give either k or resolution")
    with reporting(scene, cancel, progress, device) as report:
        problem, warm = pose_hints(scene, biases, "groups"), warm_start(start, scene)
        k = group_count(problem, k, min_size) if resolution == 1 else None
        if k is None and (lesson_of(problem) or object_model_of(problem)):
            raise InputError("the model sets the groups; leave out resolution")
        report.method = chosen_method(scene, problem, "groups", method)
        problem, report.method = for_method(scene, problem, report.method, k)
        make = _CUTTERS.get(report.method, RegionCutter)
        division = Division(make, k, min_size, warm, has_structure(scene), resolution)
        is_chosen = method is not None or problem.is_constrained
        return _Grouper(scene, problem, division, is_chosen, class_names(biases), report).solve()


def group_count(problem: Problem, k: int | None, min_size: int) -> int | None:
    """`k`, or the number of classes if the hints name several."""
    named = len(problem.class_ids)
    k = k or (named if named > 1 else None)
    if k != named and lesson_of(problem):
        raise InputError(f"the model sets the groups, {named} of them; leave out k")
    if object_model_of(problem) and not 1 < named == k:
        raise InputError("an ObjectModel needs marks for each group, and two or more; leave out k")
    if k is not None and k < named:
        raise InputError(f"k={k}, but the hints name {named} groups")
    if k == 1 and len(problem.apart):
        raise InputError("contradictory hints: a cannot-link needs two groups, but k=1")
    if (k or 1) * min_size > problem.size:
        sized = f" of {min_size} or more" if min_size > 1 else ""
        raise InputError(f"{problem.size} elements cannot make {k or 1} groups{sized}")
    if k is not None and problem.has_ties and k > (distinct := problem.owners.max() + 1):
        raise InputError(f"k={k}, but duplicates and must-links leave {distinct} distinct elements")
    return k


@dataclass(frozen=True)
class _Grouper:
    """Runs the plan and rounds its answer, now or for another k."""

    scene: Scene
    problem: Problem
    division: Division
    is_chosen: bool  # Whether the method was asked for.
    names: dict[int, str]
    report: Report

    def __call__(self, k: int | None, level: float | None) -> Grouping:
        if level is not None:
            if not isinstance(cutter := self.division.cutter, RegionCutter):
                raise InputError("only the hierarchy of an image has levels; cut at k")
            k = max(cutter.count(float(finite(level, "level"))), len(self.problem.class_ids))
        k = group_count(self.problem, counting(k, "k"), self.division.min_size)
        return replace(self, division=replace(self.division, k=k)).solve()

    def solve(self) -> Grouping:
        scene, problem, method = self.scene, self.problem, self.report.method
        if method in ON_CELLS and isinstance(scene, Image):
            image = InMemory(scene, problem)
            plan = plans.image_groups(image, scene.coarse, self.division)
            found = self._run(plan, on_blocks(image, scene.coarse, "groups"))
            return self._finish(replace(image.outcome(), level=found.level))
        if method in _CUTTERS:
            found = self._run(plans.node_groups(method, self.division, self.is_chosen), problem)
        else:
            found = self._run(plans.one_criterion(method, False, self.division.start), problem)
        return self._finish(found)

    def _run(self, plan: Plan, problem: Problem) -> Outcome:
        self.report.plan = described(plan)
        return run(plan, problem)

    def _finish(self, outcome: Outcome) -> Grouping:
        scene, problem, division = self.scene, self.problem, self.division
        if division.k is None:
            outcome = with_room(problem, outcome)
        k = division.k or max(int(outcome.labels.max()), len(problem.class_ids), 1)
        # Unless k was asked for, a group that the links empty is gone.
        labels = enforce(problem, outcome, k, fill=bool(division.k) and not lesson_of(problem))
        if division.min_size > 1:
            labels = grow_small_groups(problem, labels, division.min_size)
        if self.report.method in ("mrf", "gibbs"):
            self.report.energy = energy(problem, labels)
        confidence = outcome.confidence * (labels == outcome.labels) * (labels > 0)
        if problem.pins is not None:
            confidence[problem.pins > 0] = 1
        sizes, firsts = sizes_and_firsts(labels, k)
        ids = group_ids(sizes, firsts, problem.class_ids)[labels]
        self.report.counts = division.other_counts(int((sizes[1:] > 0).sum())) or self.report.counts
        recut = None if division.cutter is None else self
        arrays = scene.scatter(ids), scene.scatter(confidence)
        return Grouping(
            scene,
            *arrays,
            self.report,
            level=outcome.level,
            class_names=self.names,
            _recut=recut,
            _warm=outcome.warm,
        )
