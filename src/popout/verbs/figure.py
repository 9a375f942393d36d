"""What stands out from the ground."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from popout.bias.bias import Bias, pose_hints
from popout.bias.box import Box
from popout.bias.marks import Marks
from popout.engine.arrays import Array
from popout.engine.control import note
from popout.errors import InputError
from popout.levels.blocks import nodes_of
from popout.levels.tiled import InMemory
from popout.methods.mrf import energy
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.rounding.figures import Choice, box_ids, figure_parts, obeyed, part_ids, part_sums
from popout.scenes.checks import counting, finite
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs import plans
from popout.verbs.choice import ON_CELLS, chosen_method, for_method, has_structure
from popout.verbs.image_figure import check_prior, solve_figure
from popout.verbs.loop import described, run
from popout.verbs.report import Report, reporting
from popout.verbs.results import Embedding, Grouping, warm_start


def figure(
    scene: Scene,
    *biases: Bias,
    method: str | None = None,
    prior: str = "auto",
    start: Grouping | Embedding | None = None,
    cancel: Any = None,
    progress: Callable[[str], object] | None = None,
    device: Any = None,
) -> Grouping:
    """Find the figure. With marks or a box the labels are 0 and 1, and several boxes give one
    figure each. Otherwise each separate figure has its own id, most salient first.

    `prior`, for an image, is "centre" (a photographer's subject), "none" (objects anywhere, such as
    nuclei) or "auto". `start` is an earlier result, `cancel` an Event or a function, `progress`
    gets each step, and `device` may be "cuda". docs/methods.md lists the methods.
    """
    check_prior(prior)
    with reporting(scene, cancel, progress, device) as report:
        problem, warm = pose_hints(scene, biases, "figure"), warm_start(start, scene)
        report.method = chosen_method(scene, problem, "figure", method)
        is_binary = any(isinstance(bias, Marks | Box) for bias in biases)
        if report.method in ON_CELLS and isinstance(scene, Image):
            image = InMemory(scene, problem)
            soft, found, choice = solve_figure(image, scene.coarse, prior, report)
            outcome = replace(image.outcome(), claims=found.claims)
            result = _Rounding(scene, problem, soft, outcome, report, is_binary).finish(choice)
            if has_structure(scene) and not result.labels.any():
                note("nothing stands out")
            return replace(result, _hints=biases)
        if prior != "auto":
            raise InputError("prior is for an image, by the default method")
        problem, report.method = for_method(scene, problem, report.method)
        outcome = _on_elements(scene, problem, method, warm, report)
        is_salient = report.method == "saliency" or outcome.figures is not None
        among = Choice() if is_salient else None
        result = _Rounding(scene, problem, problem, outcome, report, is_binary).finish(among)
        if report.method in ("mrf", "gibbs"):
            report.energy = energy(
                problem, np.where(scene.gather(result.labels, "labels"), FIGURE, GROUND)
            )
    return replace(result, _hints=biases)


def _on_elements(
    scene: Scene, problem: Problem, asked: str | None, start: Array | None, report: Report
) -> Outcome:
    if report.method == "saliency":
        plan = plans.salient_figures()
    elif asked is None and not problem.is_constrained:
        plan = plans.signed_figure(start)
    else:
        plan = plans.one_criterion(report.method, True, start)
    report.plan = described(plan)
    if report.method == "saliency" and not has_structure(scene):
        return Outcome.of_saliency(np.zeros(problem.size), 0.0)
    return run(plan, problem)


@dataclass(frozen=True)
class _Rounding:
    """From figure and ground to ids that obey the hard hints, now or at another level."""

    scene: Scene
    problem: Problem
    soft: Problem  # The one that was solved, which for a large image is on its blocks.
    outcome: Outcome
    report: Report
    is_binary: bool
    choice: Choice | None = None

    def __call__(self, k: int | None, level: float | None) -> Grouping:
        if level is not None:
            assert self.outcome.saliency is not None
            cut = Outcome.of_saliency(self.outcome.saliency, float(finite(level, "level")))
            outcome = replace(cut, claims=self.outcome.claims)
            return replace(replace(self, outcome=outcome).finish(None), _recut=self)
        if self.is_binary:
            raise InputError("with marks or a box there is one figure; cut it at a level")
        return replace(self.finish(self.choice, counting(k, "k")), _recut=self)

    def finish(self, choice: Choice | None, most: int | None = None) -> Grouping:
        scene, problem, outcome = self.scene, self.problem, self.outcome
        was_figure = outcome.labels == FIGURE
        saliency, level = outcome.saliency, outcome.level or 0.0
        if saliency is None:
            saliency = np.where(
                was_figure, np.maximum(outcome.confidence, 1e-9), -outcome.confidence
            )
        ids, strengths = self._ids(was_figure, saliency, level, choice)
        if most is not None:
            ids, strengths = ids * (ids <= most), strengths[:most]
        ids = obeyed(problem, ids, outcome.confidence, not self.is_binary, int(ids.max()))
        turned, confidence = np.flatnonzero((ids > 0) != was_figure), outcome.confidence.copy()
        if most is None and len(turned):
            saliency = saliency.copy()
            saliency[turned] = level + np.where(ids[turned], 1, -1) * (
                np.abs(saliency[turned] - level) + 1e-9
            )
        confidence[turned] = 0
        if problem.pins is not None:
            confidence[problem.pins > 0] = 1
        return Grouping(
            scene,
            scene.scatter(ids),
            scene.scatter(confidence),
            self.report,
            scene.scatter(saliency),
            level,
            None if self.is_binary else np.pad(strengths, (0, max(ids.max() - len(strengths), 0))),
            replace(self, choice=choice, outcome=replace(outcome, saliency=saliency, level=level)),
            outcome.warm,
        )

    def _ids(
        self, chosen: Array, saliency: Array, level: float, choice: Choice | None
    ) -> tuple[Array, Array]:
        problem, outcome, pins = self.problem, self.outcome, self.problem.pins
        if pins is not None:
            chosen = (chosen | (pins == FIGURE)) & (pins != GROUND)
        parts, nodes = figure_parts(self.scene, outcome, chosen), np.flatnonzero(chosen)
        own, soft = parts[nodes], self.soft
        sums = part_sums(
            own,
            own.max(initial=-1) + 1,
            np.abs(saliency[nodes] - level),
            None if pins is None else pins[nodes],
            None if soft.preference is None else soft.leaning[self._solved_nodes(nodes)],
            None if soft.attention is None else soft.attention[self._solved_nodes(nodes)],
        )
        if outcome.strengths is not None:
            known = min(len(sums), len(outcome.strengths))
            sums[:known, 1] = outcome.strengths[:known]
        numbers, strengths = part_ids(sums, parts, problem, choice)
        ids = np.zeros(problem.size, np.int32)
        ids[nodes] = np.minimum(numbers, 1)[own] if self.is_binary else numbers[own]
        if outcome.claims is not None:
            x, y = (each[nodes] for each in self.scene.node_plane("a box"))
            ids[nodes] *= box_ids(problem.boxes, outcome.claims[self._solved_nodes(nodes)], x, y)
        return ids, strengths

    def _solved_nodes(self, nodes: Array) -> Array:
        scene, coarse = self.scene, self.soft.nodes
        if not (isinstance(scene, Image) and isinstance(coarse, Image)) or coarse is scene:
            return nodes
        pixels = nodes if scene.mask is None else np.flatnonzero(scene.mask)[nodes]
        return nodes_of(pixels, scene.blocks, coarse)
