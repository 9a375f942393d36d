"""`groups` for a painting, with its merges and splits, and ids that stay from edit to edit."""

from dataclasses import replace
from typing import Any

import numpy as np

from popout.bias.bias import Bias
from popout.bias.marks import Marks
from popout.bias.object_model import ObjectModel
from popout.bias.stroke import LINKS, MOST_CLASSES, Stroke
from popout.bias.strokes import biases_of, elements_of, layers_of, nodes_at
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.hints.painting import Painting
from popout.problem import FIGURE, GROUND
from popout.scenes.scene import Scene
from popout.verbs.groups import groups
from popout.verbs.model import Model
from popout.verbs.painted.merges import Pieces, as_merged, merges_in
from popout.verbs.painted.names import is_own_name, marked_in
from popout.verbs.painted.picks import only_picked
from popout.verbs.painted.seams import without_seams
from popout.verbs.painted.splits import wholes_of, with_splits
from popout.verbs.painted.things import heard
from popout.verbs.results import Grouping


def painted_groups(
    scene: Scene,
    painting: Painting,
    biases: tuple[Bias, ...],
    model: Bias | None,
    options: dict[str, Any],
) -> Grouping:
    shown = painting.shown
    if isinstance(model, Model):
        model = _with_own_classes(model, painting)
    if isinstance(model, Model):
        # A model's classes have as many looks as they need, so a merge leaves no pieces.
        pieces = Pieces({}, merged := as_merged(shown), merged)
    else:
        pieces = Pieces.of(shown, scene, marked_in(biases))
    wholes = wholes_of(pieces.strokes, scene)
    # A merge that names no classes joins whatever groups its ends lie in.
    lines = elements_of([s for s in shown if s.tool == "merge" and not s.parent], scene)

    def count_for(painted: set[int]) -> int | None:
        """For the solve, in which a merged group is several and a split group is one."""
        merged_away = len(pieces.joins.keys() & {*painted, *wholes})
        if painting.verb == "groups" and painting.k:
            return max(painting.k - len(wholes) + merged_away + len(lines), len(painted), 1)
        uncounted = merged_away + len(painted & only_picked(pieces.strokes))
        if uncounted and len(painted) + len(wholes) - uncounted < 2:
            # Two painted classes would be all the groups, but picks or the pieces of one are not.
            return max(int(groups(scene, *biases, **options).labels.max()), len(painted))
        return None

    def solved(strokes: list[Stroke], corrections: Array | None = None) -> Grouping:
        hints = [*biases, *_posed(scene, strokes, corrections, wholes)]
        painted = marked_in(hints)
        hints = heard(hints, model if len(painted) > 1 or isinstance(model, Model) else None)
        has_model = any(isinstance(hint, Model | ObjectModel) for hint in hints)
        is_counted = has_model or options.get("k") or options.get("resolution", 1) != 1
        settings = options if is_counted else options | {"k": count_for(painted)}
        result = replace(groups(scene, *hints, **settings), _hints=tuple(hints))
        labels = _renumbered(result, painting, marked_in(hints) | set(wholes))
        result = result if labels is result.labels else replace(result, labels=labels, _recut=None)
        return with_splits(result, strokes, corrections, wholes) if wholes else result

    result = solved(pieces.early)
    if (corrections := pieces.corrections(scene, result.labels)) is not None:
        result = solved(pieces.strokes, corrections)
    if wholes or pieces.joins or lines:
        result = _joined(result, pieces, lines)
        _check_links(scene, shown, result.labels)
    return result


def _joined(result: Grouping, pieces: Pieces, lines: list[list[int]]) -> Grouping:
    """With the pieces of each class, and the groups at the ends of each line, as one."""
    labels = pieces.classes_of(result.labels)
    marks = pieces.classes_of(layers_of(pieces.strokes, result.scene)[0])
    hints = [hint for hint in result._hints if pieces.joins.keys().isdisjoint(hint.marked_ids())]
    hints += [Marks(marks)] if marks.any() else []
    marked = marked_in(hints)
    for ends in lines:
        # A class outlives a group that has none.
        if ids := sorted(filter(None, labels.flat[ends].tolist()), key=lambda id: id not in marked):
            labels[np.isin(labels, ids)] = ids[0]
    confidence = without_seams(result, labels)
    return replace(result, labels=labels, confidence=confidence, _hints=tuple(hints), _recut=None)


def _posed(
    scene: Scene, strokes: list[Stroke], corrections: Array | None, wholes: dict[int, int]
) -> list[Bias]:
    """For the whole scene's solve, in which the parts of a split group are one class."""
    strokes = [replace(s, label=wholes[s.label]) if s.label in wholes else s for s in strokes]
    for part, whole in wholes.items():
        corrections = (
            None if corrections is None else np.where(corrections == part, whole, corrections)
        )
    return biases_of(strokes, scene, "groups", corrections)


def _with_own_classes(model: Model, painting: Painting) -> Model | None:
    """Less those that were removed or merged away since it was taught; None if one is left."""
    ids, shown = [id * (id not in painting.removed) for id in model.lesson.ids], painting.shown
    for merge in (shown[place] for place in merges_in(shown)):
        ids = [merge.label if id == merge.parent else id for id in ids]
    return Model(replace(model.lesson, ids=tuple(ids))) if len(set(ids) - {0}) > 1 else None


def _taken_ids(painting: Painting, marked: set[int]) -> set[int]:
    """Those that a group without paint could not keep once it is picked, and those that other
    groups gave up, whose loss would renumber the rest."""
    named = {id for id, name in enumerate(painting.classes, 1) if is_own_name(name)}
    has_sides = len(painting.shape) > 1 and (named or painting.verb == "groups")
    merged = {each.parent for each in painting.shown if each.tool == "merge"}
    given_up = {each.parent for each in painting.shown if each.label in marked | merged}
    return marked | named | merged | given_up | ({FIGURE, GROUND} if has_sides else set())


def foreseen_ids(painting: Painting) -> set[int]:
    """The ids that its groups have or gave up, as far as its strokes and k tell with no solve."""
    marked = {each.label for each in as_merged(painting.shown) if each.has_class}
    taken, parents = _taken_ids(painting, marked), {each.parent for each in painting.shown}
    free = [id for id in range(1, MOST_CLASSES + 1) if id not in taken]
    # With no k, a group that was picked or painted over shows that all before it exist.
    count = painting.k - len(marked) if painting.k else np.searchsorted(free, max({0, *parents}))
    return marked | parents | set(free[: max(count, 0)])


def _renumbered(result: Grouping, painting: Painting, marked: set[int]) -> Array:
    """The groups that nobody marked, in their order, with the lowest ids that are not taken."""
    taken = _taken_ids(painting, marked)
    others = np.setdiff1d(np.flatnonzero(np.bincount(result.labels.ravel())), [0, *marked])
    if taken.isdisjoint(others.tolist()):
        return result.labels
    ids = np.arange(result.labels.max() + 1, dtype=result.labels.dtype)
    ids[others] = np.setdiff1d(range(1, len(others) + len(taken) + 1), [*taken])[: len(others)]
    return ids[result.labels]


def _check_links(scene: Scene, strokes: list[Stroke], labels: Array) -> None:
    links = [stroke for stroke in strokes if stroke.tool in LINKS]
    for link, ends in zip(links, elements_of(links, scene), strict=True):
        if len(ends) > 1 and (np.ptp(labels.flat[ends]) == 0) != (link.tool == "must-link"):
            raise InputError(
                f"contradictory hints: a merge or a split breaks the {link.tool} between "
                f"{' and '.join(map(scene.name, nodes_at(ends, scene)))}"
            )
