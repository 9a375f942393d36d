"""The confidence of merged groups. Doubt about which piece an element lies in is no doubt about
its class, and would ask for paint where none is needed."""

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import dijkstra

from popout.engine.arrays import Array
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs.results import Grouping


def without_seams(pieces: Grouping, classes: Array) -> Array:
    """The confidence, with 1 wherever another piece of the class is nearer than any other class."""
    scene, confidence = pieces.scene, pieces.confidence.copy()
    for piece in np.unique(pieces.labels[(confidence < 1) & (classes > 0)]):
        inside = pieces.labels == piece
        whole = classes == classes.flat[inside.argmax()]
        if (siblings := whole & ~inside).any():
            rivals = ~whole & (classes > 0)
            confidence[inside & (_steps_to(scene, siblings) < _steps_to(scene, rivals))] = 1
    return confidence


def _steps_to(scene: Scene, goal: Array) -> Array:
    """From each element, over pixels or edges."""
    if not goal.any():
        return np.full(scene.shape, np.inf)
    if isinstance(scene, Image):
        return ndimage.distance_transform_cdt(~goal)
    sources = np.flatnonzero(scene.gather(goal, "a group"))
    edges = scene.affinity() > 0
    steps = dijkstra(edges, directed=False, indices=sources, unweighted=True, min_only=True)
    return scene.scatter(steps)
