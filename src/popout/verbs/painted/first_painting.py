"""What a scene that nobody has painted starts from."""

from dataclasses import replace

import numpy as np

from popout.evidence.plain_ground import looks_like_objects
from popout.files.hints.painting import Painting
from popout.scenes.edgels import Edgels
from popout.scenes.image import Image
from popout.scenes.reduction import Reduction
from popout.scenes.scene import Scene

# Of the variance among 48 x 48 blocks, the share that is left among 4 x 4. Most slides of tissue
# have less, and 99 in 100 photos more.
_EVEN = 0.13


def verbs_for(scene: Scene) -> tuple[str, ...]:
    has_objects = isinstance(scene, Image) and not (scene.source and scene.source.time)
    return ("figure", *["objects"] * has_objects, "groups")


def first_painting(scene: Scene, shared: Painting | None = None) -> Painting:
    """Its folder's settings as far as they suit it, or else the verb that does."""
    if shared is not None and shared.verb in verbs_for(scene):
        verb = shared.verb
    elif not isinstance(scene, Image):
        verb = "figure" if isinstance(scene, Edgels) else "groups"
    else:
        is_scan = scene.source is not None and scene.source.affine is not None
        may_be_many = "objects" in verbs_for(scene) and not is_scan
        verb = "objects" if may_be_many and scene.coarse.remembered(_shows_many) else "figure"
    painting = replace(shared or Painting(()), shape=scene.shape, verb=verb)
    if len(scene.shape) != 2:
        painting = replace(painting, features="colour", object_model=None)
    return painting if isinstance(scene, Image) else replace(painting, model=None)


def _shows_many(scene: Image) -> bool:
    """Many things on a plain ground, or so many that they fill the picture evenly."""
    if (
        (is_plain := scene.remembered(looks_like_objects))
        or len(scene.shape) > 2
        or min(scene.shape) < 96
    ):
        return is_plain

    def variance(count: int) -> float:
        blocks = Reduction(scene.shape, tuple(-(-side // count) for side in scene.shape))
        means, kept = blocks.masked_means(scene.colours, scene.mask)
        return float(np.var(means[kept], axis=0).sum())

    return variance(4) < _EVEN * variance(48)
