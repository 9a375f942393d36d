"""Holding on to something that was found: a dot in its middle, and a class for a group."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.bias.row_keys import keyed
from popout.bias.stroke import MOST_CLASSES, Stroke
from popout.errors import InputError
from popout.files.hints.painting import Class, Thing
from popout.paint.editor import Editor
from popout.problem import FIGURE, GROUND
from popout.scenes.image import Image
from popout.verbs.painted.names import is_own_name

_DOT = 0.008  # A dot's radius, as a share of the picture's side.


def class_for(editor: Editor, id: int, added: dict[int, Class]) -> int:
    """A group's class. A new one is `added`, with the group's colour and, if free, its id."""
    if id in editor.answer.classes:
        return id
    label = free_label(editor, id, set(added))
    painting = editor.painting
    # Other paint may go by its name, as a table's `figure` does.
    is_known = label in painting.palette and editor.is_used(label)
    name = painting.classes[label - 1] if is_known else f"group {label}"
    added[label] = Class(name, editor.answer.colours(painting)[id])
    return label


def anchor(editor: Editor, element: int, id: int, label: int) -> Stroke:
    """A dot that gives the group `id` to a class. If that has another id, the group's is noted as
    the dot's parent and stays unused, so that the other groups keep theirs."""
    return replace(dot(editor, element, Thing(0, label)), parent=id * (id != label))


def free_label(editor: Editor, wanted: int, taken: set[int]) -> int:
    palette, answer = editor.painting.palette, editor.answer

    def is_free(label: int) -> bool:
        if label in taken or (label != wanted and label in answer.sizes):
            return False
        if (known := palette.get(label)) is None or known.name == f"group {label}":
            return label not in answer.classes
        is_side = label in (FIGURE, GROUND) and isinstance(editor.document.scene, Image)
        is_named = is_own_name(known.name) and not known.is_removed
        return not (is_side or is_named or (editor.is_used(label) and label not in answer.sizes))

    for label in filter(is_free, (min(wanted, MOST_CLASSES), *range(1, MOST_CLASSES + 1))):
        return label
    raise InputError(f"there can be {MOST_CLASSES} classes at most")


def middle(editor: Editor, id: int) -> int:
    """The element that lies deepest in a group."""
    scene, own = editor.document.scene, editor.answer.result.labels == id
    if not own.any():
        raise InputError("that is no longer there")
    if not isinstance(scene, Image):
        members = np.flatnonzero(own)
        places = editor.document.chart.places()[members]
        offsets = (places - np.median(places, axis=0)) / (places.std(axis=0) + 1e-300)
        return int(members[np.linalg.norm(offsets, axis=1).argmin()])
    box = ndimage.find_objects(own.view(np.uint8))[0]
    depths = ndimage.distance_transform_edt(np.pad(own[box], 1), scene.spacing)
    place = np.add(np.unravel_index(depths.argmax(), depths.shape), [s.start - 1 for s in box])
    return int(np.ravel_multi_index(place, scene.shape))


def dot(editor: Editor, element: int, thing: Thing) -> Stroke:
    scene, (number, label) = editor.document.scene, thing
    if not isinstance(scene, Image):
        return keyed(Stroke("mark", elements=[element], label=label, thing=number), scene)
    *depth, y, x = map(int, np.unravel_index(element, scene.shape))
    # Wide dots would count as strokes, from which the groups would be learnt anew.
    small = {"objects": 1.5, "groups": max(1.5, *scene.blocks.factors[-2:])}
    radius = small.get(editor.painting.verb, max(_DOT * max(scene.shape[-2:]), 1))
    return Stroke("mark", [(x, y)], radius, label, sum(depth), thing=number)
