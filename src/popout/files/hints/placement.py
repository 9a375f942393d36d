"""Laying a hint's file on the scene's pixels, by the geometry that both files state."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.images.stored import StoredImage
from popout.scenes.description import Axis, Description, converted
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
            # A thin volume, whose last axis was taken for channels.
            return cls(StoredImage.guessed(stored.array, None), shape)
        if scene.time and stored.array.shape[2:] == (1, shape[0]) and stored.roles == "sssc":
            # A NIfTI file that does not say that its fourth axis is time.
            frames, axes = np.moveaxis(stored.array[:, :, 0], 2, 0), stored.description.axes[:2]
            stored = StoredImage.of(frames, [Axis("t"), *axes], "auto", stored.description)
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
    if stored.description.affine is not None and scene.affine is not None:
        scale = converted(1, scene.unit, stored.description.unit)
        affines = _scan_affine(stored.description), np.diag([scale] * 3 + [1]) @ _scan_affine(scene)
        return _by_affines(*affines, stored.shape, shape)
    if (matrix := _over_the_same_field(stored, shape, scene)) is not None:
        return matrix
    if axis_affines := _axis_affines(stored.description, scene, stored.shape == shape):
        return _by_affines(*axis_affines, stored.shape, shape)
    return _by_names(stored, shape, scene)


def _scan_affine(description: Description) -> Array:
    """A film's frames, which come first, stand in for the slices."""
    assert description.affine is not None
    return description.affine[:, [2, 0, 1, 3]] if description.time else description.affine


def _by_affines(
    own: Array, wanted: Array, own_shape: tuple[int, ...], shape: tuple[int, ...]
) -> Array | None:
    matrix = np.linalg.solve(own, wanted)
    # Scripts save masks with no position, which NumPy's users write as RAS and ITK's as LPS.
    is_unplaced = any(np.array_equal(np.sign(own), np.diag([s, s, 1, 1])) for s in (1, -1))
    if own_shape != shape:
        is_bare = is_unplaced and np.allclose(np.abs(own), np.eye(4))
        return None if is_bare and not np.allclose(np.abs(np.linalg.det(wanted)), 1) else matrix
    # With one shape, origin and orientation, unlike pixel sizes are a matter of calibration.
    if np.array_equal(np.sign(matrix.round(3)), np.eye(4)):
        return None
    if is_unplaced and min(_shares(matrix, shape, shape)) < 1:
        return None
    if is_unplaced and (np.diag(matrix).round(3) < 0).any():
        raise InputError(
            "its affine has no position, as from np.eye(4), yet fits the image mirrored, so either "
            "could be meant; save it with the image's own affine and voxel order, or as .npy"
        )
    return matrix


def _by_names(stored: StoredImage, shape: tuple[int, ...], scene: Description) -> Array | None:
    """With x along x and y along y, if both files name their axes and the sizes then agree."""
    own = stored.description
    follows_scene = stored.may_follow_scene and stored.shape == shape
    if follows_scene or not (own.has_named_axes and scene.has_named_axes):
        return None
    # Time is matched with z, and a plane gets a z of length 1.
    names, wanted = (f"{each.axis_names}z".replace("t", "z")[:3] for each in (own, scene))
    order = [wanted.index(name) for name in names]
    is_same = order == [0, 1, 2] and stored.shape == shape
    if is_same or (_padded(shape)[order] != _padded(stored.shape)).any():
        return None
    return np.eye(4)[[*order, 3]]


def _over_the_same_field(
    stored: StoredImage, shape: tuple[int, ...], scene: Description
) -> Array | None:
    """For a calibrated file with no origin, which spans the image at another resolution."""
    own = stored.description
    is_comparable = own.unit and scene.unit and sorted(own.axis_names) == sorted(scene.axis_names)
    if not is_comparable or any(axis.origin is not None for axis in own.axes):
        return None
    order = [scene.axis_names.index(name) for name in own.axis_names]
    sizes = np.take(shape, order)
    scales = np.take(scene.spacing, order) * converted(1, scene.unit, own.unit) / own.spacing
    scales = np.where(sizes == stored.shape, 1, scales)
    is_spanned = (np.abs(sizes * scales - stored.shape) < np.maximum(scales, 1) - _NUDGE).all()
    if (scales == 1).all() or not is_spanned:
        return None
    matrix, rows = np.eye(4)[[*_padded(order, 2), 3]], range(len(order))
    matrix[rows, order], matrix[rows, 3] = scales, (scales - 1) / 2
    return matrix


def _axis_affines(
    own: Description, scene: Description, same_shape: bool
) -> tuple[Array, Array] | None:
    """From the indices of each to one space, if the steps and origins of their axes give one."""
    own_placed, scene_placed = (
        any(axis.origin is not None for axis in each.axes) for each in (own, scene)
    )
    if (
        own.affine is not None
        or scene.affine is not None
        or sorted(own.axis_names) != sorted(scene.axis_names)
        or not own_placed
        or (same_shape and not (scene_placed or scene.starts_at_zero))
    ):
        return None
    if own.starts_at_zero and own.unit is None and set(own.spacing) == {1}:
        # Without a calibration, ImageJ's origin counts the image's own pixels.
        scene = replace(scene, axes=tuple(map(_in_pixels, scene.axes)))
    affines = np.eye(4), np.eye(4)
    for affine, description in zip(affines, (own, scene), strict=True):
        for column, axis in enumerate(description.axes):
            row = own.axis_names.index(axis.name)
            axis = axis.in_unit(own.axes[row].unit)
            affine[:, column] = np.eye(4)[row] * (axis.step or 1)
            affine[row, 3] = axis.origin or 0
    return affines


def _in_pixels(axis: Axis) -> Axis:
    return (
        axis
        if axis.name == "t"
        else Axis(axis.name, 1, None, (axis.origin or 0) / (axis.step or 1))
    )
