"""Edits by the pen: strokes, shapes, links and the eraser."""

from dataclasses import replace
from typing import Any

import numpy as np

from popout.bias.row_keys import keyed
from popout.bias.stroke import BRUSHES, LINES, LINKS, Stroke
from popout.bias.strokes import elements_of, inside_of, standing
from popout.errors import InputError
from popout.files.hints.painting import Class, Painting
from popout.paint.anchors import anchor, class_for, middle
from popout.paint.document import Document
from popout.paint.editor import Editor
from popout.paint.things import assigned, covered_by
from popout.scenes.scene import Scene
from popout.verbs.painted.picks import is_pick


def draw(editor: Editor, stroke: dict[str, Any], links: list[list[int]] | None = None) -> Painting:
    """`links` are the ends of those that an eraser crossed."""
    painting, document, scene = editor.painting, editor.document, editor.document.scene
    if stroke.get("tool") == "erase":
        return _erase(editor, stroke, links or [])
    drawn = _checked(stroke, scene)
    if drawn.label not in painting.palette or drawn.tool in ("split", *LINES):
        raise InputError("there is no such class or tool")
    if drawn.tool == "box" and not _holds_enough(drawn, document):
        return editor.ignored("That box holds too little, so it was left out.")
    if not (drawn.tool == "box" or len(covered_by(drawn, document))):
        return editor.ignored("That was outside the picture, so it was left out.")
    if drawn.label in painting.removed:
        editor.reply["notice"] = f"“{painting.classes[drawn.label - 1]}” is back, for that stroke."
    drawn = assigned(drawn, document, editor.tab)
    classes = {drawn.label: painting.palette[drawn.label]._replace(is_removed=False)}
    answer, k, more = document.answer, painting.k, list[Stroke]()
    is_shown = answer and answer.verb == painting.verb and answer.result.labels.shape == scene.shape
    if is_shown and drawn.tool == "mark" and painting.verb == "objects":
        more = _joining(editor, drawn)
    elif is_shown and drawn.tool == "mark" and painting.verb == "groups":
        drawn, more, k = _among_groups(editor, drawn, classes)
    return painting.changed((*painting.strokes, *more, drawn), classes, k=k)


def _joining(editor: Editor, drawn: Stroke) -> list[Stroke]:
    """Paint that runs out of the picked object becomes part of it."""
    element, labels = editor.tab.element, editor.answer.result.labels
    if element is None or drawn.label in editor.painting.grounds:
        return []
    covered = covered_by(drawn, editor.document)
    ids, own = labels.flat[covered], labels.flat[element]
    if own not in ids:
        editor.tab.element = None
        return []
    outside = covered[ids != own]
    return [
        Stroke("must-link", elements=[element, end]) for end in outside[len(outside) // 2 :][:1]
    ]


def _among_groups(
    editor: Editor, drawn: Stroke, classes: dict[int, Class]
) -> tuple[Stroke, list[Stroke], int | None]:
    """The stroke, dots in the unpainted groups under it, and the number of groups after it.

    A group that it only bites into is held by a class of its own, added to `classes`. One that goes
    whole leaves its id unused and counts no more, or another would be halved to make up for it.
    """
    answer, k = editor.answer, editor.painting.k
    if k is None and any(map(is_pick, editor.painting.shown)):
        k = len(answer.sizes)  # Or two picked groups, once painted with, would be all there are.
    covered = covered_by(drawn, editor.document)
    counts = np.bincount(answer.result.labels.flat[covered])
    touched = [id for id in np.flatnonzero(counts).tolist() if id and id not in answer.classes]
    is_new, most_covered = drawn.label not in answer.classes, int(counts.argmax())
    if is_new and most_covered in touched:  # A new class takes a group over.
        touched.remove(most_covered)
        drawn = replace(drawn, parent=most_covered * (most_covered != drawn.label))
    if k is None:
        return drawn, [], None
    k += is_new and most_covered in answer.classes
    dots = []
    for id in touched:
        goes_whole = (element := middle(editor, id)) in covered
        label = drawn.label if goes_whole else class_for(editor, id, classes)
        dots.append(anchor(editor, element, id, label))
        k -= goes_whole
    return drawn, dots, max(k, 1)


def _checked(fields: dict[str, Any], scene: Scene) -> Stroke:
    """Once saved, a stroke that misses the scene would fail every solve."""
    stroke = Stroke(**fields)
    is_volume = len(scene.shape) == 3
    if (
        stroke.slice >= (scene.shape[stroke.axis] if is_volume else 1)
        or stroke.axis > 2 * is_volume
    ):
        raise InputError("there is no such slice")
    if not (stroke.points or stroke.elements):
        raise InputError("a stroke needs a place")
    elements_of([stroke], scene)
    return keyed(stroke, scene)


def _holds_enough(box: Stroke, document: Document) -> bool:
    inside = inside_of(box, document.scene)
    plane = np.max(inside, axis=box.axis) if inside.ndim == 3 else inside
    lines = [plane] if plane.ndim == 1 else [plane.any(axis=0), plane.any(axis=1)]
    return all(np.count_nonzero(line) > 2 for line in lines)


def _erase(editor: Editor, stroke: dict[str, Any], links: list[list[int]]) -> Painting:
    painting, scene = editor.painting, editor.document.scene
    ends = zip(painting.strokes, elements_of(painting.strokes, scene), strict=True)
    strokes = [each for each, own in ends if each.tool not in LINES or own not in links]
    has_paint = any(each.tool in BRUSHES for each in strokes)
    if has_paint and (stroke.get("points") or stroke.get("elements")):
        strokes.append(_checked(stroke, scene))
    unmerged = sum(each.tool == "merge" and each not in strokes for each in painting.strokes)
    return painting.changed(tuple(strokes), k=painting.k and painting.k + unmerged)


def link(editor: Editor, tool: str, elements: list[int]) -> Painting:
    if tool not in LINKS:
        raise InputError("there is no such link")
    stroke = _checked({"tool": tool, "elements": elements}, editor.document.scene)
    return editor.painting.changed((*editor.painting.strokes, stroke))


def remove_shape(editor: Editor, tool: str, point: list[float], axis: int) -> Painting:
    """The smallest box or spot that holds the point."""

    def span(shape: Stroke) -> Any:
        return (
            np.sort(shape.points, axis=0)
            if tool == "box"
            else np.add(shape.points, [[-shape.radius], [shape.radius]])
        )

    painting = editor.painting
    shapes = [each for each in standing(painting.shown, tool) if each.axis == axis]
    around = [
        each for each in shapes if ((span(each)[0] <= point) & (point <= span(each)[1])).all()
    ]
    if not around:
        return editor.ignored("Drag to draw one. A click inside one removes it.")
    gone = min(around, key=lambda each: np.ptp(span(each), axis=0).prod())
    kept = (each for each in painting.strokes if (each.tool, each.thing) != (tool, gone.thing))
    return painting.changed(tuple(kept))
