"""Which figure marks widen what was found, and which point at an object of their own."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.problem import FIGURE, Problem
from popout.scenes.image import connected_parts
from popout.scenes.patch import patch_of
from popout.scenes.tiling import widened

_LONG = 3.5  # The length of a mark, in typical radii.


def widening_marks(problem: Problem, found: Array) -> Array:
    """The figure marks that widen clumps, which are then cut as usual: those whose path lies partly
    on what was `found`, and those that are long enough to cross several objects."""
    if not (is_marked := problem.pinned_to(FIGURE).reshape(found.shape)).any():
        return is_marked
    marks, steps = connected_parts(is_marked), patch_of(problem).steps
    paths = marks * brush_paths(marks, steps)
    sides = np.array([[s.stop - s.start for s in box] for box in ndimage.find_objects(paths)])
    long = np.flatnonzero(np.linalg.norm(sides * steps, axis=1) > _LONG) + 1
    return np.isin(marks, np.r_[long, paths[(paths > 0) & found]])


def brush_paths(marks: Array, steps: Array) -> Array:
    """Where the middle of the brush went, in these numbered marks. Its rim may overshoot."""
    paths = np.zeros(marks.shape, bool)
    for label, tight in enumerate(ndimage.find_objects(marks), 1):
        box = widened(tight, 1, marks.shape)[0]
        depths = ndimage.distance_transform_edt(own := marks[box] == label, steps)
        paths[box] |= own & (depths > ndimage.maximum_filter(depths, 5) - 0.9 * steps.min())
    return paths
