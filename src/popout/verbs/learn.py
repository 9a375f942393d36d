"""Teaching a model from marks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from popout.bias.bias import check_biases, pose_hints
from popout.bias.marks import Marks
from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.errors import InputError
from popout.evidence.teaching.exposure import exposed
from popout.evidence.teaching.lesson import Lesson, Reading, reading_of, tones_of
from popout.levels.tiled import InMemory
from popout.methods.classifier import Classifier
from popout.problem import Problem
from popout.rounding.moves import numbered
from popout.scenes.axes import principal_axes
from popout.scenes.features import unit_features
from popout.scenes.filters import kinds_of_responses
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.scenes.tiling import places_in, tiles
from popout.verbs.model import Model
from popout.verbs.report import reporting

_EXAMPLES = 12_000  # For each class; more add little.
_NETWORK_AXES = 24
_NETWORK_WIDTH = 4.0  # Its features count as filters this many times as wide as the finest.


def learn(
    scene: Scene | Iterable[Sequence[Any]],
    *marks: Marks,
    names: dict[int, str] | None = None,
    cancel: Any = None,
    progress: Callable[[str], object] | None = None,
) -> Model:
    """Learn the classes of some marks on an image, or of a list of (image, marks).

    The classes keep the marks' ids and names; `names` names ids. An image's `features` are used
    beside its pixels.
    """
    pairs: list[Any] = [(scene, *marks)] if isinstance(scene, Scene) or marks else _pairs(scene)
    with reporting(None, cancel, progress):
        ids, found = _classes(pairs)
        images = [InMemory(pair[0], Problem(pair[0])) for pair in pairs]
        examples = _examples([_marked(pair, found) for pair in pairs], ids)
        first = int(np.argmax([len(np.unique(classes)) for _, classes in examples]))
        lesson = _outline(images[first], ids, found | _checked_names(names, ids))
        readings = [_reading(lesson, image) for image in images]
        pixels, classes = examples[first]
        # What the first image teaches tells how the others are exposed.
        if len(images) > 1 and np.ptp(classes):
            rows = _rows(images[first], readings[first], pixels)
            draft = replace(lesson, classifier=_fitted(lesson, rows, numbered(classes)))
            readings = [exposed(draft, image, image.scene.coarse) for image in images]
        parts = [
            _rows(image, reading, own[0])
            for image, reading, own in zip(images, readings, examples, strict=True)
        ]
        checkpoint("fitting the model")
        fitted = _fitted(
            lesson, np.concatenate(parts), np.concatenate([own[1] for own in examples])
        )
        return Model(replace(lesson, classifier=fitted))


def _fitted(lesson: Lesson, rows: Array, classes: Array) -> Classifier:
    """By colour alone if that tells the marks apart. Marks that keep away from borders would teach
    the wider filters to place those wrongly."""
    widths, plain = kinds_of_responses(len(lesson.steps), lesson.tones.shape[1], lesson.is_colour)
    if lesson.projection is not None:
        widths = np.r_[widths, np.full(lesson.projection.shape[1], _NETWORK_WIDTH)]
        plain = np.zeros(len(widths), bool)
    return Classifier.fitted(rows, classes, widths, plain)


def _pairs(given: Any) -> list[Any]:
    pairs = list(given) if isinstance(given, Iterable) else []
    if not pairs or not all(isinstance(pair, tuple | list) and pair for pair in pairs):
        raise InputError("learn takes an image and its marks, or a list of (image, marks)")
    return pairs


def _classes(pairs: list[Any]) -> tuple[tuple[int, ...], dict[int, str]]:
    """The ids, and their names. Names are numbered over all the images together."""
    for scene, *biases in pairs:
        check_biases(scene, biases, "groups")
        if not isinstance(scene, Image):
            raise InputError("learn needs images; on points and graphs, give the marks to groups")
        if not biases or not all(isinstance(bias, Marks) for bias in biases):
            raise InputError("learn needs Marks for each image, and takes no other hints")
    marks = [bias for _, *biases in pairs for bias in biases]
    names = dict(enumerate(sorted({name for each in marks for name in each.names.values()}), 1))
    if names and not all(each.names for each in marks):
        raise InputError("some marks are names and others numbers; use one kind")
    ids = tuple(names or sorted(set().union(*(each.marked_ids() for each in marks))))
    if len(ids) < 2:
        raise InputError("a model needs marks of two classes or more, such as figure and ground")
    return ids, names


def _checked_names(names: dict[int, str] | None, ids: tuple[int, ...]) -> dict[int, str]:
    if names and not (isinstance(names, dict) and len(set(names.values())) == len(names)):
        raise InputError("names is a dict from ids to distinct names")
    for id in set(names or ()) - set(ids):
        raise InputError(f"names has the id {id!r}, which no mark has")
    return {int(id): str(name) for id, name in (names or {}).items()}


def _marked(pair: Sequence[Any], names: dict[int, str]) -> tuple[Array, Array]:
    """The marked pixels as flat indices, and their ids."""
    scene, pixels, ids = pair[0], [], []
    for marks in pair[1:]:
        problem = pose_hints(scene, [marks], "groups")
        own = [
            list(names.values()).index(marks.names[id]) + 1 if names else id
            for id in problem.class_ids
        ]
        pins = scene.scatter(problem.pins).ravel()
        pixels.append(np.flatnonzero(pins))
        ids.append(np.array(own)[pins[pixels[-1]] - 1])
    return np.concatenate(pixels), np.concatenate(ids)


def _examples(marked: list[tuple[Array, Array]], ids: tuple[int, ...]) -> list[tuple[Array, Array]]:
    """Each image's pixels and their classes from 0. Each image has an equal say in a class."""
    most, examples = _EXAMPLES * 2 // len(ids) // len(marked) + 50, []
    for pixels, own in marked:
        classes = np.searchsorted(ids, own)
        chosen = np.random.default_rng(0).random(len(own)) * np.bincount(classes)[classes] < most
        examples.append((pixels[chosen], classes[chosen]))
    return examples


