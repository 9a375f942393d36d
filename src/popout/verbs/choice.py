"""Which method a scene gets, and the one check of what each method can use."""

from popout.bias.attention import Attention, Spot
from popout.bias.bias import Verb, with_models
from popout.bias.colour_model import ColourModel
from popout.bias.object_model import object_model_of
from popout.bias.shape import shape_of
from popout.engine.control import note
from popout.errors import InputError
from popout.evidence.object_model.segmented import UNTOLD
from popout.evidence.teaching.taught import lesson_of
from popout.methods.figures.around import with_both_sides
from popout.methods.mrf import is_cuttable
from popout.problem import FIGURE, Problem
from popout.scenes.edgels import Edgels
from popout.scenes.graph import Graph
from popout.scenes.image import Image
from popout.scenes.pixel_affinity import PixelScales
from popout.scenes.points import Points
from popout.scenes.scene import Scene

ON_CELLS = ("appearance", "shape", "hierarchy", "model", "object model")  # For images alone.
_BY_CLASS = ("pinned", "mrf", "gibbs")  # These need hints that name classes.
_RANK_ONE = ("factorization", "foreground-cut", "l1")
METHODS = {
    "figure": ("appearance", "saliency", "ncut", "shape", *_BY_CLASS, *_RANK_ONE),
    "groups": ("hierarchy", "separation", "communities", "ncut", "appearance", *_BY_CLASS),
}


def chosen_method(scene: Scene, problem: Problem, verb: str, method: str | None) -> str:
    """The default goes by the scene, except that only `ncut` can confine its solution."""
    if method is not None and method not in METHODS[verb]:
        raise InputError(f"{verb} has no method {method!r}; it has {', '.join(METHODS[verb])}")
    if object_model_of(problem):
        _check_object_model(scene, problem, method)
        return "object model"
    if lesson_of(problem) and (method is None or method in ON_CELLS) and not problem.is_constrained:
        if shape_of(problem):
            raise InputError("a Model takes no Shape")
        if isinstance(scene, Image):
            return "model"
    if method is None and problem.is_constrained:
        method = "ncut"
    elif method is None and isinstance(scene, Image):
        method = "appearance" if verb == "figure" else "hierarchy"
    elif method is None and verb == "figure":
        method = "ncut" if _repels(scene) else "saliency"
    elif method is None and _is_separable(scene):
        method = "separation"
    elif method is None:
        method = "communities" if isinstance(scene, Graph) else "ncut"
    if problem.is_constrained and (method != "ncut" or shape_of(problem)):
        raise InputError(
            f"a Constraint or Subspace needs method='ncut' and no Shape, not {method!r}"
        )
    if (method == "shape") != bool(shape_of(problem)) and method != "appearance":
        raise InputError(
            "a Shape needs an image's default method, and method='shape' needs a Shape"
        )
    if method in ON_CELLS and not isinstance(scene, Image):
        raise InputError(f"method={method!r} is for images")
    if method == "saliency" and (isinstance(scene, Image) or _repels(scene)):
        raise InputError("method='saliency' is for points, edgels and graphs without repulsion")
    if method == "separation" and not _is_separable(scene):
        raise InputError(
            "method='separation' is for distinct points without repulsion, and for full tables of "
            "their similarities"
        )
    return method


def _check_object_model(scene: Scene, problem: Problem, method: str | None) -> None:
    if not isinstance(scene, Image) or len(scene.shape) != 2:
        raise InputError("an ObjectModel needs a 2-D image")
    if method is not None:
        raise InputError(f"an ObjectModel has its own method; leave out method={method!r}")
    if problem.is_constrained or shape_of(problem):
        raise InputError("an ObjectModel takes no Shape, Constraint or Subspace")
    if not (problem.selects or problem.boxes or len(problem.models) > 1 or not problem.is_figure):
        raise InputError(UNTOLD)
    if any(isinstance(each, Attention | Spot) for each in problem.models):
        raise InputError("an ObjectModel takes no Attention; show the place by a box or a mark")
    if any(getattr(each, "learns", False) for each in problem.models):
        raise InputError("an ObjectModel takes no Model, and no ColourModel without colours")


def _repels(scene: Scene) -> bool:
    if isinstance(scene, Points):
        return scene.repulsion and scene.graph.repulsion is not None
    return not isinstance(scene, Edgels | Image) and scene.graph.repulsion is not None


def _is_separable(scene: Scene) -> bool:
    if isinstance(scene, Graph):
        return scene.points is not None
    return isinstance(scene, Points) and not scene.repulsion and not scene.is_featureless


def for_method(
    scene: Scene, problem: Problem, method: str, k: int | None = None
) -> tuple[Problem, str]:
    """The problem as `method` takes it, and the method that can solve that."""
    verb: Verb = "figure" if problem.is_figure else "groups"
    if method not in ON_CELLS:
        problem = with_models(problem, scene, verb)
    _check_hints(problem, method, k)
    if method not in ("saliency", "factorization") or problem.selects:
        note_undirected(scene)
    if method in ("mrf", "gibbs"):
        return _as_random_field(scene, problem, method)
    return problem, method


def _check_hints(problem: Problem, method: str, k: int | None) -> None:
    """Refuse the hints that `method` could not use, and a method that has too few."""
    if method in _BY_CLASS and problem.is_figure and not problem.is_labelled:
        raise InputError(f"method={method!r} needs marks, a box or a preference")
    by_class = not problem.is_figure and method in (*_BY_CLASS, "appearance")
    if by_class and not 1 < len(problem.class_ids) == k:
        raise InputError(f"method={method!r} needs hints for each group, and two groups or more")
    if method not in _RANK_ONE:
        return
    if problem.graph.repulsion is not None or problem.preference is not None:
        raise InputError(
            f"method={method!r} takes no repulsion and no preference; 'ncut' and 'pinned' do"
        )
    steered = (
        problem.pinned_to(FIGURE).any() or len(problem.apart) or problem.graph.directed is not None
    )
    if method != "factorization" and steered:
        raise InputError(
            f"method={method!r} takes no figure marks, no cannot-links and no directed graph; "
            "'factorization' does"
        )


def _as_random_field(scene: Scene, problem: Problem, method: str) -> tuple[Problem, str]:
    """The problem whose energy is lowered, and the method that can do it."""
    problem = with_both_sides(problem) if problem.is_figure else problem
    if isinstance(scene, Image) and problem.preference is None and scene.scales == PixelScales():
        # With marks alone, the cheapest cut runs tightly around one of them.
        note("a ColourModel of the marks was added as the preference")
        problem = ColourModel().apply(problem, scene, "groups")
    if method == "mrf" and not is_cuttable(problem):
        note(
            "repulsion, cannot-links or a third class rule out a minimum cut, so the Gibbs "
            "sampler was used"
        )
        return problem, "gibbs"
    return problem, method


def note_undirected(scene: Scene) -> None:
    if isinstance(scene, Graph) and scene.graph.directed is not None:
        note("the affinity is not symmetric, so it was averaged with its transpose")


def has_structure(scene: Scene) -> bool:
    if scene.size > 1 and not scene.is_featureless:
        return True
    note("there is no structure: nothing in the data tells any element from another")
    return False
