"""Painted things that lie in a clump of their like, all of which `figure` takes.

If the clump is made of compact parts of one size, each thing is just the parts that it was painted
on. The parts are told by the necks of the clump's outline, or by `objects`.
"""

import math
from contextlib import suppress

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from popout.bias.marks import Marks
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.methods.objects.roundness import BALL
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs.objects import objects

_ALIKE = 2.0  # The ratio of sizes.
_MADE_OF = 0.75  # The share of the clump that such parts cover.
_COMPACT = 0.6  # The share of a part that the largest ball within it covers.
_NECK = 0.65  # Of the thickest part's radius.
_FEWEST = 3  # Parts: two may be one thing's head and trunk.
_GLANCE = 20_000  # Elements.


def parts_at_necks(scene: Image, clump: Array) -> Array | None:
    """None if there are too few. `clump` holds flat indices."""
    if not len(clump):
        return None
    parts = np.zeros(scene.shape, np.int32)
    parts.flat[clump] = 1
    inside = parts[box := ndimage.find_objects(parts)[0]] > 0
    # A sample rules out most figures, and the result has to follow the pen.
    step = math.ceil((inside.size / _GLANCE) ** (1 / inside.ndim))
    for shape in (inside[(np.s_[::step],) * inside.ndim], inside):
        depths = _depths(scene, shape)
        cores, count = ndimage.label(depths > _NECK * depths.max())
        if count < _FEWEST:
            return None
    parts[box] = watershed(-depths, cores, mask=inside)
    return parts


def objects_like(scene: Scene, marked: list[Array]) -> Array | None:
    """With the things' marks as examples. None for a scene that `objects` does not take."""
    marks = np.zeros(scene.shape, np.uint8)
    marks.flat[np.concatenate(marked)] = 1
    if isinstance(scene, Image) and scene.has_features:
        scene = scene.with_features("colour")
    with suppress(InputError):
        return objects(scene, Marks(marks)).labels
    return None


def own_parts(
    scene: Image, clump: Array, marks: Array, rivals: list[Array], parts: Array | None
) -> Array | None:
    """The elements of the `clump` that are the thing with these `marks`, if the `parts` tell.
    `rivals` are the marks of other things."""
    if parts is None:
        return None
    ids, within = np.setdiff1d(parts.flat[marks], 0), parts.flat[clump]
    if not len(ids) or any(np.isin(parts.flat[each], ids).any() for each in rivals):
        return None
    sizes = np.bincount(parts.ravel())
    is_alike = (within > 0) & (np.abs(np.log(sizes[within] / sizes[ids].max())) < np.log(_ALIKE))
    if is_alike.mean() < _MADE_OF or not all(_is_compact(scene, parts == id) for id in ids):
        return None
    return clump[np.isin(within, ids) | np.isin(clump, marks)]


def _is_compact(scene: Image, part: Array) -> bool:
    radius = _depths(scene, part[ndimage.find_objects(part.view(np.uint8))[0]]).max()
    ball = BALL[part.ndim] * radius**part.ndim
    return bool(ball > _COMPACT * part.sum() * np.prod(scene.spacing))


def _depths(scene: Image, inside: Array) -> Array:
    depths = ndimage.distance_transform_edt(np.pad(inside, 1), scene.spacing)
    return depths[(np.s_[1:-1],) * inside.ndim]
