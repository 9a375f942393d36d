"""Zarr arrays and OME-Zarr images, read a box at a time; and Zarr labels."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.scenes.checks import numeric
from popout.scenes.tiling import Tile, tile_shape

ZARR = ".zarr"
OWN_MARK = "popout"  # An attribute of the arrays that popout wrote, and so may replace.


def is_zarr(path: Path) -> bool:
    return path.is_dir() and any(
        (path / name).is_file() for name in ("zarr.json", ".zarray", ".zgroup")
    )


def zarr_module() -> Any:
    try:
        import zarr
    except ImportError:
        raise InputError(
            'Zarr files need zarr: run pip install ".[scale]" in popout\'s folder'
        ) from None
    return zarr


@dataclass(frozen=True)
class StoredImage:
    """`roles` has a letter for each stored axis: s for space, c for channels and - for neither."""

    array: Any
    roles: str
    spacing: tuple[float, ...]
    is_colour: bool

    @classmethod
    def open(cls, path: Path, channel_axis: int | str | None = "auto") -> "StoredImage":
        array, names, scales = _finest(zarr_module().open(path.resolve(), mode="r"))
        shape = array.shape
        if channel_axis != "auto":
            names = ["s"] * len(shape)
            if channel_axis is not None:
                if not (isinstance(channel_axis, int) and -len(shape) <= channel_axis < len(shape)):
                    raise InputError(
                        f"channel_axis={channel_axis!r} is not an axis of shape {shape}"
                    )
                names[channel_axis] = "c"
        elif names is None:
            has_channels = len(shape) > 3 or (len(shape) == 3 and shape[-1] <= 4)
            names = ["s"] * (len(shape) - has_channels) + ["c"] * has_channels
        roles = ["c" if name in ("c", "channel", "channels") else "s" for name in names]
        for axis in range(len(shape)):
            if roles[axis] == "s" and shape[axis] == 1 and roles.count("s") > 2:
                roles[axis] = "-"
        if roles.count("s") not in (2, 3) or roles.count("c") > 1 or 0 in shape:
            raise InputError(
                f"an image has 2 or 3 non-empty axes beside its channels, not shape {shape}; save "
                "one time point"
            )
        if len(scales) == len(shape):
            scales = [scale for scale, role in zip(scales, roles, strict=True) if role == "s"]
        channels = shape[roles.index("c")] if "c" in roles else 1
        is_colour = channels == 3 or (channels == 4 and channel_axis == "auto" and roles[-1] == "c")
        image = cls(array, "".join(roles), tuple(scales) or (1.0,) * roles.count("s"), is_colour)
        numeric(np.zeros(0, array.dtype), "the image")
        return image

    @classmethod
    def beside(cls, path: Path, shape: tuple[int, ...]) -> "StoredImage":
        """One value for each pixel of an image of `shape`."""
        stored = cls.open(path)
        if stored.array.shape == shape:
            return replace(stored, roles="s" * len(shape))
        if stored.shape != shape or stored.array.size != np.prod(shape):
            raise InputError(f"its shape is {stored.array.shape}, but the scene's is {shape}")
        return stored

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(n for n, role in zip(self.array.shape, self.roles, strict=True) if role == "s")

    def read(self, box: Tile = ()) -> Array:
        """The box, or everything, with channels last."""
        spans = iter(box)
        index = tuple(
            0 if role == "-" else next(spans, slice(None)) if role == "s" else slice(None)
            for role in self.roles
        )
        values, place = self.array[index], self.roles.replace("-", "").find("c")
        return values[..., None] if place < 0 else np.moveaxis(values, place, -1)


def _finest(node: Any) -> tuple[Any, list[str] | None, list[float]]:
    """The array, with its axes' names and steps where they are given."""
    if hasattr(node, "shape"):
        names = getattr(node.metadata, "dimension_names", None) or node.attrs.get(
            "_ARRAY_DIMENSIONS"
        )
        known = names and all(
            str(name).lower() in ("t", "c", "channel", "channels", *"zyx") for name in names
        )
        return (
            node,
            [name.lower() for name in names] if known else None,
            node.attrs.get("spacing", []),
        )
    pyramids = node.attrs.get("ome", node.attrs).get("multiscales")
    if not pyramids:
        arrays = sorted(node.array_keys())
        if len(arrays) != 1:
            raise InputError(
                f"it is a group of {', '.join(sorted(node)) or 'nothing'}; give the path of one "
                "array in it"
            )
        return _finest(node[arrays[0]])
    level = pyramids[0]["datasets"][0]
    axes = [
        axis if isinstance(axis, str) else "c" if axis.get("type") == "channel" else axis["name"]
        for axis in pyramids[0].get("axes", "tczyx")
    ]
    scales = [
        step["scale"] for step in level.get("coordinateTransformations", []) if "scale" in step
    ]
    return node[level["path"]], axes, scales[0] if scales else []


def new_array(path: Path, shape: tuple[int, ...], spacing: tuple[float, ...], dtype: Any) -> Any:
    """Zeros, in chunks of one tile each, so that workers never write to the same chunk."""
    return zarr_module().create_array(
        path.resolve(),
        shape=shape,
        chunks=tile_shape(shape),
        dtype=dtype,
        fill_value=0,
        dimension_names=list("zyx"[-len(shape) :]),
        attributes={OWN_MARK: "labels", "spacing": list(spacing)},
    )


def is_own(path: Path) -> bool:
    return is_zarr(path) and OWN_MARK in zarr_module().open(path, mode="r").attrs
