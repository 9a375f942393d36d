"""Split groups, each solved again as a scene of its own, with the hints that lie in it.

The whole scene's solve takes the parts for one class. With one group more, it would seek the new
border anywhere, and move the others.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from popout.bias.bias import Bias
from popout.bias.links import CannotLink, MustLink
from popout.bias.marks import Marks
from popout.bias.preference import Preference
from popout.bias.stroke import LINKS, Stroke
from popout.bias.strokes import SOFT_WEIGHT, elements_of, layers_of
from popout.engine.arrays import Array
from popout.scenes.graph import Graph
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs.groups import groups
from popout.verbs.results import Grouping


def wholes_of(strokes: Sequence[Stroke], scene: Scene) -> dict[int, int]:
    """For each marked class that was split off, the class that it is a part of at first."""
    splits = [stroke for stroke in strokes if stroke.tool == "split"]
    marked = set(np.unique(layers_of(strokes, scene)[0]).tolist()) if splits else set()
    wholes: dict[int, int] = {}
    for split in splits:
        whole = wholes.get(split.parent, split.parent)
        if {split.label, split.parent} <= marked and split.label not in (whole, *wholes.values()):
            wholes[split.label] = whole
    return wholes


def with_splits(
    result: Grouping, strokes: Sequence[Stroke], over: Array | None, wholes: dict[int, int]
) -> Grouping:
    scene, labels, confidence = result.scene, result.labels.copy(), result.confidence.copy()
    for whole in set(wholes.values()):
        inside = labels == whole
        family = sorted([whole, *(part for part, own in wholes.items() if own == whole)])
        hints = _hints_within(scene, strokes, over, inside, family)
        if isinstance(scene, Image):
            features = "colour" if scene.features is None else scene.features
            part = Image(scene.pixels, -1, scene.spacing, inside, features, rgb=scene.is_colour)
            found = groups(part, *hints)
            parts, sureness = found.labels[inside], found.confidence[inside]
        else:
            nodes = scene.gather(inside, "a group")
            found = groups(Graph(scene.affinity()[nodes][:, nodes]), *hints, method="pinned")
            parts, sureness = found.labels, found.confidence
        labels[inside] = np.where(parts > 0, parts, whole)
        confidence[inside] = np.minimum(confidence[inside], sureness)
    return replace(result, labels=labels, confidence=confidence, _recut=None)


def _hints_within(
    scene: Scene, strokes: Sequence[Stroke], over: Array | None, inside: Array, family: list[int]
) -> list[Bias]:
    """For the image with `inside` as its mask, or for the graph of those nodes alone."""
    is_image = isinstance(scene, Image)
    marks, soft = layers_of(strokes, scene, over)
    marks = marks * (inside & np.isin(marks, family))
    kept = ... if is_image else inside
    hints: list[Bias] = [Marks(marks[kept])]
    if any(soft[label][inside].any() for label in soft.keys() & family):
        maps = np.stack([soft.get(label, np.zeros(scene.shape)) for label in family], axis=-1)
        hints.append(Preference(np.minimum(maps, 1)[kept], SOFT_WEIGHT))
    for tool, link in zip(LINKS, (MustLink, CannotLink), strict=True):
        lines = elements_of([each for each in strokes if each.tool == tool], scene)
        if pairs := [ends for ends in lines if len(ends) == 2 and inside.flat[ends].all()]:
            hints.append(link(pairs if is_image else np.searchsorted(inside.nonzero()[0], pairs)))
    return hints
