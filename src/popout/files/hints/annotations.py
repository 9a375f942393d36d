"""What a COCO or labelme file says about one picture."""

import base64
import functools
import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageDraw

from popout.bias.marks import is_ground
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.datasets.instances import by_name
from popout.files.datasets.outlines import filled
from popout.files.datasets.run_lengths import decoded
from popout.files.suffixes import name_key

_STROKE = 3  # The width of labelme's lines and points, in pixels.
_IGNORED = "__ignore__"
_LEAST_POINTS = {"polygon": 3, "rectangle": 2, "circle": 2, "line": 2, "mask": 2}
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Annotation:
    name: str
    corners: tuple[float, ...] | None  # x0, y0, x1, y1, if it is one whole thing.
    draw: Callable[[], Array] | None  # Its mask, unless it is only a box.


@dataclass(frozen=True)
class Annotations:
    found: list[Annotation]
    ids: dict[str, int]  # Of each class, by its name.
    is_whole: bool  # Whether what it leaves out is ground.

    @property
    def things(self) -> list[Annotation]:
        return [each for each in self.found if not is_ground(each.name)]

    @property
    def boxed(self) -> list[str]:
        """The classes of those that are only a box."""
        return sorted({each.name for each in self.found if not each.draw})

    @property
    def classes(self) -> dict[str, int]:
        """The ids for a data set, which lists no ground."""
        own = {name: id for name, id in self.ids.items() if not is_ground(name)}
        return own if self.is_whole else by_name(own)


def annotations_of(path: Path, source: Path | None, shape: Shape) -> Annotations:
    """Those of the picture in the file `source`."""
    document = _parsed(path)
    if "shapes" in document:
        if source and document.get("imagePath") and not _is_for(source, path, document):
            named = PureWindowsPath(document["imagePath"]).name
            raise InputError(f"it is for the picture {named}, not {source.name}")
        _check_size(document.get("imageHeight"), document.get("imageWidth"), shape)
        found = _from_shapes(document["shapes"], shape)
        return Annotations(found, by_name(each.name for each in found), is_whole=False)
    if (image := _entry(document, source)) is None:
        raise InputError(f"it does not list {source.name if source else 'just one picture'}")
    _check_size(image.get("height"), image.get("width"), shape)
    names = {each["id"]: str(each["name"]) for each in document["categories"]}
    own = document["by_image"].get(image["id"], [])
    found = [_from_coco(each, names[each["category_id"]], shape) for each in own]
    return Annotations(found, {name: id for id, name in names.items()}, is_whole=True)


def has_annotations(path: Path, source: Path) -> bool:
    if "shapes" in (document := _parsed(path)):
        return _is_for(source, path, document) and bool(document["shapes"])
    image = _entry(document, source)
    return image is not None and image["id"] in document["by_image"]


def _is_for(source: Path, path: Path, document: dict[str, Any]) -> bool:
    """A labelme file that was renamed with its picture still holds the old name."""
    stems = path.stem, PureWindowsPath(document.get("imagePath") or "").stem
    return any(name_key(stem) in map(name_key, (source.name, source.stem)) for stem in stems)


def _parsed(path: Path) -> dict[str, Any]:
    status = path.stat()
    return _indexed(path.resolve(), status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=2)
def _indexed(path: Path, *stamp: int) -> dict[str, Any]:
    """Every picture of a folder asks for the same file."""
    document = json.loads(path.read_bytes())
    keys = set(document) if isinstance(document, dict) else set()
    if "shapes" in keys:
        return document
    if not keys >= {"images", "annotations", "categories"}:
        raise InputError(
            "it is neither COCO nor labelme; what popout paint saves goes with --hints"
        )
    by_image: dict[Any, list[Any]] = {}
    by_stem: dict[str, list[Any]] = {}
    for each in document["annotations"]:
        by_image.setdefault(each["image_id"], []).append(each)
    for each in document["images"]:
        by_stem.setdefault(name_key(PureWindowsPath(each["file_name"]).stem), []).append(each)
    return document | {"by_image": by_image, "by_stem": by_stem}


