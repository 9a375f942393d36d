"""Among objects that touch, the ones that the figure marks mean."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from popout.engine.arrays import Array
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.scenes.image import Image
from popout.scenes.tiling import Tile

_NECK = 0.65  # A neck is narrower than this share of the marked object's radius.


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
    to_marks = ndimage.distance_transform_edt(~marked, scene.spacing)
    radius = depths[to_marks <= depths].max()
    bodies, count = ndimage.label(depths > _NECK * radius)
    if count < 2:
        return found
    things = watershed(-depths, bodies, mask=figure)
    meant = np.isin(things, things[marked])
    if (figure & ~meant).any():
        meant &= _is_nearer_the_marks(scene, box, meant, to_marks, radius)
    labels = scene.scatter(found.labels).copy()
    labels[box][figure] = np.where(meant, FIGURE, GROUND)[figure]
    others = np.zeros(scene.shape, bool)
    others[box] = figure & ~meant
    corrected = changed | scene.gather(others, "the figure")
    return replace(found, labels=scene.gather(labels, "labels"), corrected=corrected)


def _is_nearer_the_marks(
    scene: Image, box: Tile, meant: Array, to_marks: Array, radius: float
) -> Array:
    """In a clump, a neighbour may show no neck, but only a peak of its own."""
    colours, sizes = scene.steady_colours, radius / np.array(scene.spacing)
    heights = np.linalg.norm(
        colours[box] - np.median(colours.reshape(-1, colours.shape[-1]), axis=0), axis=-1
    )
    heights = ndimage.gaussian_filter(heights, sizes / 3)
    peaks = (
        meant
        & (heights == ndimage.maximum_filter(heights * meant, np.ceil(2 * sizes)))
        & (to_marks > 1.3 * radius)
    )
    return (
        to_marks <= ndimage.distance_transform_edt(~peaks, scene.spacing) if peaks.any() else meant
    )
