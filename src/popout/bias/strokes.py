"""Strokes of a pen as biases."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from popout.bias import footprints
from popout.bias.attention import Attention, spot_values
from popout.bias.bias import Bias, covers
from popout.bias.box import Box
from popout.bias.links import CannotLink, MustLink
from popout.bias.marks import Marks
from popout.bias.preference import Preference
from popout.bias.row_keys import rows_of
from popout.bias.stroke import BRUSHES, LINKS, Stroke
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.problem import FIGURE, GROUND
from popout.scenes.image import Image
from popout.scenes.scene import Scene

SOFT_WEIGHT = 0.5  # Of the preference that soft strokes make.
_ROOM = 0.2  # Of a box's side: how far it widens past a mark, to hold the part around the mark.


def biases_of(
    strokes: Sequence[Stroke], scene: Scene, verb: str, over: Array | None = None
) -> list[Bias]:
    """`scene` is the one that was painted, or its `coarse`. What misses it is left out."""
    marks, soft = layers_of(strokes, scene, over)
    biases: list[Bias] = []
    boxes = [each for each in standing(strokes, "box") if inside_of(each, scene).any()]
    if verb in ("figure", "objects") and not any(each.axis for each in boxes):
        biases += _boxes(boxes, scene, marks == FIGURE)
    elif boxes:
        held = (marks == FIGURE) & (verb != "groups")
        marks[(marks == 0) & ~np.any([inside_of(b, scene, held) for b in boxes], axis=0)] = GROUND
    if marks.any():
        biases.append(Marks(marks))
    if soft:
        biases.append(_preference(soft, marks, verb))
    for spot in standing(strokes, "attend"):
        (x, y), (xs, ys) = _placed(spot, scene)[0], _plane(spot, scene)
        radius = spot.radius / _shrink(spot, scene)[0]
        if (values := spot_values(scene, xs - x, ys - y, radius)) is not None:
            biases.append(Attention(values))
    links = list(zip(strokes, elements_of(strokes, scene), strict=True))
    for tool, link in zip(LINKS, (MustLink, CannotLink), strict=True):
        if pairs := [ends for stroke, ends in links if stroke.tool == tool and len(ends) == 2]:
            biases.append(link(pairs))
    return biases


def standing(strokes: Sequence[Stroke], tool: str) -> list[Stroke]:
    """Each thing's last box or spot, unless it was removed."""
    latest = {stroke.thing: stroke for stroke in strokes if stroke.tool == tool}
    return [stroke for stroke in latest.values() if stroke.points]


def layers_of(
    strokes: Sequence[Stroke], scene: Scene, over: Array | None = None
) -> tuple[Array, dict[int, Array]]:
    """The marks that the brushes leave, under any that lie `over`; and each class's soft paint."""
    marks, soft = np.zeros(scene.shape, np.uint8), dict[int, Array]()
    brushed = [stroke for stroke in strokes if stroke.tool in BRUSHES]
    for stroke, elements in zip(brushed, elements_of(brushed, scene), strict=True):
        window, depth = footprint(stroke, scene) if stroke.points else _listed(elements, scene)
        is_covered, cover = depth >= 0, np.maximum(depth, 0)
        for layer in soft.values() if stroke.tool != "mark" else ():
            layer[window] *= ~is_covered if stroke.tool == "erase" else 1 - cover
        if stroke.tool == "prefer":
            soft.setdefault(stroke.label, np.zeros(scene.shape, np.float32))[window] += cover
        else:
            label = stroke.label * (stroke.tool == "mark")
            marks[window] = np.where(is_covered, label, marks[window])
    if over is not None:
        marks[over > 0] = over[over > 0]
    if scene.mask is not None:
        marks *= scene.mask
    return marks, {label: layer for label, layer in soft.items() if layer.any()}


def elements_of(strokes: Sequence[Stroke], scene: Scene) -> list[list[int]]:
    """Each stroke's elements, as flat indices into the scene as it is now."""
    blocks, found = getattr(scene, "reduced_from", None), rows_of(strokes, scene)
    shape = blocks.shape if blocks else scene.shape
    for place, elements in enumerate(found):
        if not elements:
            continue
        if max(elements) >= math.prod(shape):
            raise InputError(f"a stroke names element {max(elements)}, past the scene's end")
        if blocks:
            places = np.transpose(np.unravel_index(elements, shape)) // blocks.factors
            elements = np.ravel_multi_index(places.T, scene.shape).tolist()
        found[place] = [each for each in elements if scene.mask is None or scene.mask.flat[each]]
    return found


