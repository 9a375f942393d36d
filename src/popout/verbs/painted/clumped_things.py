"""Painted things that `figure` takes for one, since they lie in a clump of their like.

Their marks alone would share out the whole clump. If it is made of compact objects of one size,
each thing is just the objects that it was painted on.
"""

from contextlib import suppress

import numpy as np
from scipy import ndimage

from popout.bias.marks import Marks
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs.objects import objects

_ALIKE = 2.0  # The ratio of sizes.
_MADE_OF = 0.75  # The share of the clump that such objects cover.
_COMPACT = 0.6  # The share of an object that the largest ball within it covers.


def objects_like(scene: Scene, marked: list[Array]) -> Array | None:
    """With the things' marks as examples. None for a scene that `objects` does not take."""
    marks = np.zeros(scene.shape, np.uint8)
    marks.flat[np.concatenate(marked)] = 1
    if isinstance(scene, Image) and scene.has_features:
        scene = scene.with_features("colour")
    with suppress(InputError):
        return objects(scene, Marks(marks)).labels
    return None


def own_objects(
    scene: Image, found: Array, clump: Array, marks: Array, others: Array
) -> Array | None:
    """Which of the `clump`'s elements are the thing with these `marks`, if the objects tell."""
    ids, within = np.setdiff1d(found.flat[marks], 0), found.flat[clump]
    if not len(ids) or np.isin(found.flat[others], ids).any():
        return None
    sizes = np.bincount(found.ravel())
    is_alike = (within > 0) & (np.abs(np.log(sizes[within] / sizes[ids].max())) < np.log(_ALIKE))
    if is_alike.mean() < _MADE_OF or not all(_is_compact(scene, found == id) for id in ids):
        return None
    return np.isin(within, ids) | np.isin(clump, marks)


def _is_compact(scene: Image, own: Array) -> bool:
    own = np.pad(own[ndimage.find_objects(own.view(np.uint8))[0]], 1)
    radius = ndimage.distance_transform_edt(own, scene.spacing).max()
    ball = np.pi * radius**2 if own.ndim == 2 else 4 / 3 * np.pi * radius**3
    return bool(ball > _COMPACT * own.sum() * np.prod(scene.spacing))
