"""The kinds of panel. A result is drawn and scored from one array, so the two cannot differ."""

import numpy as np

from popout.demo.drawings import WRONG, figure_on, groups_on, highlight
from popout.demo.exhibit import Drawing, Panel
from popout.demo.scores import AGREEMENT, MATCH, Answer, on_wrong_side
from popout.engine.arrays import Array
from popout.scenes.scene import Scene
from popout.verbs.figure import figure


def given(title: str, *layers: Drawing) -> Panel:
    return Panel(title, layers)


def right_answer(scene: Scene, answer: Answer) -> Panel:
    drawing = groups_on if answer.measure is MATCH else figure_on
    return Panel("Right answer", (drawing(scene, answer.truth),))


def found_groups(title: str, scene: Scene, labels: Array, answer: Answer) -> Panel:
    return Panel(title, (groups_on(scene, labels),), labels, answer)


def found_figure(title: str, scene: Scene, labels: Array, answer: Answer, *hints: Drawing) -> Panel:
    """Several figures are scored as one, and so they are drawn as one."""
    mask = (labels > 0).astype(np.int32)
    layers = [figure_on(scene, mask), *hints]
    if answer.measure is AGREEMENT:
        missed = on_wrong_side(mask, answer.truth)
        layers.append(highlight(missed, "Test stroke on the wrong side", WRONG))
    return Panel(title, tuple(layers), mask, answer)


def plain_cut(scene: Scene, answer: Answer, title: str = "Normalized cuts") -> Panel:
    """A cut with no hints names no figure, so it is credited with the better of its sides."""
    side = figure(scene, method="ncut").labels > 0
    return found_figure(title, scene, max(side, ~side, key=answer.score), answer)
