"""The size, place, shape and intensities of an image's groups.

Sums are taken tile by tile, so that a group may be of any size. Shapes come from scikit-image's
region properties, which need each group whole.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from skimage.measure import regionprops

from popout.engine.arrays import Array
from popout.levels.tiled import Tiled
from popout.methods.objects.roundness import BALL
from popout.scenes.tiling import Tile, corner, tile_shape, tiles

_LARGEST_BOX = 30_000_000  # Pixels. The shape of a group that spans more is left out.
_SHAPES = {
    2: ("length", "width", "eccentricity", "angle", "perimeter", "solidity"),
    3: ("length", "width", "thickness"),
}


def region_table(image: Tiled, labels: Any) -> pd.DataFrame:
    """`labels` gives an array for a box."""
    said, ndim = image.description, len(image.shape)
    parts = pd.concat(image.map("measuring", _sums, [(t, labels) for t in tiles(image.shape)]))
    ways = {name: name[0] if name[0] in ("min", "max") else "sum" for name in parts.columns}
    sums = parts.groupby(level=0).agg(ways)
    counts = sums["pixels", 0].to_numpy()
    lows, highs = (sums[each].to_numpy() for each in ("min", "max"))
    starts, stops = lows[:, :ndim].astype(int), highs[:, :ndim].astype(int) + 1
    axes = said.axis_names or "zyx"[-ndim:]
    steps = np.array(image.spacing)
    if said.time is not None:
        steps[0] = said.time.step or 1
    size = counts * steps.prod()
    table: dict[str, Any] = {"label": sums.index, "size": size, "pixels": counts}
    table["unit"] = said.unit or ("pixel" if set(image.spacing) == {1} else "")
    order, means = (
        np.argsort([name.replace("t", "~") for name in axes]),
        sums["sum"].to_numpy() / counts[:, None],
    )
    for suffix, values in (("", means[:, :ndim]), ("0", starts), ("1", stops)):
        table |= {axes[a] + suffix: values[:, a] * steps[a] for a in order}
    table["on_edge"] = (starts == 0).any(axis=1) | (stops == image.shape).any(axis=1)
    if said.time is None:
        table["diameter"] = 2 * (size / BALL[ndim]) ** (1 / ndim)
        table |= _shapes(image, labels, sums.index.to_numpy(), starts, stops)
    for c, name in enumerate(_channel_names(image), ndim):
        scatter = (
            parts["scatter", c]
            + parts["pixels", 0]
            * (parts["sum", c] / parts["pixels", 0] - means[sums.index.get_indexer(parts.index), c])
            ** 2
        )
        table |= {
            f"mean{name}": means[:, c],
            f"std{name}": np.sqrt(scatter.groupby(level=0).sum().to_numpy() / counts),
            f"min{name}": lows[:, c],
            f"max{name}": highs[:, c],
            f"total{name}": means[:, c] * counts,
        }
    return pd.DataFrame(table).reset_index(drop=True)


def _channel_names(image: Tiled) -> list[str]:
    count, names = len(image.levels[0]), image.description.channel_names
    if image.is_colour:
        names = ("red", "green", "blue", "alpha")[:count]
    if len(set(names)) != count:
        names = tuple(f"channel{c + 1}" for c in range(count))
    return ["_intensity"] if count == 1 else [f"_{name}" for name in names]


def _sums(image: Tiled, tile: Tile, labels: Any) -> pd.DataFrame:
    """By label. The columns are a statistic and a number, for each axis and then each channel."""
    own = labels[tile]
    on = np.nonzero(own)
    places = np.column_stack(on) + corner(tile)
    groups = pd.DataFrame(np.c_[places, image.stored(tile)[on]].astype(float)).groupby(own[on])
    found = {name: getattr(groups, name)() for name in ("sum", "min", "max")}
    found["scatter"] = groups.var(ddof=0).mul(sizes := groups.size(), axis=0)
    return pd.concat(found | {"pixels": sizes.to_frame(0)}, axis=1)


def _shapes(image: Tiled, labels: Any, ids: Array, starts: Array, stops: Array) -> dict[str, Array]:
    """A job takes the small groups that start in one tile, or else one large group."""
    ndim, sides = len(image.shape), np.array(tile_shape(image.shape))
    is_small = (stops - starts <= sides / 2).all(axis=1)
    keys = np.c_[starts // sides, ids * ~is_small]
    fits = np.flatnonzero(np.prod(stops - starts, axis=1, dtype=float) <= _LARGEST_BOX)
    jobs = np.unique(keys[fits], axis=0, return_inverse=True)[1].ravel()
    batches = [fits[rows] for rows in pd.Series(jobs).groupby(jobs).indices.values()]
    boxes = (
        tuple(map(slice, starts[b].min(0).tolist(), stops[b].max(0).tolist())) for b in batches
    )
    tasks = [(box, labels, ids[batch]) for box, batch in zip(boxes, batches, strict=True)]
    found = np.full((len(ids), len(_SHAPES[ndim])), np.nan)
    for batch, rows in zip(batches, image.map("measuring", _described, tasks), strict=True):
        found[batch] = rows
    return dict(zip(_SHAPES[ndim], found.T, strict=True))


def _described(image: Tiled, box: Tile, labels: Any, ids: Array) -> list[list[float]]:
    own = labels[box]
    ranks = np.searchsorted(ids, own).clip(max=len(ids) - 1)
    regions = regionprops((ranks + 1) * (ids[ranks] == own), spacing=image.spacing)
    return [_shape(region, image.spacing) for region in regions]


def _shape(region: Any, spacing: tuple[float, ...]) -> list[float]:
    # scikit-image's own lengths fail on a flat object in a volume.
    inertias, ndim = np.array(region.inertia_tensor_eigvals), len(spacing)
    variances = np.maximum(inertias.sum() / (ndim - 1) - inertias[::-1], 0)
    lengths = (2 * np.sqrt((ndim + 2) * variances)).tolist()
    if ndim == 3:
        return lengths
    perimeter = region.perimeter if spacing[0] == spacing[1] else math.nan
    angle = (math.degrees(region.orientation) - 90) % 180
    return [*lengths, region.eccentricity, angle, perimeter, region.solidity]
