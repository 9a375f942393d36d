"""Laying a hint's file on the scene's pixels, by the geometry that both files state."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.stored import StoredImage
from popout.scenes.description import Description, converted
from popout.scenes.tiling import Tile

_LEAST_SHARED = 0.25  # Of the smaller field of view.
_NUDGE = 1e-4  # Pixels. Rounding then falls the same way in every tile.


@dataclass(frozen=True)
class Placed:
    """A file as it lies on a scene of `shape`.

    `matrix` leads from the scene's indices to the file's, both padded to three, or is None if they
    are the same. What the file does not cover reads as `outside`. With `is_sparse`, a value other
    than 0 reaches its nearest pixel even if the file is finer than the scene.
    """

    stored: StoredImage
    shape: tuple[int, ...]
    matrix: Array | None = None
    outside: float = 0
    is_sparse: bool = False

    @classmethod
    def on(cls, stored: StoredImage, shape: tuple[int, ...], scene: Description) -> "Placed":
        if stored.shape != shape == stored.array.shape and stored.description.affine is None:
            # A thin volume, which passed for channels.
            return cls(StoredImage.guessed(stored.array, None), shape)
        matrix = _matrix(stored, shape, scene)
        if matrix is None and stored.shape != shape:
            sizes = [" x ".join(map(str, each[::-1])) for each in (stored.shape, shape)]
            raise InputError(
                f"it is {sizes[0]} pixels, but the image is {sizes[1]}: its shape is "
                f"{stored.shape}, and no geometry says where it lies"
            )
        if matrix is not None and max(_shares(matrix, shape, stored.shape)) < _LEAST_SHARED:
            raise InputError(
                "its origin and axes place it mostly outside the image; save it with the image's "
                "geometry"
            )
        return cls(stored, shape, matrix)

    @property
    def is_whole(self) -> bool:
        """Whether it covers every pixel of the scene."""
        return self.matrix is None or _shares(self.matrix, self.shape, self.stored.shape)[0] == 1

    def whole(self) -> "Placed":
        if not self.is_whole:
            raise InputError("its origin and size leave a part of the image uncovered")
        return self

    def read(self, box: Tile = ()) -> Array:
        """The box of the scene, or everything, with channels last."""
        if self.matrix is None:
            return self.stored.read(box)
        spans = [
            range(n)[span] for span, n in zip(box or [slice(None)] * 3, self.shape, strict=False)
        ]
        first, sizes = _padded([span.start for span in spans], 0), _padded([*map(len, spans)])
        corners = itertools.product(*zip(first - 0.5, first + sizes - 0.5, strict=True))
        reach = _moved(self.matrix, np.array([*corners]))
        low, high = np.clip(
            [np.floor(reach.min(axis=0)), np.ceil(reach.max(axis=0)) + 1],
            0,
            _padded(self.stored.shape),
        ).astype(int)
        # SciPy has no half-precision floats.
        dtype = self.stored.array.dtype.newbyteorder("=")
        dtype = np.result_type(dtype, np.float32) if self.outside or dtype.kind == "f" else dtype
        result = np.full((self.stored.channels, *sizes), self.outside, dtype)
        if (high > low).all():
            values = self.stored.read(tuple(map(slice, low, high))).reshape(*(high - low), -1)
            local = self.matrix.copy()
            local[:3, 3] = _moved(self.matrix, first) - low + _NUDGE
            for channel, target in zip(np.moveaxis(values, -1, 0), result, strict=True):
                self._sample(channel.astype(dtype), local, target)
        return np.moveaxis(result, 0, -1).reshape(*map(len, spans), -1)

    def _sample(self, values: Array, matrix: Array, target: Array) -> None:
        ndimage.affine_transform(
            values, matrix, 0, target.shape, target, 0, "grid-constant", self.outside
        )
        if self.is_sparse:
            marked = np.argwhere(values)
            places = np.round(_moved(np.linalg.inv(matrix), marked)).astype(int)
            inside = ((places >= 0) & (places < target.shape)).all(axis=1)
            at, source = tuple(places[inside].T), tuple(marked[inside].T)
            target[at] = np.where(target[at], target[at], values[source])


def check_reached(own: Array, placed: Array) -> None:
    """From the ids in a file of marks, and those that reached the scene."""
    for id in np.setdiff1d(own, np.append(placed, 0))[:1]:
        raise InputError(f"by its origin and axes, every mark {id:g} lies outside the image")


def _padded(values: list[int] | tuple[int, ...], filler: int = 1) -> Array:
    return np.array([*values, filler][:3])


def _moved(matrix: Array, places: Array) -> Array:
    return places @ matrix[:3, :3].T + matrix[:3, 3]


def _shares(matrix: Array, scene: tuple[int, ...], own: tuple[int, ...]) -> tuple[float, float]:
    """How much of the scene lies in the file, and how much of the file in the scene."""

    def share(matrix: Array, source: Array, target: Array) -> float:
        samples = np.linspace(0, 1, 16)[np.indices((16,) * 3).reshape(3, -1).T] * (source - 1)
        places = _moved(matrix, samples) + 0.5 + _NUDGE
        return float(((places >= 0) & (places < target)).all(axis=1).mean())

    one, other = _padded(scene), _padded(own)
    return share(matrix, one, other), share(np.linalg.inv(matrix), other, one)


def _matrix(stored: StoredImage, shape: tuple[int, ...], scene: Description) -> Array | None:
    """None if the file is to be taken pixel for pixel."""
    same_shape = stored.shape == shape
    if (affines := _affines(stored.description, scene, same_shape)) is None:
        return None
    own, wanted = affines
    matrix = np.linalg.solve(own, wanted)
    # Scripts save masks with no position, which NumPy's users write as RAS and ITK's as LPS.
    is_unplaced = any(np.array_equal(np.sign(own), np.diag([s, s, 1, 1])) for s in (1, -1))
    if not same_shape:
        is_bare = is_unplaced and np.allclose(np.abs(own), np.eye(4))
        return None if is_bare and not np.allclose(np.abs(np.linalg.det(wanted)), 1) else matrix
    # With one shape, origin and orientation, unlike pixel sizes are a matter of calibration.
    if np.array_equal(np.sign(matrix.round(3)), np.eye(4)):
        return None
    return None if is_unplaced and min(_shares(matrix, shape, shape)) < 1 else matrix


def _affines(own: Description, scene: Description, same_shape: bool) -> tuple[Array, Array] | None:
    """From the indices of each to one space, if both state where they lie in it."""
    if own.affine is not None and scene.affine is not None:
        return own.affine, np.diag([*[converted(1, scene.unit, own.unit)] * 3, 1]) @ scene.affine
    own_placed, scene_placed = (
        any(axis.origin is not None for axis in each.axes) for each in (own, scene)
    )
    if (
        own.affine is not None
        or scene.affine is not None
        or sorted(own.axis_names) != sorted(scene.axis_names)
        or not own_placed
        or (same_shape and not scene_placed)
    ):
        return None
    affines = np.eye(4), np.eye(4)
    for affine, description in zip(affines, (own, scene), strict=True):
        for column, axis in enumerate(description.axes):
            row = own.axis_names.index(axis.name)
            axis = axis.in_unit(own.axes[row].unit)
            affine[:, column] = np.eye(4)[row] * (axis.step or 1)
            affine[row, 3] = axis.origin or 0
    return affines
