"""A picture's edges as evenly spaced edgels."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.scenes.image import Image
from popout.scenes.reduction import Reduction

_WORKING_PIXELS = 500_000
_BLUR = 1.5  # In pixels.
_STRIDE = 3  # Pixels from one edgel to the next.
_FAINTEST = 0.15  # Beside the strong edges, at the 99th percentile.


def detect_edgels(image: Image) -> tuple[Array, Array, Array]:
    """Positions, angles and contrasts of the ridges of the colour gradient (Di Zenzo, 1986)."""
    if len(image.shape) != 2:
        raise InputError(f"edgels come from a 2-D picture, not one of shape {image.shape}")
    reduction = Reduction.to_fit(image.shape, (1.0, 1.0), _WORKING_PIXELS)
    colours, kept = reduction.masked_means(image.colours, image.mask)
    dy, dx = (
        ndimage.gaussian_filter(colours, _BLUR, order, axes=(0, 1)) for order in ((1, 0), (0, 1))
    )
    xx, xy, yy = ((a * b).sum(axis=-1) for a, b in ((dx, dx), (dx, dy), (dy, dy)))
    strength = np.sqrt((xx + yy + np.hypot(xx - yy, 2 * xy)) / 2)
    inside = ndimage.minimum_filter(kept, 9)
    rows, columns = np.nonzero(
        inside & (strength > max(_FAINTEST * np.quantile(strength, 0.99), 1e-3))
    )

    normals = np.arctan2(2 * xy, xx - yy)[rows, columns] / 2
    across, places = np.array([np.sin(normals), np.cos(normals)]), np.array([rows, columns])
    behind, ahead = (
        ndimage.map_coordinates(strength, places + side * across, order=1, mode="nearest")
        for side in (-1, 1)
    )
    here = strength[rows, columns]
    ridge = np.flatnonzero((here >= behind) & (here > ahead))
    if not len(ridge):
        raise InputError("the picture has no edges")
    # Of each small square, keep the ridge pixel nearest to its middle.
    ridge = ridge[np.argsort(np.abs(places[:, ridge] % _STRIDE - 1).sum(axis=0), kind="stable")]
    chosen = ridge[np.unique(places[:, ridge] // _STRIDE, axis=1, return_index=True)[1]]
    peaks = (behind - ahead)[chosen] / (2 * (behind - 2 * here + ahead)[chosen])
    yx = (places[:, chosen] + peaks * across[:, chosen] + 0.5).T * reduction.factors - 0.5
    return yx[:, ::-1], (normals[chosen] + np.pi / 2) % np.pi, here[chosen]
