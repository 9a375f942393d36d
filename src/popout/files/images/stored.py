"""An image as its file stores it: which axes span the scene, and which hold channels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.scenes.checks import numeric
from popout.scenes.description import Axis, Description
from popout.scenes.tiling import Tile

ChannelAxis = int | str | None


@dataclass(frozen=True)
class StoredImage:
    """`array` is NumPy's or Zarr's. `roles` has a letter for each of its axes: s for the scene's, c
    for channels and - for neither."""

    array: Any
    roles: str
    description: Description
    indices: Array | None = None  # Of a palette image.
    notes: tuple[str, ...] = ()
    # Whether, as a hint, it may be in the order of the scene's array, whatever its axes are named.
    may_follow_scene: bool = False

    @classmethod
    def of(
        cls,
        array: Any,
        axes: Sequence[Axis],
        channel_axis: ChannelAxis,
        description: Description,
        squeeze: bool = False,
    ) -> "StoredImage":
        """From all the `axes` as the file gives them. `squeeze` drops spare ones of length 1."""
        numeric(np.zeros(0, array.dtype), "the image")
        own = ["c" if axis.name == "c" else "s" for axis in axes]
        roles = _chosen(own, array.shape, channel_axis)
        if roles != own:
            description = _with_other_channels(description, own, roles)
        for k, n in enumerate(array.shape):
            is_spare = squeeze and n == 1 and axes[k].name not in ("x", "y")
            if is_spare and roles[k] == "s" and roles.count("s") > 2:
                roles[k] = "-"
        if roles.count("s") not in (2, 3) or 0 in array.shape:
            raise InputError(
                f"an image has 2 or 3 non-empty axes beside its channels, not shape {array.shape}; "
                "save one time point, or give --channel-axis"
            )
        image = cls(array, "".join(roles), description)
        names = description.channel_names
        space = [axis for axis, role in zip(axes, roles, strict=True) if role == "s"]
        return image.described(
            axes=_named(space),
            has_named_axes=_named(space) == tuple(space),
            is_colour=description.is_colour and image.channels in (3, 4),
            channel_names=names if len(names) == image.channels and all(names) else (),
        )

    @classmethod
    def guessed(cls, array: Any, channel_axis: ChannelAxis, squeeze: bool = False) -> "StoredImage":
        """From the shape of an array that says nothing about itself."""
        shape, is_guess = array.shape, channel_axis == "auto"
        if is_guess:
            most = 4 if len(shape) == 3 else max(4, min(shape, default=0))
            channel_axis = -1 if len(shape) > 2 and shape[-1] <= most else None
        image = cls.of(array, [Axis("")] * len(shape), channel_axis, Description(), squeeze)
        if is_guess and channel_axis is None and len(image.shape) == 3:
            return replace(image, notes=("a volume; --channel-axis reads one axis as channels",))
        return image.described(is_colour=image.channels == 3 or (image.channels == 4 and is_guess))

    def described(self, **fields: Any) -> "StoredImage":
        return replace(self, description=replace(self.description, **fields))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(n for n, role in zip(self.array.shape, self.roles, strict=True) if role == "s")

    @property
    def channels(self) -> int:
        return math.prod(self.array.shape) // math.prod(self.shape)

    def index(self, within: Sequence[Any]) -> tuple[Any, ...]:
        """Into `array`, from an index into the scene."""
        spans = iter(within)
        return tuple(
            0 if role == "-" else next(spans, slice(None)) if role == "s" else slice(None)
            for role in self.roles
        )

    def __getitem__(self, box: Tile) -> Array:
        return self.array[self.index(box)]

    def __setitem__(self, box: Tile, values: Array) -> None:
        self.array[self.index(box)] = values

    def read(self, box: Tile = ()) -> Array:
        """The box, or everything, with channels last."""
        space = [k for k, role in enumerate(self.roles.replace("-", "")) if role == "s"]
        values = np.moveaxis(self[box], space, range(len(space)))
        return values.reshape(*values.shape[: len(space)], self.channels)


def in_order(array: Array, description: Description, names: str) -> tuple[Array, Description]:
    """With its axes in the order of a format's `names`. Channels stay last."""
    if not description.has_named_axes:
        return array, description
    order = np.argsort([names.index(name) for name in description.axis_names])
    axes = tuple(description.axes[k] for k in order)
    # An unknown step is taken from the last axis, which may now be another.
    spacing = tuple(description.spacing[k] for k in order)
    return array.transpose(*order, -1), replace(description, axes=axes).with_spacing(spacing)


def _chosen(own: list[str], shape: tuple[int, ...], channel_axis: ChannelAxis) -> list[str]:
    """The roles that the user asks for. To them, the file's own channels are the last axis."""
    if channel_axis == "auto" or (channel_axis == -1 and "c" in own):
        return list(own)
    roles = ["-" if (role, n) == ("c", 1) else "s" for role, n in zip(own, shape, strict=True)]
    if isinstance(channel_axis, int | np.integer) and -len(shape) <= channel_axis < len(shape):
        roles[channel_axis] = "c"
    elif channel_axis is not None:
        raise InputError(f"channel_axis={channel_axis!r} is not an axis of shape {shape}")
    return roles


def _with_other_channels(description: Description, own: list[str], roles: list[str]) -> Description:
    description = replace(description, is_colour=False, channel_names=())
    space = [role for role, was in zip(roles, own, strict=True) if was == "s"]
    if "c" not in space[:2]:
        return description
    # A scan's geometry follows the two axes that are left.
    order = [*np.delete(range(3), space.index("c")), space.index("c"), 3]
    affine = description.affine
    return replace(description, header=None, affine=None if affine is None else affine[:, order])


def _named(axes: list[Axis]) -> tuple[Axis, ...]:
    """By their places, where the file's own names do not make a plane, a volume or a film."""
    given = [axis.name for axis in axes]
    if sorted(given) in ([*"xy"], [*"xyz"]) or given == [*"txy"]:
        return tuple(axes)
    names = "tyx" if given[0] == "t" and len(axes) == 3 else "zyx"[-len(axes) :]
    return tuple(
        replace(axis, name=name) if (axis.name == "t") == (name == "t") else Axis(name)
        for axis, name in zip(axes, names, strict=True)
    )
