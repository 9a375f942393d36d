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
from popout.verbs.painted.clumped_things import objects_like, own_parts, parts_at_necks
from popout.verbs.report import Report
from popout.verbs.results import Grouping


class _Solved(NamedTuple):
    elements: Array  # Flat indices.
    confidence: Array
    report: Report


def heard(hints: Sequence[Bias], model: Bias | None) -> list[Bias]:
    """With the painting's model, if any, and then without attention, which models refuse."""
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
    things = [painting.as_sides(strokes) for strokes in painting.things.values()]
    marked = [np.flatnonzero(layers_of(strokes, scene)[0] == FIGURE) for strokes in things]
    likes = cache(partial(objects_like, scene, marked))

    def hints_of(strokes: Sequence[Stroke]) -> list[Bias]:
        hints = [*biases, *biases_of(strokes, scene, "figure")]
        lacks_prompt = isinstance(model, ObjectModel) and not any(map(_points_out, hints))
        return heard(hints, None if lacks_prompt else model)

    def out_of_clump(place: int, part: _Solved, rivals: list[Array]) -> _Solved | None:
        """None unless it has taken a clump of its like. `rivals` are others' marks within it."""
        if model is not None or not isinstance(scene, Image):
            return None
        own, narrowed = None, partial(own_parts, scene, part.elements, marked[place], rivals)
        # A box or soft paint may mean the whole clump. On a plain ground, `figure` has parted it.
        is_open = not biases and all(each.tool in ("mark", "erase") for each in things[place])
        if rivals or (is_open and part.report.prior == "centre" and not options.get("k")):
            own = narrowed(parts_at_necks(scene, part.elements))
        if rivals and own is None:
            own = narrowed(likes())
        return None if own is None else part._replace(elements=own)

    if len(things) < 2:
        strokes = things[0] if things else painting.as_sides(painting.shown)
        found = figure(scene, *hints_of(strokes), **options)
        whole = _Solved(np.flatnonzero(found.labels), found.confidence, found.report)
        own = out_of_clump(0, whole, []) if things else None
        return found if own is None else _together(scene, [own], marked)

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

    parts = []
    for place, strokes in enumerate(things):
        checkpoint(f"things: {place + 1} of {len(things)}")
        part, others = solved(strokes), (np.setdiff1d(each, marked[place]) for each in marked)
        rivals = [marks for marks in others if np.isin(marks, part.elements).any()]
        # Where it spills over another thing's marks, those are its ground.
        ground = [Stroke("mark", elements=marks.tolist(), label=GROUND) for marks in rivals]
        parts.append(out_of_clump(place, part, rivals) or solved([*strokes, *ground]))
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
