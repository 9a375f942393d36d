"""From the command line's options to a scene and its biases."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import ImageColor

import popout as po
from popout.bias.attention import Spot
from popout.bias.bias import Bias
from popout.bias.marks import Marks, is_ground
from popout.cli.options import Options
from popout.errors import InputError
from popout.files.datasets.formats import COCO
from popout.files.hints.annotated import AnnotatedMarks, boxes_or_ground, read_boxes
from popout.files.hints.pairs import read_pairs
from popout.files.hints.silhouettes import picture_files, read_silhouette
from popout.files.hints.values import read_background, read_preference
from popout.files.read import read_array
from popout.files.reading import reading
from popout.files.suffixes import ARRAYS, TABLES, suffix_of
from popout.scenes.scene import Scene


def is_annotations(given: str | Path | None) -> bool:
    """Whether an option names a COCO or labelme file."""
    return given is not None and suffix_of(Path(given)) == COCO


def files_named(options: Options) -> list[Path]:
    """Every file that the options read, so that none is overwritten."""
    given = [
        options.marks,
        options.prefer,
        options.background,
        options.features,
        options.mask,
        options.shape,
        options.model,
        *(box for box in options.box or [] if suffix_of(Path(box)) in (COCO, *TABLES)),
    ]
    named = [
        Path(each)
        for each in (*given, *(options.must_link or []), *(options.cannot_link or []))
        if each
    ]
    return named + (
        picture_files(options.shape) if options.shape and options.shape.is_dir() else []
    )


def layout_of(options: Options) -> dict[str, Any]:
    """What was said of an image's axes and channels."""
    layout: dict[str, Any] = {} if options.rgb is None else {"rgb": options.rgb}
    if options.spacing is not None:
        layout["spacing"] = _numbers(options.spacing, None, "--spacing", "Y,X or Z,Y,X")
    if (axis := options.channel_axis) is not None:
        if not re.fullmatch(r"none|-?\d+", axis, re.I):
            raise InputError(f"--channel-axis takes an axis or none, not {axis!r}")
        layout["channel_axis"] = None if axis.isalpha() else int(axis)
    return layout


def read_scene(path: Path, options: Options) -> Scene:
    extras: dict[str, Any] = layout_of(options) | ({"repulsion": True} if options.repulsion else {})
    for name in ("metric", "standardise"):
        if (value := getattr(options, name)) is not None:
            extras[name] = value
    for setting in options.scale or []:
        name, _, value = setting.partition("=")
        number = _numbers(value, 1, "--scale", f"{name}=VALUE")[0]
        extras[name.replace("-", "_")] = int(number) if number.is_integer() else number
    if options.features is not None:
        extras["features"] = (
            _array(Path(options.features))
            if suffix_of(Path(options.features)) in ARRAYS
            else options.features
        )
    if options.mask is not None:
        extras["mask"] = options.mask
    table: dict[str, Any] = {
        "columns": options.columns,
        "decimal": options.decimal,
        "header": options.header,
        "directed": options.directed or None,
    }
    return po.read(
        path, options.kind, page=options.page, mask_nan=options.mask_nan, **table, **extras
    )


def read_biases(
    scene: Scene, options: Options, verb: str, say: Callable[[str], None]
) -> list[Bias]:
    biases: list[Bias] = [] if options.model is None else [po.Model.load(options.model)]
    if options.object_model is not None:
        biases.append(po.ObjectModel(options.object_model))
    if options.marks is not None:
        marks = po.read_marks(options.marks, scene, verb, options.figure_colour, options.decimal)
        say(f"{options.marks}: {marks.description}")
        biases.append(_numbered_as(biases[0], marks) if biases and marks.names else marks)
    elif options.figure_colour is not None:
        raise InputError(
            "--figure-colour goes with --marks; --prefer takes the figure's own colour"
        )
    for box in options.box or []:
        if is_annotations(box):
            is_alone = verb == "figure" and options.box == [box] and options.marks is None
            biases += (boxes_or_ground if is_alone else read_boxes)(Path(box), scene)
        else:
            biases.append(po.Box(*_numbers(box, 4, "--box", "X0,Y0,X1,Y1")))
    for link, given in ((po.MustLink, options.must_link), (po.CannotLink, options.cannot_link)):
        biases += [link(read_pairs(each, scene, options.decimal)) for each in given or []]
    if options.prefer is not None:
        if not (is_colour(options.prefer) or Path(options.prefer).exists()):
            raise InputError(f"--prefer {options.prefer}: no such file, and no such colour")
        biases.append(
            po.ColourModel(options.prefer)
            if is_colour(options.prefer)
            else po.Preference(read_preference(Path(options.prefer), scene, options.decimal))
        )
    if options.background is not None:
        axis = layout_of(options).get("channel_axis", "auto")
        frame = read_background(options.background, scene, axis, options.mask_nan)
        biases.append(po.Background(frame))
    if options.shape is not None:
        files = picture_files(options.shape) if options.shape.is_dir() else [options.shape]
        biases.append(po.Shape(list(map(read_silhouette, files))))
    return biases + [
        Spot(*_numbers(spot, 3, "--attend", "X,Y,RADIUS")) for spot in options.attend or []
    ]


def _numbered_as(model: Any, marks: Marks) -> Marks:
    """Named marks with the model's ids: one picture's file may lack some of its classes."""
    ids = {name: id for id, name in model.classes.items()}
    if isinstance(marks, AnnotatedMarks) and marks.rest:
        ids["ground"] = next((id for name, id in ids.items() if is_ground(name)), 0)
    for name in (name for name in marks.names.values() if name not in ids):
        raise InputError(f"the marks have the class {name!r}, which {model} lacks")
    labels: Any = sum(ids[name] * (marks.labels == id) for id, name in marks.names.items())
    if isinstance(marks, AnnotatedMarks):
        # The model's classes, and not this file's, are those of all the pictures.
        classes = {name: id for id, name in model.classes.items() if name and not is_ground(name)}
        return AnnotatedMarks(labels, classes, marks.notes)
    return Marks(labels)


def is_colour(text: str) -> bool:
    return text.lower() in ImageColor.colormap or text.startswith("#")


def _array(path: Path) -> Any:
    with reading(path):
        return read_array(path)


def _numbers(text: str, count: int | None, option: str, form: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if not numbers or len(numbers) != (count or len(numbers)):
        raise InputError(f"{option} takes {form}, not {text!r}")
    return numbers
