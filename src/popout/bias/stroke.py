"""One act of the pen."""

from collections.abc import Sequence
from dataclasses import dataclass

from popout.errors import InputError
from popout.problem import FIGURE
from popout.scenes.checks import counting, finite, positive, whole

BRUSHES = ("mark", "prefer", "erase")
LINKS = ("must-link", "cannot-link")
LINES = (*LINKS, "merge")  # The tools that join two elements.
MOST_CLASSES = 255


@dataclass(frozen=True)
class Stroke:
    """docs/paint.md describes each tool and field. Points are (x, y)."""

    tool: str
    points: Sequence[Sequence[float]] = ()
    radius: float = 1.0
    label: int = FIGURE
    slice: int = 0
    elements: Sequence[int] = ()
    axis: int = 0
    thing: int = 0
    parent: int = 0
    keys: Sequence[str] = ()

    def __post_init__(self) -> None:
        points = finite(self.points, "a stroke's points")
        elements = whole(self.elements, "a stroke's elements")
        count = len(points) if points.shape[1:] == (2,) or points.shape == (0,) else -1
        listed = len(elements) if elements.ndim == 1 and (elements >= 0).all() else -1
        fits = {"box": count in (0, 2), "attend": count in (0, 1)}
        fits |= dict.fromkeys(BRUSHES, count > 0 or listed > 0)
        fits |= dict.fromkeys(LINES, listed == 2) | {"split": bool(self.parent)}
        if not fits.get(self.tool) or min(count, listed) < 0 or len(self.keys) not in (0, listed):
            raise InputError(
                f"a stroke of the tool {self.tool!r} cannot have these points or elements"
            )
        numbers = (self.slice, self.axis, self.thing, self.parent)
        if (
            (label := counting(self.label or 0, "a stroke's label")) > MOST_CLASSES
            or not all(isinstance(number, int) and number >= 0 for number in numbers)
            or self.axis > 2
        ):
            raise InputError(
                f"a stroke's label runs from 1 to {MOST_CLASSES}, its axis from 0 to 2, and its "
                "slice, thing and parent from 0"
            )
        # As plain tuples, so that strokes can be compared, hashed and saved.
        vars(self).update(
            points=tuple(map(tuple, points.tolist())),
            radius=positive(self.radius or 0, "a stroke's radius"),
            label=label,
            elements=tuple(elements.tolist()),
            keys=tuple(map(str, self.keys)),
        )

    @property
    def has_class(self) -> bool:
        """Whether its label means one. A merge's does only beside a parent."""
        return bool(self.parent) or self.tool not in ("erase", *LINES)
