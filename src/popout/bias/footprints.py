"""Which elements a brush covers."""

from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import inlined, kernel


def on_points(path: Array, radius: float, x: Array, y: Array) -> Array:
    """For each point, 1 - (distance to the path / radius)^2."""
    return 1 - _nearest_to_points(np.r_[path, path[-1:]], np.array(x), np.array(y)) / radius**2


def on_pixels(path: Array, radii: Array, shape: tuple[int, ...]) -> tuple[tuple[Any, ...], Array]:
    """A window of a picture, and the same in it. The path and the radii are (x, y)."""
    # However thin the brush, it covers the pixel that it passes through.
    radii, size = np.maximum(radii, 0.71), np.array(shape[::-1])
    low = np.clip(np.floor(path.min(axis=0) - radii), 0, size).astype(int)
    high = np.clip(np.ceil(path.max(axis=0) + radii) + 1, low, size).astype(int)
    squares = np.full((high - low)[::-1], 2, np.float32)
    _nearest_on_grid((np.r_[path, path[-1:]] - low) / radii, radii, squares)
    return (slice(low[1], high[1]), slice(low[0], high[0])), 1 - squares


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
