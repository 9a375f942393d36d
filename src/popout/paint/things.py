"""Which thing a stroke is for, when the page finds "this thing" and there may be several."""

from dataclasses import replace

import numpy as np

from popout.bias.stroke import BRUSHES, Stroke
from popout.bias.strokes import footprint, inside_of, layers_of, standing
from popout.engine.arrays import Array
from popout.files.hints.painting import Painting, Thing
from popout.paint.document import Document, Tab
from popout.problem import FIGURE

_SAME_BOX = 0.4  # A box that overlaps another by this IoU is that one, drawn again.


def chosen_thing(painting: Painting, tab: Tab) -> Thing | None:
    """The one that the tab chose, or else the latest."""
    things = [] if tab.wants_new else list(painting.things)
    return tab.thing if tab.thing in things else next(reversed(things), None)


def free_number(painting: Painting) -> int:
    """Ground that was painted before any figure waits under this number."""
    grounds = painting.grounds
    return 1 + max(
        (each.thing for each in painting.strokes if each.label not in grounds), default=0
    )


def own_strokes(painting: Painting, thing: Thing) -> list[Stroke]:
    """Without those that it shares with the others."""
    return [
        stroke
        for stroke in painting.things[thing]
        if stroke.tool in ("mark", "prefer", "box", "attend")
        and stroke.thing == thing.number
        and (thing.number or stroke.label == thing.label)
    ]


def assigned(stroke: Stroke, document: Document, tab: Tab) -> Stroke:
    """The stroke with its thing, which the tab then goes on with."""
    painting, is_shape = document.painting, stroke.tool not in BRUSHES
    chosen = chosen_thing(painting, tab)
    if is_shape and stroke.label in painting.grounds:
        stroke = replace(stroke, label=chosen.label if chosen else painting.first_kind)
    if stroke.tool == "erase" or (painting.verb != "figure" and stroke.tool != "box"):
        return stroke
    if painting.verb != "figure":
        boxes = standing(painting.shown, "box")
        same = next((box.thing for box in boxes if _is_redrawn(box, stroke)), None)
        return replace(stroke, thing=free_number(painting) * bool(boxes) if same is None else same)
    thing = None
    if chosen is not None:
        choose = {"box": _for_box, "attend": lambda *_: chosen}.get(stroke.tool, _for_brush)
        thing = choose(stroke, document, chosen)
    if thing is None and stroke.label in painting.grounds:
        return replace(stroke, thing=free_number(painting))
    tab.thing, tab.wants_new = thing or Thing(free_number(painting), stroke.label), False
    label = tab.thing.label if is_shape else stroke.label
    return replace(stroke, thing=tab.thing.number, label=label)


def _for_box(box: Stroke, document: Document, chosen: Thing) -> Thing | None:
    """A box drawn again, or the first one around the chosen thing's paint; else a new thing."""
    painting, scene = document.painting, document.scene
    for thing, strokes in painting.things.items():
        if thing.label == box.label and any(_is_redrawn(b, box) for b in standing(strokes, "box")):
            return thing
    strokes = painting.as_sides(painting.things[chosen])
    marks = layers_of(strokes, scene)[0] == FIGURE
    is_around = not marks.any() or (marks & inside_of(box, scene)).any()
    return chosen if is_around and not standing(strokes, "box") else None


def _for_brush(stroke: Stroke, document: Document, chosen: Thing) -> Thing | None:
    """Ground is for the thing that it lies on. Other paint is for the chosen thing, unless it is
    of another class or lies in another's box."""
    painting, scene, answer = document.painting, document.scene, document.answer
    things, is_ground = painting.things, stroke.label in painting.grounds
    if len(things) == 1 and (is_ground or chosen.label == stroke.label):
        return chosen
    covered, under = covered_by(stroke, document), set[Thing]()
    if answer is not None and answer.result.labels.shape == scene.shape:
        ids = answer.result.labels.flat[covered]
        under = {thing for id, thing in enumerate(answer.things, 1) if id in ids}
    boxes = {thing: box for thing, own in things.items() for box in standing(own, "box")}
    boxed = {thing for thing, box in boxes.items() if inside_of(box, scene).flat[covered].any()}
    fitting = [thing for thing in (chosen, *things) if is_ground or thing.label == stroke.label]
    if not is_ground and chosen in fitting and (chosen in boxed or chosen not in boxes):
        return chosen
    hit = (thing for among in (under, boxed) for thing in fitting if thing in among)
    return next(hit, chosen if chosen in fitting else None)


def covered_by(stroke: Stroke, document: Document) -> Array:
    """The elements under a brush, as flat indices."""
    if not stroke.points:
        return np.array(stroke.elements, int)
    window, depth = footprint(stroke, document.scene)
    covered = np.zeros(document.scene.shape, bool)
    covered[window] = depth >= 0
    return np.flatnonzero(covered)


def _is_redrawn(box: Stroke, other: Stroke) -> bool:
    (low, high), (other_low, other_high) = (np.sort(each.points, axis=0) for each in (box, other))
    shared = np.prod(np.maximum(np.minimum(high, other_high) - np.maximum(low, other_low), 0))
    union = np.prod(high - low) + np.prod(other_high - other_low) - shared
    return box.axis == other.axis and bool(shared > _SAME_BOX * union)
