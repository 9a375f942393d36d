"""`figure` of a tiled image, in memory or on disk, up to the numbering."""

from popout.bias.object_model import object_model_of
from popout.errors import InputError
from popout.evidence.plain_ground import looks_like_objects
from popout.evidence.teaching.taught import lesson_of
from popout.levels.blocks import on_blocks
from popout.levels.thin_marks import without_thin_marks
from popout.levels.tiled import Tiled
from popout.problem import Outcome, Problem
from popout.rounding.figures import Choice
from popout.scenes.image import Image
from popout.verbs import plans
from popout.verbs.loop import described, run
from popout.verbs.report import Report

_LEAST_OBJECT = 3  # Pixels, beside far larger ones.


def solve_figure(
    image: Tiled, coarse: Image, prior: str, report: Report
) -> tuple[Problem, Outcome, Choice | None]:
    """Writes figure and ground to `image`. Returns the problem and the answer on its blocks."""
    if lesson_of(image.hints):
        report.plan = described(plan := plans.by_model(image, coarse))
        problem = on_blocks(image, coarse, "figure")
        return problem, run(plan, problem), Choice(_LEAST_OBJECT, drops_faint=True)
    if model := object_model_of(image.hints):
        if prior != "auto":
            raise InputError("an ObjectModel takes the place of the prior; leave one of them out")
        problem = on_blocks(image, coarse, "figure")
        report.plan = described(plan := plans.by_object_model(image, coarse, model))
        # The model knows which separate parts are one object.
        return problem, run(plan, problem), None
    if prior == "none" and coarse.has_features:
        raise InputError("prior='none' goes by colour alone; leave out the features")
    is_plain = coarse.remembered(looks_like_objects) if prior == "auto" else prior == "none"
    report.prior = "none" if is_plain else "centre"
    plan = plans.image_figure(image, report.prior)
    report.plan = described(plan)
    problem = on_blocks(image, coarse, "figure")
    found = run(plan, without_thin_marks(image, problem, is_plain))
    has_many = is_plain or len(problem.boxes) > 1
    largest_speck = _LEAST_OBJECT if has_many else float("inf")
    return problem, found, Choice(largest_speck, is_one_subject=not has_many, drops_faint=is_plain)


def check_prior(prior: str) -> None:
    if prior not in ("auto", "centre", "center", "none"):
        raise InputError(f"prior must be 'auto', 'centre' or 'none', not {prior!r}")
