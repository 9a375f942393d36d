"""The layers of a panel: scenes, labels and hints, each with its lines of the key."""

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.patheffects import withStroke

from popout.demo.exhibit import Drawing, Shape, Symbol
from popout.engine.arrays import Array
from popout.plot import colours_of, draw_groups, shown
from popout.scenes.edgels import Edgels
from popout.scenes.image import Image
from popout.scenes.scene import Scene

Places = Sequence[tuple[float, float]]  # As x, y.

FOR_FIGURE, FOR_GROUND, LINK, WRONG = "#ffe534", "#2ea0ff", "#e040fb", "#ffffff"
_ORANGE = colours_of(np.array(1))
_LIGHT_GREY, _DARK_GREY = "#c7c7c7", "#3a3a3a"
_TINT = 0.6  # Strong, since the figure may be the darkest part of the image.


def picture(pixels: Array) -> Drawing:
    return Drawing(lambda ax: ax.imshow(pixels, cmap="gray"))


def heat_map(values: Array, meaning: str, colours: str, low: float, high: float) -> Drawing:
    stops = ", ".join(map(to_hex, matplotlib.colormaps[colours](np.linspace(0, 1, 7))))
    ends = [f"{end:.2g}".replace("-", "\N{MINUS SIGN}") for end in (low, high)]
    return Drawing(
        lambda ax: ax.imshow(values, cmap=colours, vmin=low, vmax=high),
        (Symbol(f"{meaning}, from {' to '.join(ends)}", _across(stops), "ramp"),),
    )


def figure_on(scene: Scene, labels: Array) -> Drawing:
    orange = to_hex((_ORANGE / 255).tolist())
    if not isinstance(scene, Image):
        shape: Shape = "line" if isinstance(scene, Edgels) else "dot"
        return Drawing(
            lambda ax: draw_groups(scene, labels, ax),
            (Symbol("Figure", orange, shape), Symbol("Ground", _LIGHT_GREY, shape)),
        )
    # In grey, so that none of the image's own colours passes for the figure's.
    grey = shown(scene).mean(axis=-1, keepdims=True)
    tinted = np.where(labels[..., None] > 0, (1 - _TINT) * grey + _TINT * _ORANGE, 0.45 * grey)
    return Drawing(
        lambda ax: ax.imshow(tinted.astype(np.uint8)),
        (Symbol("Figure", orange), Symbol("Ground", _DARK_GREY)),
    )


def groups_on(scene: Scene, labels: Array) -> Drawing:
    thirds = ", ".join(
        f"{to_hex(colour / 255)} 0 {k / 3:.0%}"
        for k, colour in enumerate(colours_of(np.arange(1, 4)), 1)
    )
    return Drawing(
        lambda ax: draw_groups(scene, labels, ax),
        (
            Symbol("Groups, one colour each", _across(thirds), "ramp"),
            Symbol("In no group", _LIGHT_GREY, "dot"),
        ),
    )


def dots(places: Array, meaning: str, colour: str) -> Drawing:
    return Drawing(
        lambda ax: ax.scatter(*places.T, s=55, c=colour, edgecolors="black"),
        (Symbol(meaning, colour, "dot"),),
    )


def highlight(mask: Array, meaning: str, colour: str) -> Drawing:
    return Drawing(
        lambda ax: ax.scatter(*np.nonzero(mask)[::-1], s=6, c=colour, linewidths=0, zorder=3),
        (Symbol(meaning, colour, "line"),),
    )


def lines(paths: Sequence[Places], meaning: str, colour: str, marker: str = "") -> Drawing:
    def draw(ax: Any) -> None:
        edge = [withStroke(linewidth=3.5, foreground="black")]
        for path in paths:
            ax.plot(*np.transpose(path), color=colour, lw=2, marker=marker, path_effects=edge)

    return Drawing(draw, (Symbol(meaning, colour, "line"),))


def _across(stops: str) -> str:
    return f"linear-gradient(to right, {stops})"