def _entry(document: dict[str, Any], source: Path | None) -> Any:
    """The image of that stem whose path ends most like the source's."""
    if source is None:
        return document["images"][0] if len(document["images"]) == 1 else None

    def likeness(image: Any) -> tuple[bool, ...]:
        pairs = zip(PureWindowsPath(image["file_name"]).parts[::-1], own[::-1], strict=False)
        return tuple(first == second for first, second in pairs)

    own = source.absolute().parts
    ranked = sorted(document["by_stem"].get(name_key(source.stem), []), key=likeness)
    if len(ranked) > 1 and likeness(ranked[-1]) == likeness(ranked[-2]):
        raise InputError(f"it lists several pictures named {source.name}")
    return ranked[-1] if ranked else None


def _check_size(height: int | None, width: int | None, shape: Shape) -> None:
    if len(shape) != 2:
        raise InputError("COCO and labelme files are for 2-D images")
    if height and width and (height, width) != shape:
        raise InputError(f"it is for {width} x {height} pixels, not {shape[1]} x {shape[0]}")


def _from_coco(entry: dict[str, Any], name: str, shape: Shape) -> Annotation:
    corners, outline = None, entry.get("segmentation")
    if entry.get("bbox") and not entry.get("iscrowd"):
        x, y, width, height = entry["bbox"]
        corners = (x, y, x + width, y + height) if width and height else None

    def draw() -> Array:
        assert outline
        if isinstance(outline, dict):
            return decoded(outline["counts"], shape)
        masks = (filled(np.reshape(ring, (-1, 2)), shape) for ring in outline)
        return functools.reduce(np.logical_or, masks)

    return Annotation(name, corners, draw if outline else None)


def _from_shapes(entries: list[Any], shape: Shape) -> list[Annotation]:
    """Shapes of one label and one `group_id` are one thing."""
    groups: dict[Any, list[Annotation]] = {}
    for number, entry in enumerate(entries, 1):
        if entry["label"] != _IGNORED:
            key = number if entry.get("group_id") is None else (entry["label"], entry["group_id"])
            groups.setdefault(key, []).append(_from_labelme(entry, number, shape))
    return list(map(_joined, groups.values()))


def _joined(parts: list[Annotation]) -> Annotation:
    boxes = np.array([each.corners for each in parts if each.corners])
    corners = (*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)) if len(boxes) else None
    draws = [each.draw for each in parts if each.draw]

    def draw() -> Array:
        return functools.reduce(np.logical_or, (each() for each in draws))

    return Annotation(parts[0].name, corners, draw if draws else None)


def _from_labelme(entry: dict[str, Any], number: int, shape: Shape) -> Annotation:
    kind, points = entry.get("shape_type") or "polygon", np.array(entry.get("points") or [], float)
    called = f"shape {number}, the {kind} {entry['label']!r},"
    if len(points) < _LEAST_POINTS.get(kind, 1):
        raise InputError(f"{called} has {'too few' if len(points) else 'no'} points")
    if kind == "mask" and not entry.get("mask"):
        raise InputError(f"{called} has no data")
    if kind == "circle":
        radius = np.linalg.norm(points[1] - points[0])
        points = np.array([points[0] - radius, points[0] + radius])
    # A mask's second point is its last pixel.
    corners = (*points.min(axis=0).tolist(), *(points.max(axis=0) + (kind == "mask")).tolist())
    is_stroke = kind in ("point", "points", "line", "linestrip")
    if not is_stroke and (corners[0] == corners[2] or corners[1] == corners[3]):
        raise InputError(f"{called} has no {'width' if corners[0] == corners[2] else 'height'}")
    draw = None if kind == "rectangle" else partial(_drawn, kind, points, entry.get("mask"), shape)
    return Annotation(str(entry["label"]), None if is_stroke else corners, draw)


def _drawn(kind: str, points: Array, mask: Any, shape: Shape) -> Array:
    if kind in ("polygon", "oriented_rectangle"):
        return filled(points, shape)
    pen = PIL.ImageDraw.Draw(sheet := PIL.Image.new("L", (shape[1], shape[0])))
    if kind == "circle":
        pen.ellipse(points.ravel().tolist(), 1)
    elif kind in ("line", "linestrip"):
        pen.line(points.ravel().tolist(), 1, _STROKE)
    elif kind in ("point", "points"):
        for point in points.tolist():
            pen.circle(point, _STROKE // 2, 1)
    elif kind == "mask":
        with PIL.Image.open(io.BytesIO(base64.b64decode(mask))) as patch:
            sheet.paste(patch.convert("L"), (int(points[0, 0]), int(points[0, 1])))
    else:
        raise InputError(f"labelme's shape {kind!r} is not known")
    return np.asarray(sheet) > 0
