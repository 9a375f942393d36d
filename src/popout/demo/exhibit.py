"""One experiment of the gallery, as data: its words, its panels and its key."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from popout.demo.scores import Answer
from popout.engine.arrays import Array

Shape = Literal["patch", "dot", "line", "ramp"]


@dataclass(frozen=True)
class Symbol:
    """One line of a key. `paint` is a CSS background."""

    meaning: str
    paint: str
    shape: Shape = "patch"


@dataclass(frozen=True)
class Drawing:
    """Draws on Matplotlib axes, with no words, and says what its colours mean."""

    draw: Callable[[Any], object]
    key: tuple[Symbol, ...] = ()


@dataclass(frozen=True)
class Panel:
    """`layers` go from the bottom up. A result has the `labels` that they draw, and an `answer`."""

    title: str
    layers: tuple[Drawing, ...]
    labels: Array | None = None
    answer: Answer | None = None

    def draw(self, ax: Any) -> None:
        for layer in self.layers:
            layer.draw(ax)

    @property
    def score(self) -> float | None:
        if self.labels is None or self.answer is None:
            return None
        return self.answer.score(self.labels)


@dataclass(frozen=True)
class Exhibit:
    title: str
    text: str
    panels: list[Panel]

    @property
    def key(self) -> list[Symbol]:
        layers = (layer for panel in self.panels for layer in panel.layers)
        symbols = dict.fromkeys(symbol for layer in layers for symbol in layer.key)
        return sorted(symbols, key=lambda symbol: symbol.shape != "patch")
