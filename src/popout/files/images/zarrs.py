"""Zarr arrays and OME-Zarr images, opened to be read a box at a time; and Zarr labels."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from popout.errors import InputError, missing_extra
from popout.files.images import ome_zarr
from popout.files.images.pictures import first_of, page_index
from popout.files.images.stored import ChannelAxis, StoredImage
from popout.scenes.description import Axis, Description
from popout.scenes.tiling import tile_shape

OWN_MARK = "popout"  # An attribute of what popout wrote, and so may replace.


def is_zarr(path: Path) -> bool:
    return path.is_dir() and any(
        (path / name).is_file() for name in ("zarr.json", ".zarray", ".zgroup")
    )


def zarr_module() -> Any:
    try:
        import zarr
    except ImportError:
        raise missing_extra("Zarr files need zarr", "scale") from None
    return zarr


def open_zarr(
    path: Path, page: int | None = None, channel_axis: ChannelAxis = "auto"
) -> StoredImage:
    root = zarr_module().open(path.resolve(), mode="r")
    images = ome_zarr.images_in(root)
    image = _opened(images[page_index(page, len(images))], channel_axis)
    return replace(image, notes=first_of(len(images), "images", page) + image.notes)


def _opened(node: Any, channel_axis: ChannelAxis) -> StoredImage:
    if hasattr(node, "shape"):
        return _plain(node, channel_axis)
    if ome_zarr.metadata_of(node).get("multiscales"):
        return ome_zarr.finest_level(node, channel_axis)
    arrays = sorted(node.array_keys())
    if len(arrays) != 1:
        raise InputError(
            f"it is a group of {', '.join(sorted(node)) or 'nothing'}; give the path of one "
            "image in it"
        )
    return _plain(node[arrays[0]], channel_axis)


def _plain(array: Any, channel_axis: ChannelAxis) -> StoredImage:
    given = getattr(array.metadata, "dimension_names", None) or array.attrs.get("_ARRAY_DIMENSIONS")
    axes = [Axis(ome_zarr.axis_name(name)) for name in given or [""]]
    if all(axis.name for axis in axes):
        # Photos keep their channels last, and microscopes first.
        description = Description(is_colour=axes[-1].name == "c")
        image = StoredImage.of(array, axes, channel_axis, description, squeeze=True)
    else:
        image = StoredImage.guessed(array, channel_axis, squeeze=True)
    steps = array.attrs.get("spacing") or [None] * array.ndim
    if len(steps) == array.ndim:
        steps = [step for step, role in zip(steps, image.roles, strict=True) if role == "s"]
    if len(steps) != len(image.shape):
        raise InputError(f"its spacing must be {len(image.shape)} numbers, not {steps}")
    return image.described(axes=tuple(map(Axis, image.description.axis_names, steps)))


def new_labels(
    path: Path, shape: tuple[int, ...], description: Description, dtype: Any
) -> StoredImage:
    """Zeros, in chunks of one tile each, so that workers never write to the same chunk.

    They are OME-Zarr if the input is, or has units or an offset; and else a plain array.
    """
    stored = description.ome_axes or (None,) * len(shape)

    def spread(own: Any, others: Any) -> list[Any]:
        values = iter(own)
        return [next(values) if axis is None else others(axis) for axis in stored]

    axes = spread(description.axes, lambda axis: axis)
    layout = {
        "shape": spread(shape, lambda axis: 1),
        "chunks": tuple(spread(tile_shape(shape), lambda axis: 1)),
        "dimension_names": [axis.name for axis in axes],
        "dtype": dtype,
        "fill_value": 0,
    }
    mark: dict[str, Any] = {OWN_MARK: "labels"}
    if description.ome_axes or any(axis.unit or axis.origin for axis in axes):
        attributes = mark | {"ome": ome_zarr.label_metadata(axes, description)}
        group = zarr_module().create_group(path.resolve(), attributes=attributes)
        array = group.create_array(ome_zarr.LEVEL, **layout)
    else:
        steps = [axis.step or usual for axis, usual in zip(axes, description.spacing, strict=True)]
        attributes = mark | {"spacing": steps}
        array = zarr_module().create_array(path.resolve(), attributes=attributes, **layout)
    return StoredImage(array, "".join(spread("sss", lambda axis: "-")), description)


def is_own(path: Path) -> bool:
    return is_zarr(path) and OWN_MARK in zarr_module().open(path, mode="r").attrs