def _outline(image: InMemory, ids: tuple[int, ...], names: dict[int, str]) -> Lesson:
    """All but the classifier, from one image."""
    scene, said, projection = image.scene, image.description, None
    if scene.features is not None:
        features = unit_features(scene.features)
        rows = features.reshape(-1, features.shape[-1])
        projection = principal_axes(rows, min(_NETWORK_AXES, len(rows))).astype(np.float32)
    unfitted = Classifier(*[np.zeros(0)] * 5)
    tones, channels = tones_of(image), said.channel_names
    return Lesson(
        ids,
        names,
        scene.spacing,
        said.unit,
        scene.is_colour,
        () if scene.is_colour else channels,
        tones,
        scene.feature_source,
        projection,
        unfitted,
    )


def _reading(lesson: Lesson, image: InMemory) -> Reading:
    if image.scene.feature_source != lesson.network:
        raise InputError("the images that teach a model need the same features")
    return reading_of(lesson, image, image.scene)


def _rows(image: InMemory, reading: Reading, pixels: Array) -> Array:
    """The features of some pixels. Only the box around those of each tile is filtered."""
    parts, order = [], []
    for tile in tiles(image.shape):
        if not (is_in := places_in(pixels, image.shape, tile)[0]).any():
            continue
        checkpoint("describing the marks")
        places = np.array(np.unravel_index(pixels[is_in], image.shape))
        low, high = places.min(axis=1), places.max(axis=1) + 1
        features = reading.features(image, tuple(map(slice, low.tolist(), high.tolist())))
        parts.append(features[np.ravel_multi_index(tuple(places - low[:, None]), high - low)])
        order.append(np.flatnonzero(is_in))
    return np.concatenate(parts)[np.argsort(np.concatenate(order))]
