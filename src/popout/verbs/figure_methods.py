"""The methods of `figure`, and which suits a scene and its biases."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from popout.bias.shape import Shape
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.methods.ncut import two_way
from popout.methods.outcome import Outcome
from popout.methods.pinned import pinned
from popout.problem import FIGURE, GROUND, Problem
from popout.recipes.coarse_to_fine import coarse_to_fine, on_blocks, on_pixels
from popout.recipes.factor_figure import factor_figure
from popout.recipes.objects import looks_like_objects, objects_anywhere
from popout.recipes.photo_figure import photo_figure
from popout.recipes.random_field import random_field
from popout.recipes.shape_search import shape_figure
from popout.recipes.standing_out import around_marks, is_one_sided, standing_out, with_both_sides
from popout.recipes.thin_figure import is_thin, label_thin
from popout.recipes.tiled import InMemory
from popout.scenes.edgels import Edgels
from popout.scenes.graph import Graph
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs.notes import has_structure, note_undirected
from popout.verbs.report import Report


@dataclass
class Request:
    scene: Scene
    problem: Problem
    shape: Shape | None
    start: Array | None
    report: Report

    def pins(self, side: int) -> bool:
        return self.problem.pins is not None and bool((self.problem.pins == side).any())


def choose_method(request: Request, method: str | None) -> str:
    scene, problem = request.scene, request.problem
    method = method or _default_method(request)
    if problem.has_model and method not in ("ncut", "shape"):
        raise InputError(f"a Constraint or Subspace needs method='ncut', not {method!r}")
    if (request.shape is not None) != (method == "shape"):
        raise InputError("a Shape and method='shape' need each other")
    if method in ("pinned", "mrf", "gibbs") and not problem.is_labelled:
        raise InputError(f"method={method!r} needs marks, a box or a preference")
    if method == "appearance" and not isinstance(scene, Image):
        raise InputError("method='appearance' is for images")
    if method == "saliency" and (isinstance(scene, Image) or _repels(scene)):
        raise InputError("method='saliency' is for points, edgels and graphs without repulsion")
    if method not in ("saliency", "factorization") or (
        method == "factorization" and request.pins(FIGURE)
    ):
        note_undirected(scene)
    return method


def _repels(scene: Scene) -> bool:
    return (
        scene.has_set_affinity
        and not isinstance(scene, Edgels)
        and scene.graph.repulsion is not None
    )


def _default_method(request: Request) -> str:
    scene, problem = request.scene, request.problem
    if request.shape is not None:
        return "shape"
    if problem.has_model:
        return "ncut"
    if _repels(scene):
        return "pinned" if problem.is_labelled else "ncut"
    if isinstance(scene, Edgels):
        return "saliency"
    if isinstance(scene, Image) and scene.has_set_affinity:
        if request.pins(FIGURE) or problem.preference is not None:
            return "pinned"
        return "factorization" if problem.attention is None else "ncut"
    if isinstance(scene, Image):
        return (
            "pinned"
            if problem.pins is None and problem.preference is not None and not scene.has_features
            else "appearance"
        )
    if problem.preference is not None or (
        request.pins(FIGURE) and (request.pins(GROUND) or isinstance(scene, Graph))
    ):
        return "pinned"
    return "saliency"


def choose_prior(request: Request, prior: str) -> str | None:
    if prior not in ("auto", "centre", "center", "none"):
        raise InputError(f"prior must be 'auto', 'centre' or 'none', not {prior!r}")
    scene, problem = request.scene, request.problem
    if request.report.method != "appearance" or request.pins(FIGURE):
        if prior != "auto":
            raise InputError("prior is for an image without figure marks, by the default method")
        return None
    assert isinstance(scene, Image)
    if prior != "auto":
        return "none" if prior == "none" else "centre"
    steered = problem.is_labelled or problem.attention is not None or scene.has_features
    return "none" if not steered and looks_like_objects(scene.coarse) else "centre"


def _sides(outcome: Outcome) -> Outcome:
    """Two classes as figure and ground."""
    margins = np.where(
        outcome.labels == FIGURE, np.maximum(outcome.confidence, 1e-9), -outcome.confidence
    )
    return replace(
        outcome, labels=(outcome.labels == FIGURE).astype(np.int8), saliency=margins, level=0.0
    )


def _unless_blank(method: Callable[[Request], Outcome]) -> Callable[[Request], Outcome]:
    def guarded(request: Request) -> Outcome:
        if has_structure(request.scene) or (
            request.pins(FIGURE) and isinstance(request.scene, Image)
        ):
            return method(request)
        return Outcome.of_saliency(np.zeros(request.problem.size), 0.0)

    return guarded


def _pinned(request: Request) -> Outcome:
    if is_one_sided(request.problem) and not _repels(request.scene):
        return around_marks(request.problem)
    return _sides(pinned(request.problem, request.start))


def _appearance(request: Request) -> Outcome:
    scene, problem = request.scene, request.problem
    assert isinstance(scene, Image)
    image = InMemory(scene, problem)
    if request.report.prior == "none":
        if scene.has_features:
            raise InputError("prior='none' goes by colour alone; leave out the features")
        objects_anywhere(image, scene.coarse)
        return _sides(image.outcome())
    coarse, reduced = scene.coarse, on_blocks(scene, problem)
    if (
        reduced.pins is not None
        and reduced.preference is None
        and is_thin(image, coarse, coarse.scatter(reduced.pins))
    ):
        label_thin(image, coarse)
        return _sides(image.outcome())
    return _sides(on_pixels(scene, problem, photo_figure(coarse, reduced)))


def _shape(request: Request) -> Outcome:
    assert isinstance(request.scene, Image) and request.shape is not None
    recipe = partial(shape_figure, shape=request.shape)
    return _sides(coarse_to_fine(request.scene, request.problem, recipe))


def _random_field(request: Request) -> Outcome:
    report = request.report
    outcome, request.problem, report.method = random_field(
        request.scene, with_both_sides(request.problem), report.method
    )
    return _sides(outcome)


def _factor(method: str, request: Request) -> Outcome:
    return factor_figure(request.problem, method)


METHODS: dict[str, Callable[[Request], Outcome]] = {
    "appearance": _unless_blank(_appearance),
    "saliency": _unless_blank(lambda request: standing_out(request.scene, request.problem)),
    "pinned": _pinned,
    "ncut": lambda request: two_way(request.problem, request.start),
    "shape": _unless_blank(_shape),
    "mrf": _random_field,
    "gibbs": _random_field,
    **{name: partial(_factor, name) for name in ("factorization", "foreground-cut", "l1")},
}
