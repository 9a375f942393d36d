"""One experiment of the gallery, and the panels that draw it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.examples import iou
from popout.plot import draw_groups
from popout.scenes.scene import Scene
from popout.verbs.figure import figure


@dataclass(frozen=True)
class Panel:
    title: str
    draw: Callable[[Any], object]
    score: float | None = None


@dataclass(frozen=True)
class Exhibit:
    title: str
    text: str
    panels: list[Panel]
    measure: str = "IoU"


def picture(title: str, array: Array, **style: Any) -> Panel:
    return Panel(title, lambda ax: ax.imshow(array, **({"cmap": "gray"} | style)))


def labelled(title: str, scene: Scene, labels: Array, score: float | None = None) -> Panel:
    return Panel(title, lambda ax: draw_groups(scene, labels, ax), score)


def scored(title: str, scene: Scene, labels: Array, truth: Array) -> Panel:
    return labelled(title, scene, labels, iou(labels, truth))


def plain_cut(scene: Scene, truth: Array) -> Panel:
    """Two-way normalized cuts with no bias, credited with the better of its two sides."""
    side = (figure(scene, method="ncut").labels > 0).astype(np.int32)
    return labelled("Normalized cuts", scene, side, max(iou(side, truth), iou(1 - side, truth)))
