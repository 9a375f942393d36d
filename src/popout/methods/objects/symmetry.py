"""Mirror symmetry, which tools and animals have and chance heaps lack."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array

_SYMMETRIC = 0.82  # The share of a shape that its mirror image covers.
_SPINE = 0.75  # The share of its axis that lies on it.


def is_symmetric(own: Array, steps: Array, along_spine: bool = False) -> bool:
    """About either of its two axes; or only about the long one, where that runs along the shape
    and not between two that lie side by side."""
    across, along, spine = mirrored_shares(own, steps)
    return (
        across > _SYMMETRIC and spine > _SPINE if along_spine else max(across, along) > _SYMMETRIC
    )


def mirrored_shares(own: Array, steps: Array) -> tuple[float, float, float]:
    """What it covers of its mirror images about its long axis and its short one; and of the long
    axis itself."""
    own = ndimage.binary_fill_holes(own)
    centre = (places := np.argwhere(own) * steps).mean(axis=0)
    across, along = np.linalg.eigh((offsets := places - centre).T @ offsets)[1].T

    def covered(points: Array) -> float:
        return float(ndimage.map_coordinates(own * 1.0, (points / steps).T, order=0).mean())

    def mirrored(axis: Array) -> float:
        return covered(places - 2 * np.outer(offsets @ axis, axis))

    return mirrored(across), mirrored(along), covered(centre + np.outer(offsets @ along, along))
