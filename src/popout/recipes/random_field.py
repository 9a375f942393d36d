"""Minimising the Markov random field's energy by the best means that it allows."""

from popout.bias.colour_model import ColourModel
from popout.engine.control import note
from popout.methods.gibbs import anneal
from popout.methods.mrf import is_cuttable, minimum_cut
from popout.methods.outcome import Outcome
from popout.problem import Problem
from popout.scenes.image import Image
from popout.scenes.scene import Scene


def random_field(scene: Scene, problem: Problem, method: str) -> tuple[Outcome, Problem, str]:
    """The outcome, the problem whose energy it lowers, and the method that was used."""
    if isinstance(scene, Image) and problem.preference is None and not scene.has_set_affinity:
        # With marks alone, the cheapest cut runs tightly around one of them.
        note("a ColourModel of the marks was added as the preference")
        problem = ColourModel().apply(problem, scene, "groups")
    if method == "mrf" and is_cuttable(problem):
        return minimum_cut(problem), problem, "mrf"
    if method == "mrf":
        note(
            "repulsion, cannot-links or a third class rule out a minimum cut, so the Gibbs "
            "sampler was used"
        )
    return anneal(problem), problem, "gibbs"
