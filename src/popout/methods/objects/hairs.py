"""Hairs, scratches and the lines of a grid, which run across stouter things."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.scenes.image import connected_parts

_STUB = 4.0  # In combs: the length of what may be a thing's own tip or corner.


def thin_parts(chosen: Array, steps: Array, comb: float) -> tuple[Array, Array]:
    """Numbers for what no disc of the radius `comb` reaches from within; and each one's extent."""
    cores = ndimage.distance_transform_edt(chosen, steps) > comb
    gaps = ndimage.distance_transform_edt(~cores, steps) if cores.any() else np.inf
    parts = connected_parts(chosen & (gaps > comb + steps.min()))
    sides = [[span.stop - span.start for span in box] for box in ndimage.find_objects(parts)]
    return parts, np.r_[0, np.linalg.norm(np.reshape(sides, (-1, 2)) * steps, axis=1)]


def combed(chosen: Array, steps: Array, comb: float) -> Array:
    parts, extents = thin_parts(chosen, steps, comb)
    return chosen & (extents < _STUB * comb)[parts]
