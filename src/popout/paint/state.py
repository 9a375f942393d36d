"""All that a tab shows of one input, as JSON. The page keeps nothing else of the painting."""

from collections import Counter
from typing import Any

import numpy as np

from popout.bias.stroke import BRUSHES, LINES
from popout.bias.strokes import elements_of, layers_of, standing
from popout.files.hints.painting import FIRST_CLASSES, Painting
from popout.paint import words
from popout.paint.answer import Answer, class_colour
from popout.paint.charts import planes_of
from popout.paint.document import Document
from popout.paint.library import Library
from popout.paint.things import chosen_thing, own_strokes
from popout.scenes.image import Image
from popout.verbs.painted.first_painting import verbs_for
from popout.verbs.painted.merges import as_painted

_MOST_LISTED = 60


def version_of(document: Document) -> str:
    """Of the input's file. Rows mean other points once it changes."""
    return "-".join(map(str, document.stamp[:2]))


def scene_state(library: Library, document: Document) -> dict[str, Any]:
    scene = document.scene
    return {
        "name": document.path.name,
        "version": version_of(document),
        "shape": scene.shape,
        "verbs": verbs_for(scene),
        "hints": str(library.paintings.files[document.path]),
    } | ({"planes": planes_of(scene)} if isinstance(scene, Image) else document.chart.described())


def painting_state(library: Library, document: Document, tab: str) -> dict[str, Any]:
    painting, answer, error = document.painting, document.answer, document.error
    error = None if document.is_busy else error
    picked = _picked(document, tab)
    if answer and answer.verb == "groups":
        library.seen_ids.note({document.path.name: set(answer.sizes)})
    return {
        "verb": painting.verb,
        "k": painting.k,
        "guide": painting.object_model or painting.features,
        "classes": _classes(painting),
        "can_undo": bool(painting.strokes or painting.history),
        "can_redo": bool(painting.undone),
        "is_done": painting.is_done,
        "is_taught": painting.model is not None,
        "has_lesson": library.paintings.shared().model is not None,
        "wants_new": document.tabs[tab].wants_new,
        "picked": picked,
        "picked_label": answer and answer.classes.get(picked, painting.first_kind),
        "serial": answer and answer.serial,
        "picture": answer and f"{answer.serial}-{hash(painting.colours)}",
        "summary": words.summary(answer, painting) if answer else "",
        "key": _key(answer, painting) if answer else [],
        "error": error and words.error(error, painting),
        "clashing": words.clashing(error, painting, document.scene) if error else [],
    } | _paint(document, painting)


def _classes(painting: Painting) -> list[dict[str, Any]]:
    """A table's groups have no figure and ground, until they are painted with."""
    is_table = len(painting.shape) == 1 and painting.verb == "groups"
    used = {stroke.label for stroke in painting.shown if stroke.tool in ("mark", "prefer")}
    return [
        {
            "label": label,
            "name": name,
            "colour": class_colour(painting, label),
            "is_listed": not is_table or name not in FIRST_CLASSES or label in used,
        }
        for label, name in painting.names.items()
    ]


def _paint(document: Document, painting: Painting) -> dict[str, Any]:
    """An image's brush strokes, or the paint on each point; and the shapes."""
    scene, shown = document.scene, as_painted(painting)
    links = [stroke for stroke in shown if stroke.tool in LINES]
    ends = zip(links, elements_of(links, scene), strict=True)
    state: dict[str, Any] = {
        "links": [{"tool": link.tool, "elements": own} for link, own in ends if len(own) > 1],
        "shapes": [vars(each) for tool in ("box", "attend") for each in standing(shown, tool)],
        "strokes": [],
        "dabs": [],
        "tags": _tags(painting),
    }
    if isinstance(scene, Image):
        return state | {"strokes": [vars(s) for s in shown if s.tool in BRUSHES and s.points]}
    marks, soft = layers_of(shown, scene)
    for label, layer in soft.items():
        state["dabs"].append({"tool": "prefer", "label": label, "elements": _listed(layer)})
    for label in np.unique(marks[marks > 0]).tolist():
        state["dabs"].append({"tool": "mark", "label": label, "elements": _listed(marks == label)})
    return state


def _tags(painting: Painting) -> list[dict[str, Any]]:
    """Where to write each thing's id, if there are several: at its box, or else its first paint."""
    things = painting.things if painting.verb == "figure" else {}
    tags = []
    for id, thing in enumerate(things if len(things) > 1 else (), 1):
        own = [each for each in own_strokes(painting, thing) if each.label == thing.label]
        for stroke in [each for each in standing(own, "box") + own if each.points][:1]:
            corner = np.min(stroke.points[: 1 + (stroke.tool == "box")], axis=0)
            tags.append(vars(stroke) | {"id": id, "points": [corner.tolist()]})
    return tags


def _listed(values: Any) -> list[int]:
    return np.flatnonzero(values).tolist()


def _picked(document: Document, tab: str) -> int:
    """The id that the tab paints with, where there is a choice."""
    answer, own = document.answer, document.tabs[tab]
    if answer is None or answer.verb != document.painting.verb:
        return 0
    if answer.verb == "objects" and own.element is not None:
        return int(answer.result.labels.flat[own.element])
    thing = chosen_thing(document.painting, own)
    return answer.things.index(thing) + 1 if thing in answer.things else 0


def _key(answer: Answer, painting: Painting) -> list[dict[str, Any]]:
    """A row for each thing or group, and for each class of objects."""
    names, colours = answer.result.class_names, answer.colours(painting)
    if answer.verb == "objects":
        counts = Counter(names.get(id, "objects") for id in answer.sizes)
        firsts = {names.get(id): colours[id] for id in answer.classes}
        return [{"name": n, "colour": firsts.get(n), "size": size} for n, size in counts.items()]
    ids = range(1, len(answer.things) + 1) if answer.things else answer.sizes

    def name(id: int) -> str:
        if answer.verb == "figure":
            return f"{id} · {names.get(id, FIRST_CLASSES[0])}"
        return painting.names.get(id, f"class {id}") if id in answer.classes else f"group {id}"

    return [
        {
            "id": id,
            "name": name(id),
            "label": answer.classes.get(id),
            "colour": colours[id],
            "size": answer.sizes.get(id, 0),
        }
        for id in list(ids)[:_MOST_LISTED]
    ]
