"""Marks that show a model where painted objects end.

Taught by a dab in each object and a stroke far from them, a model puts the borders halfway between,
and its objects swell and join. Paint on both sides of a border teaches better than a found outline.
"""

import math

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.problem import GROUND
from popout.scenes.image import Image
from popout.scenes.tiling import widened

_BESIDE = 0.5  # Of an object's radius: ground paint within this shows its border.


def with_outlines(scene: Image, marks: Array, grounds: set[int], found: Array) -> Array:
    """Each `found` object that has paint on it, and no ground paint beside it, is filled with its
    class and ringed with ground."""
    is_ground, added = np.isin(marks, list(grounds)), np.zeros_like(marks)
    is_told = (marks > 0) & ~is_ground & (found > 0)
    boxes = ndimage.find_objects(found)
    for id, label in dict(zip(found[is_told], marks[is_told], strict=True)).items():
        box = boxes[id - 1]
        radius = np.mean(np.multiply(found[box].shape, scene.spacing)) / 2
        margins = [math.ceil(radius / step) for step in scene.spacing]
        window = widened(box, margins, found.shape)[0]
        distances = ndimage.distance_transform_edt(found[window] != id, scene.spacing)
        if not is_ground[window][distances <= _BESIDE * radius].any():
            added[window][(distances <= radius) & (found[window] == 0)] = GROUND
            added[window][distances == 0] = label
    return np.where(marks > 0, marks, added if scene.mask is None else added * scene.mask)
