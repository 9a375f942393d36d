"""Strokes of a pen as biases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from popout.bias.attention import Attention
from popout.bias.bias import Bias, covers
from popout.bias.box import Box
from popout.bias.links import CannotLink, MustLink
from popout.bias.marks import Marks
from popout.bias.preference import Preference
from popout.engine.arrays import Array
from popout.engine.jit import inlined, kernel
from popout.errors import InputError
from popout.problem import FIGURE, GROUND
from popout.scenes.checks import counting, finite, positive, whole
from popout.scenes.image import Image
from popout.scenes.scene import Scene

_BRUSHES = ("mark", "prefer", "erase")
_LINKS = ("must-link", "cannot-link")
_SOFT_WEIGHT = 0.5


@dataclass(frozen=True)
class Stroke:
    """One act of the pen; docs/paint.md describes each tool. Points are (x, y)."""

    tool: str
    points: Sequence[Sequence[float]] = ()
    radius: float = 1.0
    label: int = FIGURE
    slice: int = 0
    elements: Sequence[int] = ()

    def __post_init__(self) -> None:
        shape = finite(self.points, "a stroke's points").shape
        count = len(self.points) if shape[1:] == (2,) or shape == (0,) else -1
        fits = {"box": count in (0, 2), "attend": count in (0, 1)} | dict.fromkeys(
            _BRUSHES, count > 0
        )
        fits |= dict.fromkeys(_LINKS, whole(self.elements, "a link").shape == (2,))
        if not fits.get(self.tool):
            raise InputError(
                f"a stroke of the tool {self.tool!r} cannot have these points or elements"
            )
        positive(self.radius or 0, "a stroke's radius")
        if (
            counting(self.label or 0, "a stroke's label") > 255
            or not isinstance(self.slice, int)
            or self.slice < 0
        ):
            raise InputError("a stroke's label runs from 1 to 255, and its slice from 0")


def biases_of(strokes: Sequence[Stroke], scene: Scene, verb: str, shrink: Array) -> list[Bias]:
    """`shrink` is how many of the strokes' units one element of `scene` spans along each axis."""
    marks = np.zeros(scene.shape, np.uint8)
    soft: dict[int, Array] = {}
    latest = {stroke.tool: stroke for stroke in strokes}
    for stroke in (stroke for stroke in strokes if stroke.tool in _BRUSHES):
        window, depth = _footprint(stroke, scene, shrink)
        for layer in soft.values() if stroke.tool != "mark" else ():
            layer[window][depth >= 0] = (
                0 if stroke.tool == "erase" else (layer[window] * (1 - depth))[depth >= 0]
            )
        if stroke.tool == "prefer":
            soft.setdefault(stroke.label, np.zeros(scene.shape, np.float32))[window] += np.maximum(
                depth, 0
            )
        else:
            marks[window][depth >= 0] = stroke.label if stroke.tool == "mark" else 0

    biases: list[Bias] = []
    if "box" in latest and len(latest["box"].points):
        corners = np.sort(_placed(latest["box"], scene, shrink), axis=0)
        # A box is drawn once and strokes correct it, so a figure mark outside widens it.
        for axis, places in enumerate(scene.plane("a box")):
            held = np.broadcast_to(places, marks.shape)[marks == FIGURE]
            low, high = held.min(initial=corners[0, axis]), held.max(initial=corners[0, axis])
            corners[:, axis] = low, max(corners[1, axis], np.nextafter(float(high), np.inf))
        box = Box(*corners.ravel())
        if verb == "figure":
            biases.append(box)
        else:
            marks[~covers(box.corners, *scene.plane("a box")) & (marks == 0)] = GROUND
    if scene.mask is not None:
        marks *= scene.mask
    if marks.any():
        biases.append(Marks(marks))
    if soft := {label: layer for label, layer in soft.items() if layer.any()}:
        biases.append(_preference(soft, marks, verb))
    if "attend" in latest and len(latest["attend"].points):
        x, y = _placed(latest["attend"], scene, shrink)[0]
        biases.append(Attention.spot(scene, x, y, latest["attend"].radius / shrink[-1]))
    for tool, link in zip(_LINKS, (MustLink, CannotLink), strict=True):
        if pairs := [stroke.elements for stroke in strokes if stroke.tool == tool]:
            biases.append(link(pairs))
    return biases


