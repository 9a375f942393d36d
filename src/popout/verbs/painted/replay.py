"""A painting's result, for the page, the command line and Python alike."""

from dataclasses import replace
from typing import Any

from popout.bias.bias import Bias
from popout.bias.marks import Marks
from popout.bias.object_model import ObjectModel
from popout.bias.row_keys import rows_of
from popout.bias.strokes import biases_of, layers_of
from popout.errors import InputError
from popout.files.hints.painting import VERBS, Painting
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs.model import Model
from popout.verbs.objects import objects
from popout.verbs.painted import names as painted_names
from popout.verbs.painted.groups import painted_groups
from popout.verbs.painted.merges import as_painted
from popout.verbs.painted.outlines import with_outlines
from popout.verbs.painted.picks import with_picks
from popout.verbs.painted.things import figure_of_things
from popout.verbs.results import Grouping


def replay(
    scene: Scene, painting: Painting, *biases: Bias, verb: str | None = None, **options: Any
) -> Grouping:
    """What `popout paint` shows: the painting's verb, with its strokes, settings and models, and
    the classes by name. Further biases and options go to the verb, and override the painting's.
    """
    painting.check(scene)
    if (verb := verb or painting.verb) not in VERBS:
        raise InputError(f"a painting is replayed by figure, objects or groups, not {verb!r}")
    given = next((bias for bias in biases if isinstance(bias, Model | ObjectModel)), None)
    own, notes = None if given else _model_of(painting, verb), list[str]()
    # A folder's model is offered to all its images, and one that it misfits still has its paint.
    if isinstance(own, Model) and isinstance(scene, Image) and not _suits(own, scene):
        own, notes = None, ["what was taught is for another kind of image, so it is not used"]
    model = next((each for each in (given, own) if isinstance(each, Model)), None)
    # `objects` goes by the pixels, and a model asks for the features that it needs.
    if painting.features != "colour" and verb != "objects" and isinstance(scene, Image):
        scene = scene if scene.has_features else scene.remembered(_with_dinov2)
    if verb == "figure":
        result = figure_of_things(scene, painting, biases, own, options)
        result = painted_names.of_figures(result, painting, model)
    elif verb == "objects":
        painted = [each for each in painting.shown if each.tool != "attend"]
        hints = (*biases, *biases_of(painting.as_sides(painted), scene, verb), *filter(None, [own]))
        result = replace(objects(scene, *hints, **options), _hints=hints)
        result = painted_names.of_objects(result, painting, model)
    else:
        result = with_picks(painting, lambda p: painted_groups(scene, p, biases, own, options))
        result = painted_names.of_groups(result, painting)
    found = zip(painting.shown, rows_of(painting.shown, scene), strict=True)
    if lost := sum(len(stroke.elements) - len(rows) for stroke, rows in found):
        notes += [f"{lost:,} painted rows are no longer in the file, so their hints were left out"]
    return replace(result, report=replace(result.report, notes=(*result.report.notes, *notes)))


def _model_of(painting: Painting, verb: str) -> Model | ObjectModel | None:
    """What was taught proposes a result, and the object model takes over once it is prompted."""
    is_prompted = painting.things if verb == "figure" else painting.shown and verb == "groups"
    if painting.object_model and is_prompted:
        return ObjectModel(painting.object_model)
    return Model.load(painting.folder / painting.model) if painting.model else None


def channels_of(image: Image) -> int | None:
    """How many, or None for RGB colour. One model serves only images that agree in this."""
    return None if image.is_colour else image.pixels.shape[-1]


def _suits(model: Model, image: Image) -> bool:
    lesson = model.lesson
    taught = None if lesson.is_colour else lesson.tones.shape[1]
    return taught == channels_of(image) and len(lesson.steps) <= len(image.shape)


def _with_dinov2(scene: Image) -> Image:
    return scene.with_features("dinov2")


def painted_marks(painting: Painting, scene: Scene) -> Marks | None:
    """What a painting teaches: its marks and its painted objects' outlines, by classes' ids."""
    painting.check(scene)
    marks = layers_of(as_painted(painting), scene)[0]
    if not marks.any():
        return None
    if painting.verb == "objects" and isinstance(scene, Image):
        # As found without an earlier model, which would teach its own faults again.
        plain = scene.with_features("colour") if scene.has_features else scene
        found = replay(plain, replace(painting, model=None)).labels
        marks = with_outlines(scene, marks, painting.grounds, found)
    return Marks(marks)
