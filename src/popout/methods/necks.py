"""Among objects that touch, the ones that the figure marks mean."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.scenes.image import Image

_NECK = 0.65  # Of the marked object's radius.


def without_neighbours(problem: Problem, found: Outcome | None) -> Outcome:
    """What has a body of its own beyond a neck, and no mark, is a separate thing."""
    scene = problem.nodes
    assert isinstance(scene, Image) and found is not None
    if len(problem.together) or problem.pins is None:
        return found
    # The pixels' contrast shows the necks, except where the hints have changed a label.
    changed = np.zeros(scene.size, bool) if found.corrected is None else found.corrected
    leaning, marks = (
        np.where(changed, 2 * (found.labels == FIGURE) - 1, problem.leaning),
        problem.pins == FIGURE,
    )
    parts = scene.parts((leaning > 0) | marks)
    figure = scene.scatter(np.isin(parts, parts[marks]))
    if figure.all() or not marks.any():
        return found
    bounds = ndimage.find_objects(figure.view(np.uint8))[0]
    box = tuple(slice(max(span.start - 1, 0), span.stop + 1) for span in bounds)
    figure, marked = figure[box], scene.scatter(marks)[box]
    depths = ndimage.distance_transform_edt(figure, scene.spacing)
    near = ndimage.distance_transform_edt(~marked, scene.spacing) <= depths
    bodies, count = ndimage.label(depths > _NECK * depths[near].max())
    if count < 2:
        return found
    things, others = watershed(-depths, bodies, mask=figure), np.zeros(scene.shape, bool)
    others[box] = (things > 0) & ~np.isin(things, things[marked])
    dropped = scene.gather(others, "the figure")
    return replace(
        found, labels=np.where(dropped, GROUND, found.labels), corrected=dropped | changed
    )
