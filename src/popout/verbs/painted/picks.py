"""Picked groups. A pick's dot only names its group, until a later stroke has to hold it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from popout.bias.marks import Marks
from popout.bias.stroke import Stroke
from popout.bias.strokes import layers_of
from popout.files.hints.painting import Painting
from popout.verbs.results import Grouping


def is_pick(stroke: Stroke) -> bool:
    return stroke.tool == "mark" and stroke.parent == stroke.label


def only_picked(strokes: list[Stroke]) -> set[int]:
    """The classes that have no other mark."""
    painted = {each.label for each in strokes if each.tool == "mark" and not is_pick(each)}
    return {each.label for each in strokes if is_pick(each)} - painted


def with_picks(painting: Painting, solve: Callable[[Painting], Grouping]) -> Grouping:
    """Solved without the last picks, since even marks that agree with a result would change it.
    One that misses its group, as under another k, enters the solve like any mark."""
    strokes, shown = painting.strokes, set(painting.shown)
    first = len(strokes)
    while first and (is_pick(last := strokes[first - 1]) or last not in shown):
        first -= 1
    result = solve(replace(painting, strokes=strokes[:first]))
    for place, pick in enumerate(strokes[first:], first):
        if pick not in shown:
            continue
        marks = layers_of([pick], result.scene)[0]
        if np.any(marks := marks * (marks == result.labels)):
            result = replace(result, _hints=(*result._hints, Marks(marks)), _recut=None)
        else:
            result = solve(replace(painting, strokes=strokes[: place + 1]))
    return result
