"""Edits that act on what was found: picking, merging, splitting and removing it."""

from dataclasses import replace

import numpy as np

from popout.bias.row_keys import keyed
from popout.bias.stroke import LINKS, Stroke
from popout.bias.strokes import corners_of, elements_of, standing
from popout.errors import InputError
from popout.files.hints.painting import Class, Painting, Thing
from popout.paint.anchors import anchor, class_for, dot, free_label, middle
from popout.paint.classes import unused_colour
from popout.paint.editor import Editor
from popout.paint.things import covered_by, free_number, own_strokes
from popout.problem import GROUND

_OUTDATED = "The result changed just then, so nothing was done. Look, and try again."


def pick(editor: Editor, element: int | None = None, id: int | None = None) -> Painting:
    """To paint with it. A group becomes a class, and a guessed figure a thing."""
    painting, answer, tab = editor.painting, editor.answer, editor.tab
    id = _at(editor, element) if element is not None else id
    if not id or id not in answer.colours(painting):
        tab.element = None
        return editor.ignored("Nothing was found there.")
    if painting.verb == "objects":
        tab.element = middle(editor, id)
        editor.reply["label"] = answer.classes.get(id, painting.first_kind)
        return painting
    if painting.verb == "groups":
        return _as_class(editor, id)
    tab.thing, tab.wants_new = _thing(editor, id), False
    editor.reply["label"] = tab.thing.label
    dots = [] if answer.things else [dot(editor, middle(editor, id), tab.thing)]
    return painting.changed((*painting.strokes, *dots))


def start_thing(editor: Editor) -> Painting:
    """The next paint is for a new thing."""
    editor.tab.wants_new = True
    return editor.painting


def classify(editor: Editor, id: int, label: int, serial: int) -> Painting:
    """Gives a thing or an object another class. `serial` is of the answer that the id is from."""
    if serial != editor.answer.serial:
        return editor.ignored(_OUTDATED)
    painting = editor.painting
    if label not in painting.kinds:
        raise InputError("there is no such class")
    editor.reply["label"] = label
    if painting.verb == "objects":
        return painting.changed(_repainted(editor, id, label))
    thing = _thing(editor, id)
    editor.tab.thing = Thing(thing.number or free_number(painting), label)
    return painting.changed(_moved(painting, thing, editor.tab.thing))


def remove(editor: Editor, id: int, serial: int) -> Painting:
    if serial != editor.answer.serial:
        return editor.ignored(_OUTDATED)
    painting, editor.tab.element = editor.painting, None
    if painting.verb == "objects":
        return painting.changed(_repainted(editor, id, GROUND))
    own = own_strokes(painting, _thing(editor, id))
    return painting.changed(tuple(stroke for stroke in painting.strokes if stroke not in own))


def merge(editor: Editor, elements: list[int]) -> Painting:
    painting, answer = editor.painting, editor.answer
    first, second = ids = [_at(editor, each) for each in elements]
    if first == second or not all(ids):
        return editor.ignored("To merge, drag from one that was found to another.")
    if painting.verb == "figure":
        return painting.changed(_merged_things(editor, ids))
    strokes = _without_lines(editor, set(ids), ("cannot-link",))
    if painting.verb == "objects":
        return painting.changed((*strokes, _line(editor, "must-link", elements)))

    def rank(id: int) -> tuple[bool, bool]:
        """The lower stays: a named class, then a numbered one, then a group whose id is free."""
        if id in answer.classes:
            return False, painting.names.get(id) == f"group {id}"
        return True, free_label(editor, id, set()) != id

    (kept, gone), classes = sorted(ids, key=rank), dict[int, Class]()
    # Middles stay in their groups when borders move.
    line = _line(editor, "merge", [middle(editor, kept), middle(editor, gone)])
    line = replace(line, label=class_for(editor, kept, classes), parent=gone)
    return painting.changed((*strokes, line), classes, k=len(answer.sizes) - 1)