def nodes_at(elements: list[int], scene: Scene) -> list[int]:
    mask = scene.mask
    return elements if mask is None else np.searchsorted(np.flatnonzero(mask), elements).tolist()


def footprint(stroke: Stroke, scene: Scene) -> tuple[Any, Array]:
    """A window of the scene, and in it 1 - (distance to the brush's path / radius)^2."""
    path = _placed(stroke, scene)
    if not isinstance(scene, Image):
        depth = footprints.on_points(path, stroke.radius, *scene.plane("a brush"))
        return slice(None), np.nan_to_num(depth, nan=-1, neginf=-1)
    rows, columns = plane_axes(stroke.axis, len(scene.shape))
    radius = stroke.radius / scene.block_sides[columns]
    radii = radius * np.array([1, scene.spacing[columns] / scene.spacing[rows]])
    window, depth = footprints.on_pixels(path, radii, (scene.shape[rows], scene.shape[columns]))
    if len(scene.shape) == 2:
        return window, depth
    if (level := stroke.slice // scene.block_sides[stroke.axis]) >= scene.shape[stroke.axis]:
        raise InputError(f"a stroke is on slice {stroke.slice}, past the volume's end")
    return (*window[: stroke.axis], level, *window[stroke.axis :]), depth


def plane_axes(axis: int, ndim: int) -> list[int]:
    """The axes of y and x in a picture, or in a volume's slices across `axis`."""
    return [each for each in range(ndim) if ndim == 2 or each != axis]


def inside_of(box: Stroke, scene: Scene, held: Array | None = None) -> Array:
    inside = covers(corners_of(box, scene, held), *_plane(box, scene))
    return np.broadcast_to(inside, scene.shape) if scene.mask is None else inside & scene.mask


def _boxes(boxes: list[Stroke], scene: Scene, figure: Array) -> list[Box]:
    """A box is drawn once and strokes correct it, so a figure mark outside them widens the last."""
    for box in boxes[:-1]:
        figure = figure & ~inside_of(box, scene)
    return [Box(*corners_of(box, scene, figure if box is boxes[-1] else None)) for box in boxes]


def corners_of(box: Stroke, scene: Scene, held: Array | None) -> Array:
    """x0, y0, x1 and y1, once the box has widened to hold the `held` elements."""
    corners = np.sort(_placed(box, scene), axis=0)
    for sides, places in zip(corners.T, _plane(box, scene), strict=True):
        if held is not None and len(marked := np.broadcast_to(places, held.shape)[held]):
            room, low, high = _ROOM * np.ptp(sides), marked.min(), marked.max()
            sides[0] = low - room if low < sides[0] else sides[0]
            sides[1] = high + room if high >= sides[1] else sides[1]
    return corners.ravel()


def _preference(soft: dict[int, Array], marks: Array, verb: str) -> Preference:
    marked = set(np.unique(marks[marks > 0]).tolist())
    labels = [FIGURE, GROUND] if verb in ("figure", "objects") or not marked else sorted(marked)
    if not set(soft) <= set(labels):
        raise InputError(
            f"class {min(set(soft) - set(labels))} has only soft strokes; give it a mark too"
        )
    maps = np.stack(
        [soft.get(label, np.zeros(marks.shape, np.float32)) for label in labels], axis=-1
    )
    return Preference(np.minimum(maps, 1), SOFT_WEIGHT)


def _listed(elements: list[int], scene: Scene) -> tuple[Any, Array]:
    return np.unravel_index(np.array(elements, int), scene.shape), np.ones(len(elements))


def _plane(stroke: Stroke, scene: Scene) -> tuple[Array, Array]:
    """Each element's x and y in the stroke's plane, in shapes that broadcast to the scene's."""
    if len(scene.shape) < 3:
        return scene.plane("a box or a spot")
    rows, columns = plane_axes(stroke.axis, 3)
    places = np.indices(scene.shape, sparse=True)
    return places[columns], places[rows]


def _shrink(stroke: Stroke, scene: Scene) -> Array:
    """How many of the stroke's units an element spans, in x and y."""
    if not isinstance(scene, Image):
        return np.ones(2)
    return np.take(scene.block_sides, plane_axes(stroke.axis, len(scene.shape))[::-1])


def _placed(stroke: Stroke, scene: Scene) -> Array:
    points = np.array(stroke.points, float)
    return (points + 0.5) / _shrink(stroke, scene) - 0.5 if isinstance(scene, Image) else points
