"""The spectral coordinates themselves."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from popout.bias.bias import Bias, pose
from popout.engine.control import note
from popout.engine.eigen import TOLERANCE
from popout.engine.sparse import from_pairs
from popout.errors import InputError
from popout.methods.spectrum import spectrum
from popout.problem import BareNodes, Problem
from popout.scenes.checks import counting, positive, required
from popout.scenes.scene import Scene
from popout.verbs.choice import note_undirected
from popout.verbs.report import reporting
from popout.verbs.results import Embedding, Grouping, warm_start


def embed(
    scene: Scene,
    *biases: Bias,
    n: int = 6,
    tolerance: float = TOLERANCE,
    start: Grouping | Embedding | None = None,
    cancel: Any = None,
    progress: Callable[[str], object] | None = None,
    device: Any = None,
) -> Embedding:
    """The `n` lowest solutions of (D - W) y = mu D y under y'D1 = 0 and the biases.

    `tolerance`, down to 1e-10, bounds the values' estimated relative errors and the residuals.
    `start` is an earlier result, `cancel` an Event or a function, `progress` gets each step, and
    `device` may be "cuda".
    """
    count = counting(required(n, "n"), "n")
    if not 1e-10 <= positive(tolerance, "tolerance") <= 0.1:
        raise InputError(f"tolerance must lie between 1e-10 and 0.1, not {tolerance}")
    with reporting(scene, cancel, progress, device) as report:
        problem = _repelling(pose(scene, biases, "embed"))
        if count >= scene.size:
            raise InputError(
                f"n={count} is too many: {scene.size} elements have at most {scene.size - 1} "
                "vectors"
            )
        note_undirected(scene)
        report.method = "ncut"
        found = spectrum(problem, count, warm_start(start, scene), tolerance)
        if len(found.values) < count:
            raise InputError(
                f"n={count} is too many: the biases leave only {len(found.values)} vectors"
            )
        vectors = found.vectors
        if problem.is_labelled:
            note(
                "the vectors are D-orthonormal together with their dummy nodes, which are left out"
            )
            vectors = vectors[: scene.size]
    return Embedding(
        found.values,
        scene.scatter(vectors).reshape(-1, count),
        found.residuals,
        scene,
        report,
        found.vectors,
    )


def _repelling(problem: Problem) -> Problem:
    """Cannot-links as repulsion, each as strong as a typical node's edges together."""
    if not len(problem.apart):
        return problem
    graph = problem.graph
    pairs = np.unique(np.sort(problem.apart), axis=0)
    added = from_pairs(graph.size, pairs[:, 0], pairs[:, 1], graph.degrees.mean())
    return replace(problem, nodes=BareNodes(graph.with_repulsion(added)), attention=None)
