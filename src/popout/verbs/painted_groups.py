"""`groups` for a painting. Its splits and merges act on the groups that were found, and so leave
all the others exactly as they are, which links and another k do not."""

from dataclasses import replace
from typing import Any

import numpy as np

from popout.bias.bias import Bias
from popout.bias.marks import Marks
from popout.bias.object_model import ObjectModel
from popout.bias.stroke import LINKS
from popout.bias.strokes import biases_of, elements_of, layers_of, nodes_at
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.painting import Painting
from popout.problem import GROUND
from popout.scenes.graph import Graph
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs.groups import groups
from popout.verbs.model import Model
from popout.verbs.painted_names import is_own_name
from popout.verbs.results import Grouping
from popout.verbs.things import heard


def painted_groups(
    scene: Scene,
    painting: Painting,
    biases: tuple[Bias, ...],
    model: Bias | None,
    options: dict[str, Any],
) -> Grouping:
    shown = painting.shown
    has_splits = any(stroke.tool == "split" for stroke in shown)
    marks = layers_of(shown, scene)[0] if has_splits else np.zeros(0, int)
    wholes = _wholes(painting, set(np.unique(marks).tolist()))
    merges = elements_of([stroke for stroke in shown if stroke.tool == "merge"], scene)
    strokes = [replace(s, label=wholes[s.label]) if s.label in wholes else s for s in shown]
    hints = [*biases, *biases_of(strokes, scene, "groups")]
    count = len({id for hint in hints for id in hint.marked_ids()})
    hints = heard(hints, model if count > 1 or isinstance(model, Model) else None)
    is_set = options.get("k") or options.get("resolution", 1) != 1
    has_model = any(isinstance(hint, Model | ObjectModel) for hint in hints)
    if painting.verb == "groups" and painting.k and not (is_set or has_model):
        options = options | {"k": max(painting.k - len(wholes) + len(merges), count, 1)}
    result = groups(scene, *hints, **options)
    marked = {id for hint in hints for id in hint.marked_ids()}
    labels = _off_taken_ids(result, painting, marked, set(wholes))
    result = replace(result, _hints=(*hints, Marks(marks)) if wholes else tuple(hints))
    marked |= set(wholes)
    for whole in set(wholes.values()):
        family = [whole, *(part for part, own in wholes.items() if own == whole)]
        labels = _split(scene, labels, labels == whole, marks * np.isin(marks, family))
    for ends in merges:
        # A class outlives a group that has none.
        ids = sorted(filter(None, labels.flat[ends].tolist()), key=lambda id: id not in marked)
        labels = np.where(np.isin(labels, ids), ids[0], labels) if ids else labels
    if wholes or merges:
        _check_links(scene, painting, labels)
    return result if labels is result.labels else replace(result, labels=labels, _recut=None)


def _wholes(painting: Painting, marked: set[int]) -> dict[int, int]:
    """For each marked class that was split off, the class that it is a part of at first."""
    wholes: dict[int, int] = {}
    for stroke in (stroke for stroke in painting.shown if stroke.tool == "split"):
        whole = wholes.get(stroke.parent, stroke.parent)
        if {stroke.label, stroke.parent} <= marked and stroke.label not in (
            whole,
            *wholes.values(),
        ):
            wholes[stroke.label] = whole
    return wholes


def _off_taken_ids(
    result: Grouping, painting: Painting, marked: set[int], parts: set[int]
) -> Array:
    """Groups that nobody marked keep off the ids of named classes, which a folder shares."""
    taken = {id for id, name in painting.names.items() if is_own_name(name)}
    taken |= marked | parts | ({GROUND} if taken and isinstance(result.scene, Image) else set())
    others = np.setdiff1d(np.flatnonzero(np.bincount(result.labels.ravel())), [0, *marked])
    if taken.isdisjoint(others.tolist()):
        return result.labels
    ids = np.arange(result.labels.max() + 1, dtype=result.labels.dtype)
    ids[others] = np.setdiff1d(range(1, len(others) + len(taken) + 1), [*taken])[: len(others)]
    return ids[result.labels]


def _split(scene: Scene, labels: Array, inside: Array, marks: Array) -> Array:
    """With what is `inside` divided among the marks."""
    if isinstance(scene, Image):
        part = Image(scene.pixels, -1, scene.spacing, inside, rgb=scene.is_colour)
        parts = groups(part, Marks(marks * inside)).labels
    else:
        nodes, parts = scene.gather(inside, "a group"), np.zeros_like(labels)
        graph = Graph(scene.affinity()[nodes][:, nodes])
        parts[inside] = groups(graph, Marks(marks[inside]), method="pinned").labels
    return np.where(parts > 0, parts, labels).astype(labels.dtype)


def _check_links(scene: Scene, painting: Painting, labels: Array) -> None:
    links = [stroke for stroke in painting.shown if stroke.tool in LINKS]
    for link, ends in zip(links, elements_of(links, scene), strict=True):
        if len(ends) > 1 and (np.ptp(labels.flat[ends]) == 0) != (link.tool == "must-link"):
            raise InputError(
                f"contradictory hints: a merge or a split breaks the {link.tool} between "
                f"{' and '.join(map(scene.name, nodes_at(ends, scene)))}"
            )
