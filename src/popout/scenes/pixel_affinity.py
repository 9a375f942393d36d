"""The affinity of pixels: from the data's own scales, or by the papers' formulas."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array, Sparse
from popout.engine.limits import check_dense
from popout.engine.sparse import canonical, entry_rows, with_entries
from popout.errors import InputError
from popout.problem import Affinity
from popout.scenes import grid
from popout.scenes.axes import principal_axes
from popout.scenes.falloff import REACH, REPULSION_RATIO, mexican_hat

FLOOR = 1e-3  # Added to each weight, so that no pixel is cut off.
_FEATURE_AXES = 12
# Repulsion has to reach past the next pixel, so pixels are also linked this many steps apart.
_REPULSION_RANGES = (2, 4, 7, 11, 16)
_REPULSION_DISTANCE = 10.0  # The scale, in pixels, on which those links fade.


@dataclass(frozen=True)
class PixelScales:
    """What the user set by hand; `Image` describes each."""

    value_scale: float | None = None
    distance_scale: float | None = None
    radius: float | None = None
    floor: float | None = None
    repulsion: bool = False
    repulsion_scale: float | None = None

    def __post_init__(self) -> None:
        if self.floor is not None and not 0 <= self.floor <= 1:
            raise InputError(f"floor must lie between 0 and 1, not {self.floor}")

    def times(self, side: int) -> "PixelScales":
        """For blocks of this side, which then reach as many neighbours as the pixels do."""
        return replace(
            self,
            distance_scale=self.distance_scale and self.distance_scale * side,
            radius=self.radius and self.radius * side,
        )


def pixel_affinity(
    values: Array, kept: Array | None, spacing: Array, given: PixelScales
) -> Affinity:
    if given == PixelScales(repulsion=True):
        return _hat_from_the_data(values, kept, spacing)
    offsets = _offsets(values.shape[:-1], kept, spacing, given)
    squares, kinds = grid.differences(values, kept, offsets)
    lengths, distance = np.linalg.norm(offsets * spacing, axis=1), given.distance_scale
    # 1/h^2 makes the graph approximate the same continuum at any spacing.
    closeness = (
        (spacing.min() / lengths) ** 2 if distance is None else np.exp(-((lengths / distance) ** 2))
    )
    scale = given.value_scale or _typical_step(squares)
    scales = {"value_scale": scale} | ({} if distance is None else {"distance_scale": distance})
    loops = 0.0 if distance is None else 1.0
    if given.repulsion:
        far = given.repulsion_scale or REPULSION_RATIO * scale
        if far <= scale:
            raise InputError(f"repulsion_scale ({far:g}) must be above value_scale ({scale:g})")
        hat = mexican_hat(squares.data, scale, far) * (1 if distance is None else closeness[kinds])
        signed = Affinity.signed(with_entries(squares, hat))
        return replace(
            signed, loops=loops * (1 - scale / far), scales=scales | {"repulsion_scale": far}
        )

    weights = squares.data
    weights *= -1 / scale**2
    np.exp(weights, out=weights)
    weights += (0 if given.value_scale else FLOOR) if given.floor is None else given.floor
    weights *= closeness.take(kinds)
    return Affinity(with_entries(squares, weights), loops, scales=scales)


def _typical_step(squares: Sparse) -> float:
    return math.sqrt(squares.data.sum() / max(squares.nnz, 1)) or 1.0


def _hat_from_the_data(values: Array, kept: Array | None, spacing: Array) -> Affinity:
    """The Mexican hat at a few ranges, plus attraction between adjacent pixels.

    The hat alone would as soon split noise into its bright and dark halves as find a region.
    """
    adjacent = grid.differences(values, kept, grid.nearest_offsets(len(spacing)))[0]
    step, offsets = _typical_step(adjacent), _far_offsets(len(spacing))
    squares, kinds = grid.differences(values, kept, offsets)
    lengths = np.linalg.norm(offsets * spacing, axis=1) / spacing.min()
    closeness = lengths**1.5 * np.exp(-((lengths / _REPULSION_DISTANCE) ** 2))  # Far ones are few.
    near, far = step / 2, REPULSION_RATIO * step / 2
    hat = with_entries(squares, mexican_hat(squares.data, near, far) * closeness[kinds])
    local = with_entries(adjacent, np.exp(-adjacent.data / (2 * step) ** 2) + FLOOR)
    signed = canonical(hat + local * (1.5 * abs(hat).sum() / (local.sum() or 1) or 1))
    return replace(Affinity.signed(signed), scales={"value_scale": near, "repulsion_scale": far})


def _far_offsets(ndim: int) -> Array:
    return np.concatenate([grid.nearest_offsets(ndim) * times for times in _REPULSION_RANGES])


def with_features(
    graph: Affinity, features: Array, shape: tuple[int, ...], kept: Array | None
) -> Affinity:
    """Attraction that also weakens where the features change."""
    axes = principal_axes(features.reshape(-1, features.shape[-1]), _FEATURE_AXES)
    planes = (features @ axes).astype(np.float32)
    zoom = (*np.divide(shape, features.shape[:-1]), 1)
    values = ndimage.zoom(planes, zoom, order=1, mode="nearest", grid_mode=True).reshape(
        -1, planes.shape[-1]
    )
    values = values if kept is None else values[kept.ravel()]
    edges, starts = graph.attraction, entry_rows(graph.attraction)
    squares = np.sum(
        [(plane[starts] - plane[edges.indices]) ** 2 for plane in values.T.copy()], axis=0
    )
    gains = np.exp(-squares / (squares.sum() / max(edges.nnz, 1) or 1)) + 0.01
    return replace(graph, attraction=with_entries(edges, edges.data * gains))


def _offsets(
    shape: tuple[int, ...], kept: Array | None, spacing: Array, given: PixelScales
) -> Array:
    radius = given.radius or (given.distance_scale and REACH * given.distance_scale)
    if radius:
        if radius >= np.linalg.norm((np.array(shape) - 1) * spacing):
            check_dense(
                math.prod(shape) if kept is None else int(kept.sum()), "give a smaller radius"
            )
        return grid.offsets_within(radius, spacing, shape)
    nearest = grid.nearest_offsets(len(shape))
    return np.r_[nearest, _far_offsets(len(shape))] if given.repulsion else nearest
