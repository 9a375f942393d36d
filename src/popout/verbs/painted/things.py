"""`figure` for a painting. Each thing is solved alone, so that mending one leaves the others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from popout.bias.attention import Attention
from popout.bias.bias import Bias
from popout.bias.box import Box
from popout.bias.object_model import ObjectModel
from popout.bias.preference import Preference
from popout.bias.stroke import Stroke
from popout.bias.strokes import biases_of, layers_of
from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.files.hints.painting import Painting
from popout.problem import FIGURE, GROUND
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs.figure import figure
from popout.verbs.painted.clumped_things import objects_like, own_objects
from popout.verbs.report import Report
from popout.verbs.results import Grouping


class _Solved(NamedTuple):
    elements: Array  # Flat indices.
    confidence: Array
    report: Report


def heard(hints: Sequence[Bias], model: Bias | None) -> list[Bias]:
    """With the painting's model, beside which a spot of attention has no say."""
    if model is None:
        return list(hints)
    return [*(hint for hint in hints if not isinstance(hint, Attention)), model]


def figure_of_things(
    scene: Scene,
    painting: Painting,
    biases: tuple[Bias, ...],
    model: Bias | None,
    options: dict[str, Any],
) -> Grouping:
    """The things have ids from 1, in the painting's order."""

    def hints_of(strokes: Sequence[Stroke]) -> list[Bias]:
        hints = [*biases, *biases_of(strokes, scene, "figure")]
        is_deaf = isinstance(model, ObjectModel) and not any(map(_points_out, hints))
        return heard(hints, None if is_deaf else model)

    things = [painting.as_sides(strokes) for strokes in painting.things.values()]
    if len(things) < 2:
        strokes = things[0] if things else painting.as_sides(painting.shown)
        return figure(scene, *hints_of(strokes), **options)

    is_plain = not (biases or options)
    earlier = scene.remembered(_solved_things) if is_plain and isinstance(scene, Image) else {}
    wanted = set()

    def solved(strokes: list[Stroke]) -> _Solved:
        wanted.add(key := (tuple(strokes), painting.model, painting.object_model))
        if key not in earlier:
            hints = hints_of(strokes)
            found = figure(scene, *hints, **options)
            # All its paint may have been erased, and it is then nothing, not the first guess.
            is_meant = any(_points_out(h) or isinstance(h, Preference | Attention) for h in hints)
            elements = np.flatnonzero(found.labels * is_meant)
            earlier[key] = _Solved(elements, found.confidence.astype(np.float16), found.report)
        return earlier[key]

    marked = [np.flatnonzero(layers_of(strokes, scene)[0] == FIGURE) for strokes in things]
    parts, likes = [], cache(partial(objects_like, scene, marked))
    for place, strokes in enumerate(things):
        checkpoint(f"things: {place + 1} of {len(things)}")
        part = solved(strokes)
        # Where it spills over another thing's marks, those are its ground.
        rivals = [
            Stroke("mark", elements=taken.tolist(), label=GROUND)
            for others in marked
            if np.isin(taken := np.setdiff1d(others, marked[place]), part.elements).any()
        ]
        if rivals and model is None and isinstance(scene, Image) and (found := likes()) is not None:
            others = np.concatenate([rival.elements for rival in rivals])
            if (own := own_objects(scene, found, part.elements, marked[place], others)) is not None:
                part, rivals = part._replace(elements=part.elements[own]), []
        parts.append(solved([*strokes, *rivals]) if rivals else part)
    for stale in set(earlier) - wanted:
        earlier.pop(stale, None)
    return _together(scene, parts, marked)


def _solved_things(scene: Image) -> dict[Any, _Solved]:
    return {}


def _points_out(hint: Bias) -> bool:
    return isinstance(hint, Box) or FIGURE in hint.marked_ids()


def _together(scene: Scene, parts: list[_Solved], marked: list[Array]) -> Grouping:
    """Where things overlap, the smaller is in front."""
    labels = np.zeros(scene.shape, np.int32)
    confidence = np.min([part.confidence for part in parts], axis=0).astype(np.float32)
    for id, part in sorted(enumerate(parts, 1), key=lambda each: -len(each[1].elements)):
        labels.flat[part.elements] = id
        confidence.flat[part.elements] = part.confidence.flat[part.elements]
    for id, elements in enumerate(marked, 1):
        labels.flat[elements], confidence.flat[elements] = id, 1
    report = replace(
        parts[-1].report,
        notes=tuple(dict.fromkeys(line for part in parts for line in part.report.notes)),
        seconds=sum(part.report.seconds for part in parts),
    )
    saliency = np.where(labels > 0, np.maximum(confidence, 1e-9), -confidence)
    return Grouping(scene, labels, confidence, report, saliency, 0.0)