def split(editor: Editor, elements: list[int]) -> Painting:
    painting, answer = editor.painting, editor.answer
    id, other = (_at(editor, each) for each in elements)
    if id != other or not id:
        return editor.ignored("To split, drag from one part of what was found to its other part.")
    if painting.verb == "figure":
        kept = _thing(editor, id)
        editor.tab.thing = new = Thing(max(free_number(painting), kept.number + 1), kept.label)
        dots = (dot(editor, *each) for each in zip(elements, (kept, new), strict=True))
        return painting.changed((*painting.strokes, *dots))
    if painting.verb == "objects":
        strokes = _without_lines(editor, {id}, ("must-link",))
        return painting.changed((*strokes, _line(editor, "cannot-link", elements)))
    # What was merged comes apart along the old border.
    if unmerged := len(painting.strokes) - len(strokes := _without_lines(editor, {id}, ("merge",))):
        return painting.changed(strokes, k=len(answer.sizes) + unmerged)
    classes: dict[int, Class] = {}
    whole = class_for(editor, id, classes)
    part = free_label(editor, max(*answer.sizes, whole) + 1, {whole})
    classes[part] = Class(f"group {part}", unused_colour(editor, part))
    # A lone dot, as from picking the group, would pull the border towards itself.
    own = [each for each in strokes if each.tool == "mark" and each.label == whole]
    is_dot = len(own) == 1 and len(own[0].points) + len(own[0].elements) == 1
    strokes = tuple(each for each in strokes if not (is_dot and each in own))
    first = anchor(editor, elements[0], own[0].parent if is_dot else id, whole)
    strokes = (
        *strokes,
        first,
        dot(editor, elements[1], Thing(0, part)),
        Stroke("split", label=part, parent=whole),
    )
    return painting.changed(strokes, classes, k=len(answer.sizes) + 1)


def _as_class(editor: Editor, id: int) -> Painting:
    painting, classes = editor.painting, dict[int, Class]()
    label = editor.reply["label"] = class_for(editor, id, classes)
    if not classes:
        return painting
    held = replace(dot(editor, middle(editor, id), Thing(0, label)), parent=id)
    # What a removed class with this id had painted would come back with it.
    old = set(painting.strokes) - set(painting.shown)
    strokes = (each for each in painting.strokes if not (each.label == label and each in old))
    k = painting.k if label == id else len(editor.answer.sizes)
    return painting.changed((*strokes, held), classes, k=k)


def _at(editor: Editor, element: int) -> int:
    labels = editor.answer.result.labels
    if not 0 <= element < labels.size:
        raise InputError("that is outside the scene")
    return int(labels.flat[element])


def _thing(editor: Editor, id: int) -> Thing:
    """The one with this id, or a new one for a figure that was guessed."""
    painting, answer = editor.painting, editor.answer
    if answer.things:
        return answer.things[id - 1]
    return Thing(free_number(painting), answer.classes.get(id, painting.first_kind))


def _moved(painting: Painting, old: Thing, new: Thing) -> tuple[Stroke, ...]:
    """With one thing's paint given to another."""
    own, grounds = own_strokes(painting, old), painting.grounds
    return tuple(
        replace(each, thing=new.number, label=each.label if each.label in grounds else new.label)
        if each in own
        else each
        for each in painting.strokes
    )


def _merged_things(editor: Editor, ids: list[int]) -> tuple[Stroke, ...]:
    """One thing with the paint of both, and a dot in each. Any box grows to hold both."""
    painting, answer = editor.painting, editor.answer
    kept = editor.tab.thing = _thing(editor, ids[0])
    strokes = _moved(painting, _thing(editor, ids[1]), kept) if answer.things else painting.strokes
    strokes += tuple(dot(editor, middle(editor, id), kept) for id in ids)
    for box in standing([each for each in strokes if each.thing == kept.number], "box"):
        held = np.isin(answer.result.labels, ids)
        corners = corners_of(box, editor.document.scene, held)
        strokes += (replace(box, points=corners.reshape(2, 2).tolist()),)
    return strokes


def _repainted(editor: Editor, id: int, label: int) -> tuple[Stroke, ...]:
    """With an object's own paint and links given to a class, and a dot of that in its middle."""
    painting, labels = editor.painting, editor.answer.result.labels

    def is_own(stroke: Stroke) -> bool:
        is_paint = stroke.tool == "mark" and stroke.label not in painting.grounds
        return is_paint and set(labels.flat[covered_by(stroke, editor.document)]) == {id}

    strokes = _without_lines(editor, {id}, LINKS * (label == GROUND))
    return (
        *(replace(each, label=label) if is_own(each) else each for each in strokes),
        dot(editor, middle(editor, id), Thing(0, label)),
    )


def _without_lines(editor: Editor, ids: set[int], tools: tuple[str, ...]) -> tuple[Stroke, ...]:
    """Less the lines of these tools whose ends lie in just these ids."""
    strokes = editor.painting.strokes
    ends = zip(strokes, elements_of(strokes, editor.document.scene), strict=True)
    return tuple(
        each for each, own in ends if each.tool not in tools or {_at(editor, e) for e in own} != ids
    )


def _line(editor: Editor, tool: str, elements: list[int]) -> Stroke:
    return keyed(Stroke(tool, elements=elements), editor.document.scene)
