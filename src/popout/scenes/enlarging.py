"""Finer pixels for the outlines of small things. The greys on a border place it to a fraction of a
pixel, which a mask on the image's own pixels forgets."""

import numpy as np
import PIL.Image

from popout.engine.arrays import Array

_RADIUS = 9.0  # In pixels. The notches of smaller things are lost among the pixels' own steps.
_LONG = 1.5  # So are those along a pixel's side that is this many times as long as its other.


def factors_for(steps: Array, radius: float) -> Array:
    """For each axis of a picture, by how much to enlarge it. A volume stays as it is."""
    is_coarse = (steps > radius / _RADIUS) | (steps >= _LONG * steps.min())
    return 1 + (is_coarse & (len(steps) == 2))


def enlarged(values: Array, factors: Array) -> Array:
    """Along the leading axes."""
    if values.ndim > len(factors):
        return np.stack([enlarged(plane, factors) for plane in np.moveaxis(values, -1, 0)], -1)
    height, width = np.multiply(values.shape, factors).tolist()
    picture = PIL.Image.fromarray(values.astype(np.float32))
    return np.array(picture.resize((width, height), PIL.Image.Resampling.LANCZOS), values.dtype)
