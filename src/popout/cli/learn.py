"""Teaching a model from the inputs that have marks or painted hints."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

import popout as po
from popout.bias.marks import Marks
from popout.cli.inputs import files_named, is_annotations, read_scene
from popout.cli.listing import expanded, input_files, is_folder
from popout.cli.matching import Matcher
from popout.cli.meanings import names_for
from popout.cli.options import Options
from popout.cli.progress import showing_progress
from popout.errors import InputError
from popout.files.hints.annotated import AnnotatedMarks
from popout.files.hints.painting import Painting
from popout.files.hints.painting_file import hints_file
from popout.files.outputs import check_outputs
from popout.files.reading import reading
from popout.scenes.scene import Scene
from popout.verbs.painted.replay import painted_marks


def teach(given: list[Path], output: Path, names: str | None, options: Options) -> None:
    with showing_progress(options.quiet) as say:
        sources = input_files([path for each in given for path in expanded(each)], say)
        if len(sources) > 1 and any(
            each and not is_folder(each)
            for each in (None if is_annotations(options.marks) else options.marks, options.hints)
        ):
            raise InputError(
                "with several inputs, --marks and --hints name folders, or a COCO file"
            )
        lessons = _lessons(sources, options)
        read = [f for source, own in lessons for f in (source, *files_named(own), own.hints) if f]
        check_outputs([output], [*sources, *read])
        painted: dict[str, int] = {}
        pairs = [_marked(source, own, painted, say) for source, own in lessons]
        if not (pairs := [pair for pair in pairs if len(pair) > 1]):
            raise InputError("no input has marks: paint some with popout paint, or give --marks")
        ids = sorted({id for _, *marks in pairs for each in marks for id in each.marked_ids()})
        named = {id: name for name, id in painted.items() if id in ids}
        if names is not None:
            named = names_for(ids, names)
        model = po.learn(pairs, names=named)
        model.save(output)
        classes = ", ".join(f"{id} {name}".strip() for id, name in model.classes.items())
        say(f"{output}: the classes {classes}, from {len(pairs)} of {len(sources)} inputs")
        try:
            model.lesson.grounds()
        except InputError as error:
            say(f"note: for objects and figure, {error}")


def _lessons(sources: list[Path], options: Options) -> list[tuple[Path, Options]]:
    """The inputs that have marks, each with its own. Painted hints lie beside them by default."""
    matcher, lessons = Matcher(options, optional=("marks",)), []
    for source in sources:
        hints = hints_file(source, options.hints)
        is_named = options.hints == hints or (
            hints.exists() and (options.hints or not options.marks)
        )
        own = replace(matcher.options_for(source), hints=hints if is_named else None)
        if own.marks or own.hints or not source.exists():  # Reading will report a missing file.
            lessons.append((source, own))
    return lessons


def _marked(
    source: Path, options: Options, painted: dict[str, int], say: Callable[[str], None]
) -> tuple[Scene, *tuple[Marks, ...]]:
    """`painted` gathers the id of each painted class's name, which files may number differently."""
    painting = None if options.hints is None else Painting.load(options.hints)
    if painting and options.features is None and painting.features != "colour":
        options = replace(options, features=painting.features)
    scene, marks = read_scene(source, options), []
    if options.marks is not None:
        verb = "figure" if options.figure_colour else "groups"
        marks.append(po.read_marks(options.marks, scene, verb, options.figure_colour))
        say(f"{options.marks}: {marks[0].description}")
        if isinstance(marks[0], AnnotatedMarks) and (boxed := ", ".join(marks[0].boxed)):
            say(f"note: boxes do not teach, so those of {boxed} are left out")
    if painting is not None:
        ids = [0]
        for place, name in enumerate(painting.classes, 1):
            free = place if place not in painted.values() else max(painted.values()) + 1
            ids.append(painted.setdefault(name, free))
        if any(each.tool not in ("mark", "erase") for each in painting.shown):
            say(f"{options.hints}: only marks teach, so its other strokes are left out")
        with reading(hints_file(source, options.hints)):
            if drawn := painted_marks(painting, scene):
                marks.append(Marks(np.take(ids, drawn.labels)))
    return scene, *marks
