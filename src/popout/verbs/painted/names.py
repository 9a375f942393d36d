"""A result's ids, named by a painting's classes."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from popout.bias.bias import Bias
from popout.bias.strokes import layers_of
from popout.files.hints.painting import FIRST_CLASSES, Class, Painting
from popout.scenes.image import Image
from popout.verbs.groups import groups
from popout.verbs.model import Model
from popout.verbs.results import Grouping


def is_own_name(name: str) -> bool:
    """Whether a person chose it."""
    return not (name in FIRST_CLASSES or re.fullmatch(r"group \d+", name))


def marked_in(hints: Iterable[Bias]) -> set[int]:
    return {id for hint in hints for id in hint.marked_ids()}


def of_figures(result: Grouping, painting: Painting, model: Model | None) -> Grouping:
    """A thing has its own class, and a figure that was only guessed has the likeliest."""
    things, kinds = painting.things, _taught_kinds(painting, model)
    ids = range(1, max(int(result.labels.max()), 1) + 1)
    if len(things) > 1:
        labels = dict(enumerate((thing.label for thing in things), 1))
    elif things or len(kinds) < 2:
        labels = dict.fromkeys(ids, next(iter(things)).label if things else kinds[0])
    else:
        assert model is not None
        taught = groups(result.scene, model).labels
        labels = {
            id: max(kinds, key=np.bincount(taught[result.labels == id], None, 256).__getitem__)
            for id in ids
        }
    return _named(result, labels, painting, model)


def of_objects(result: Grouping, painting: Painting, model: Model | None) -> Grouping:
    """An object has the class of its mark, or else the model's, or else the first one marked."""
    marks = layers_of(painting.shown, result.scene)[0]
    is_told = (marks > 0) & ~np.isin(marks, list(painting.grounds)) & (result.labels > 0)
    told = dict(zip(result.labels[is_told].tolist(), marks[is_told].tolist(), strict=True))
    usual = min(told.values()) if told and not model else _taught_kinds(painting, model)[0]
    taught = {name or f"class {id}": id for id, name in model.classes.items()} if model else {}
    labels = dict.fromkeys(range(1, max(int(result.labels.max()), 1) + 1), usual)
    labels |= {id: taught[name] for id, name in result.class_names.items()} | told
    return _named(result, labels, painting, model)


def of_groups(result: Grouping, painting: Painting) -> Grouping:
    marked = marked_in(result._hints)
    model = next((hint for hint in result._hints if isinstance(hint, Model)), None)
    names = {id: _name(painting, id, model) for id in marked if model or id in painting.names}
    # A table's labels stay numbers until a class has a name of its own.
    if isinstance(result.scene, Image) or any(map(is_own_name, names.values())):
        result = replace(result, class_names=result.class_names | names)
    return result


def _taught_kinds(painting: Painting, model: Model | None) -> list[int]:
    """The classes that a guess may have."""
    if model is not None:
        return [id for id in model.classes if id not in model.lesson.grounds()]
    return [painting.first_kind]


def _name(painting: Painting, label: int, model: Model | None) -> str:
    """A model that the painting did not teach has its own names."""
    if model is not None and painting.model is None and label in model.classes:
        return model.classes[label] or painting.names.get(label, f"class {label}")
    return painting.palette.get(label, Class(f"class {label}")).name


def _named(
    result: Grouping, labels: dict[int, int], painting: Painting, model: Model | None
) -> Grouping:
    """`labels` are the ids' classes."""
    # A model goes on proposing a class that was removed after it was taught.
    if painting.model and (gone := [id for id, own in labels.items() if own in painting.removed]):
        kept = np.where(np.isin(result.labels, gone), 0, result.labels)
        result = replace(result, labels=kept, _recut=None)
        labels = {id: label for id, label in labels.items() if id not in gone}
    names = {id: _name(painting, label, model) for id, label in labels.items()}
    # "figure" goes without saying only where it is the one class of the whole folder.
    kinds = [painting.names[id] for id in painting.kinds]
    is_plain = set(names.values()) == {FIRST_CLASSES[0]} and not any(map(is_own_name, kinds))
    return replace(result, class_names={} if is_plain else names)
