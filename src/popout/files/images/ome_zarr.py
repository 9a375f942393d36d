"""OME-Zarr's metadata: versions up to 0.6 are read, and 0.5 is written."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from popout.errors import InputError
from popout.files.images.stored import ChannelAxis, StoredImage
from popout.scenes.description import Axis, Description, unit_in_full, unit_named

LEVEL = "0"  # The path of the labels' only level.
_NAMES = {name: name for name in "tczyx"} | {"time": "t", "channel": "c", "channels": "c"}
_TYPES = {"t": "time", "c": "channel"}
_PLAIN = ("identity", "scale", "translation")


def axis_name(given: object) -> str:
    return _NAMES.get(str(given).lower(), "")


def metadata_of(node: Any) -> Any:
    return node.attrs.get("ome", node.attrs)


def images_in(root: Any) -> list[Any]:
    """The images that bioformats2raw put under a root; or else the root itself."""
    if "bioformats2raw.layout" not in metadata_of(root):
        return [root]
    listed = metadata_of(root["OME"]).get("series") if "OME" in root else None
    paths = listed or sorted(filter(str.isdecimal, root.group_keys()), key=int)
    return [root[path] for path in paths] or [root]


def finest_level(group: Any, channel_axis: ChannelAxis) -> StoredImage:
    said = metadata_of(group)
    pyramid = said["multiscales"][0]
    level = pyramid["datasets"][0]
    listed, steps = _geometry(pyramid, level)
    scale, origin = np.ones(len(listed)), np.zeros(len(listed))
    for step in steps:
        if step["type"] not in _PLAIN or not (step["type"] == "identity" or step["type"] in step):
            raise InputError(f"its {step['type']} is not given as a scale or a shift in numbers")
        scale = scale * step.get("scale", 1)
        origin = origin * step.get("scale", 1) + step.get("translation", 0)
    axes = [_axis(*each) for each in zip(listed, scale.tolist(), origin.tolist(), strict=True)]
    names = [str(each.get("label") or "") for each in said.get("omero", {}).get("channels", ())]
    description = Description(channel_names=tuple(names))
    image = StoredImage.of(group[level["path"]], axes, channel_axis, description, squeeze=True)
    # An axis that is left out stays in the labels with a length of 1, under a name of its own.
    free = set("tczyx") - set(image.description.axis_names)
    kept = [
        None if role == "s" else axis
        for axis, role in zip(axes, image.roles, strict=True)
        if role == "s" or (axis.name in free and [each.name for each in axes].count(axis.name) == 1)
    ]
    return image.described(ome_axes=tuple(kept))


def _geometry(pyramid: Any, level: Any) -> tuple[Any, list[Any]]:
    """The axes, and the transformations from the level's indices to them."""
    own, shared = (each.get("coordinateTransformations") or [] for each in (level, pyramid))
    if "coordinateSystems" not in pyramid:
        return pyramid.get("axes", "tczyx"), [*_flat(own + shared)]
    # From 0.6 on, a level leads to a named system, and others may follow from that.
    systems = {system["name"]: system["axes"] for system in pyramid["coordinateSystems"]}
    name = _end(own[0], "output")
    for onward in shared:
        is_plain = all(step["type"] in _PLAIN for step in _flat([onward]))
        if is_plain and _end(onward, "input") == name and _end(onward, "output") in systems:
            return systems[_end(onward, "output")], [*_flat([*own, onward])]
    return systems[name], [*_flat(own)]


def _end(step: Any, side: str) -> str | None:
    """The name of the system there, if that is one of the image's own."""
    end = step[side]
    return end if isinstance(end, str) else None if end.get("path") else end.get("name")


def _flat(steps: list[Any]) -> Iterator[Any]:
    for step in steps:
        yield from _flat(step["transformations"]) if step["type"] == "sequence" else [step]


def _axis(given: Any, step: float, origin: float) -> Axis:
    given = {"name": given} if isinstance(given, str) else given
    kind, name = given.get("type"), axis_name(given["name"])
    if kind not in (None, "space", "array"):
        name = "t" if kind == "time" else "c"
    return Axis(name, step or None, unit_named(given.get("unit")), origin)


def label_metadata(axes: list[Axis], description: Description) -> dict[str, Any]:
    listed, scale, usual = [], [], description.spacing[-1]
    for axis in axes:
        is_guessed = axis.step is None and axis.name not in _TYPES
        unit = description.unit if is_guessed else axis.unit
        entry = {"name": axis.name, "type": _TYPES.get(axis.name, "space")}
        listed.append(entry | ({"unit": unit_in_full(unit)} if unit else {}))
        scale.append(usual if is_guessed else axis.step or 1.0)
    steps = [
        {"type": "scale", "scale": scale},
        {"type": "translation", "translation": [axis.origin or 0.0 for axis in axes]},
    ]
    level = {"path": LEVEL, "coordinateTransformations": steps}
    pyramid = {"name": "labels", "axes": listed, "datasets": [level]}
    return {"version": "0.5", "multiscales": [pyramid], "image-label": {}}