def _preference(soft: dict[int, Array], marks: Array, verb: str) -> Preference:
    marked = set(np.unique(marks[marks > 0]).tolist())
    labels = [FIGURE, GROUND] if verb == "figure" or not marked else sorted(marked)
    if not set(soft) <= set(labels):
        raise InputError(
            f"class {min(set(soft) - set(labels))} has only soft strokes; give it a mark too"
        )
    maps = np.stack(
        [soft.get(label, np.zeros(marks.shape, np.float32)) for label in labels], axis=-1
    )
    return Preference(np.minimum(maps, 1), _SOFT_WEIGHT)


def _placed(stroke: Stroke, scene: Scene, shrink: Array) -> Array:
    points = np.array(stroke.points, float)
    return (points + 0.5) / shrink[:-3:-1] - 0.5 if isinstance(scene, Image) else points


def _footprint(stroke: Stroke, scene: Scene, shrink: Array) -> tuple[Any, Array]:
    """A window of the scene, and in it 1 - (distance to the stroke / radius)^2."""
    points = _placed(stroke, scene, shrink)
    points = np.r_[points, points[-1:]]
    if not isinstance(scene, Image):
        return slice(None), 1 - _nearest_to_points(
            points, *map(np.array, scene.plane("a brush"))
        ) / stroke.radius**2
    depth = int(stroke.slice // shrink[0])
    if len(scene.shape) == 3 and depth >= scene.shape[0]:
        raise InputError(f"a stroke is on slice {stroke.slice}, past the volume's end")
    # However thin the brush, it covers the pixel that it passes through.
    radii = np.maximum(
        stroke.radius / shrink[-1] * np.array([1, scene.spacing[-1] / scene.spacing[-2]]), 0.71
    )
    size = np.array(scene.shape[:-3:-1])
    low = np.clip(np.floor(points.min(axis=0) - radii), 0, size).astype(int)
    high = np.clip(np.ceil(points.max(axis=0) + radii) + 1, low, size).astype(int)
    window = (*[depth] * (len(scene.shape) == 3), slice(low[1], high[1]), slice(low[0], high[0]))
    squares = np.full((high - low)[::-1], 2, np.float32)
    _nearest_on_grid((points - low) / radii, radii, squares)
    return window, 1 - squares


@inlined
def _square_to_segment(points: Array, k: int, x: float, y: float) -> float:
    dx, dy = points[k + 1, 0] - points[k, 0], points[k + 1, 1] - points[k, 1]
    x, y = x - points[k, 0], y - points[k, 1]
    along = min(max((x * dx + y * dy) / (dx * dx + dy * dy + 1e-300), 0.0), 1.0)
    return (x - along * dx) ** 2 + (y - along * dy) ** 2


@kernel
def _nearest_to_points(points: Array, xs: Array, ys: Array) -> Array:
    squares = np.full(len(xs), np.inf)
    for k in range(len(points) - 1):
        for i in range(len(xs)):
            squares[i] = min(squares[i], _square_to_segment(points, k, xs[i], ys[i]))
    return squares


@kernel
def _nearest_on_grid(points: Array, radii: Array, squares: Array) -> None:
    """`points` are in radii. Only pixels near each segment are visited."""
    height, width = squares.shape
    for k in range(len(points) - 1):
        left, right = (
            min(points[k, 0], points[k + 1, 0]) - 1,
            max(points[k, 0], points[k + 1, 0]) + 1,
        )
        top, bottom = (
            min(points[k, 1], points[k + 1, 1]) - 1,
            max(points[k, 1], points[k + 1, 1]) + 1,
        )
        for y in range(int(max(top * radii[1], 0)), int(min(bottom * radii[1] + 1, height))):
            for x in range(int(max(left * radii[0], 0)), int(min(right * radii[0] + 1, width))):
                squares[y, x] = min(
                    squares[y, x], _square_to_segment(points, k, x / radii[0], y / radii[1])
                )
