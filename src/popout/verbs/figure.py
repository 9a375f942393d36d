"""What stands out from the ground."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from popout.bias.bias import Bias, pose
from popout.bias.box import Box
from popout.bias.marks import Marks
from popout.bias.shape import Shape
from popout.engine.arrays import Array
from popout.engine.sparse import from_entries
from popout.errors import InputError
from popout.methods.hard_hints import enforce
from popout.methods.mrf import energy
from popout.methods.outcome import Outcome
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes.checks import counting, finite
from popout.scenes.scene import Scene
from popout.verbs.figure_methods import METHODS, Request, choose_method, choose_prior
from popout.verbs.notes import check_method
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
    """Find the figure. With marks or a box the labels are 0 and 1; without, each separate figure
    has its own id, most salient first.

    `prior`, for an image without marks, is "centre" (a photographer's subject), "none" (objects
    anywhere, such as nuclei) or "auto". `start` is an earlier result, `cancel` an Event or a
    function, `progress` gets each step, and `device` may be "cuda".
    docs/methods.md lists the methods.
    """
    check_method(method, tuple(METHODS), "figure")
    with reporting(scene, cancel, progress, device) as report:
        problem = pose(scene, biases, "figure")
        shapes = [bias for bias in biases if isinstance(bias, Shape)]
        if len(shapes) > 1:
            raise InputError("give one Shape, made of all the silhouettes")
        request = Request(
            scene, problem, shapes[0] if shapes else None, warm_start(start, scene), report
        )
        report.method = choose_method(request, method)
        report.prior = choose_prior(request, prior)
        outcome = METHODS[report.method](request)
        rounding = _Rounding(
            scene, problem, outcome, report, any(isinstance(bias, Marks | Box) for bias in biases)
        )
        result = rounding.finish(outcome)
        if report.method in ("mrf", "gibbs"):
            report.energy = energy(
                request.problem, np.where(scene.gather(result.labels, "labels"), FIGURE, GROUND)
            )
    return result


@dataclass(frozen=True)
class _Rounding:
    """From a method's outcome to labels that obey the hard hints, now or at another level."""

    scene: Scene
    problem: Problem
    solved: Outcome
    report: Report
    is_binary: bool

    def __call__(self, k: int | None, level: float | None) -> Grouping:
        if level is not None:
            assert self.solved.saliency is not None
            return self.finish(
                Outcome.of_saliency(self.solved.saliency, float(finite(level, "level")))
            )
        if self.is_binary:
            raise InputError("with marks or a box there is one figure; cut it at a level")
        outcome = self._numbered(self.solved)
        return self.finish(
            replace(outcome, labels=np.where(outcome.labels <= counting(k, "k"), outcome.labels, 0))
        )

    def _numbered(self, outcome: Outcome) -> Outcome:
        if outcome.strengths is not None or outcome.saliency is None:
            return outcome
        chosen = outcome.labels > 0
        parts = self.scene.parts(chosen)
        margins = outcome.saliency - (outcome.level or 0)
        numbered = Outcome.of_figures(margins, parts, np.bincount(parts[chosen], margins[chosen]))
        return replace(outcome, labels=numbered.labels, strengths=numbered.strengths)

    def finish(self, outcome: Outcome) -> Grouping:
        scene, problem = self.scene, self.problem
        if self.is_binary:
            sides = replace(
                outcome,
                labels=np.where(outcome.labels > 0, np.int8(FIGURE), np.int8(GROUND)),
                scores=None,
            )
            labels, strengths = (enforce(problem, sides, 2) == FIGURE).astype(np.int32), None
        else:
            outcome = self._numbered(outcome)
            labels, strengths = _linked_figures(problem, outcome)
        confidence = outcome.confidence * ((labels > 0) == (outcome.labels > 0))
        if problem.pins is not None:
            confidence[problem.pins > 0] = 1
        assert outcome.saliency is not None
        saliency = scene.scatter(outcome.saliency)
        arrays = scene.scatter(labels), scene.scatter(confidence)
        return Grouping(
            scene, *arrays, self.report, saliency, outcome.level, strengths, self, self.solved.warm
        )


def _linked_figures(problem: Problem, outcome: Outcome) -> tuple[Array, Array | None]:
    """Labels and strengths in which must-linked figures are one, and cannot-links hold."""
    assert outcome.strengths is not None
    labels = outcome.labels.astype(np.int32)
    strengths = outcome.strengths[: labels.max()]
    if not problem.has_links:
        return labels, strengths
    on = np.flatnonzero(labels)
    speakers = np.zeros(problem.size, np.int32)
    speakers[problem.owners[on]] = labels[on]
    joins = from_entries(len(strengths) + 1, labels[on], speakers[problem.owners[on]], 1.0)
    hosts = connected_components(joins, directed=False)[1]
    labels = hosts[labels]
    # The ground is the class after the figures; spare classes let any cannot-links be met.
    ground = len(strengths) + 1
    classes = ground + np.bincount(problem.owners[problem.apart].ravel(), minlength=1).max()
    obeyed = enforce(
        problem, replace(outcome, labels=np.where(labels, labels, ground), scores=None), classes
    )
    merged = np.bincount(hosts[1:], strengths, classes + 1)
    numbered = Outcome.of_figures(
        outcome.confidence, np.where(obeyed == ground, -1, obeyed), merged
    )
    return numbered.labels, numbered.strengths
