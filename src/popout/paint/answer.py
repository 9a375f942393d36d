"""A result with a colour for each id, which a group keeps from one edit to the next."""

import itertools
from collections import Counter

import numpy as np

from popout import plot
from popout.engine.arrays import Array
from popout.files.hints.painting import Painting
from popout.problem import FIGURE
from popout.verbs.painted.names import marked_in
from popout.verbs.results import Grouping

# The library's first five, then others that are far from all before them on a dark ground.
_DISTINCT = (
    "ff7a1a 2ea0ff 3cc85a f046aa ebcd28 9b6bff 2ee0d8 e8313a f5f5f5 9c6a3c "
    "ffb3c7 1f8a70 b9f27c 4a54e0 a8c8ff 8a8f1e b0208a ffd9a0 16697f c9a0dc"
)
PALETTE = [f"#{each}" for each in _DISTINCT.split()]
_MANY = [*PALETTE, *(f"#{rgb.tobytes().hex()}" for rgb in plot.colours_of(np.arange(21, 256)))]
_SAMPLED = {1: 200_000, 2: 300, 3: 48}  # Places along each axis at which answers are compared.
_serials = itertools.count(1)


def class_colour(painting: Painting, label: int) -> str:
    own = painting.colours[label - 1] if label <= len(painting.colours) else ""
    return own or _MANY[label - 1]


class Answer:
    def __init__(self, result: Grouping, painting: Painting, earlier: "Answer | None") -> None:
        self.result, self.verb, self.serial = result, painting.verb, next(_serials)
        counts = np.bincount(result.labels.ravel())
        self.sizes = {id: int(counts[id]) for id in np.flatnonzero(counts).tolist() if id}
        self.things = list(painting.things) if self.verb == "figure" else []
        self.classes = self._classes(painting)
        self._sample = _sample(result)
        self._own = self._steady(
            painting, earlier if earlier and earlier.verb == self.verb else None
        )

    def colours(self, painting: Painting) -> dict[int, str]:
        return self._own | {id: class_colour(painting, c) for id, c in self.classes.items()}

    def _classes(self, painting: Painting) -> dict[int, int]:
        """The class of each id that is shown in its class's colour."""
        if self.verb == "groups":
            return {id: id for id in marked_in(self.result._hints) if id in self.sizes}
        if self.things:
            return {id: thing.label for id, thing in enumerate(self.things, 1)}
        labels = {name: label for label, name in painting.names.items()}
        named = {id: labels.get(self.result.class_names.get(id, ""), FIGURE) for id in self.sizes}
        # Objects of one class are easier to tell apart in many colours.
        return named if len(named) == 1 or len(set(named.values())) > 1 else {}

    def _steady(self, painting: Painting, earlier: "Answer | None") -> dict[int, str]:
        """Each other id takes the colour that most of it had, unless that is in use."""
        free = [id for id in self.sizes if id not in self.classes]
        taken = {class_colour(painting, label) for label in self.classes.values()}
        own, are_distinct = dict[int, str](), self.verb == "groups" or len(free) <= len(PALETTE)
        if earlier is not None and free:
            before, heirs = earlier.colours(painting), set[int]()
            pairs = Counter(zip(earlier._sample.tolist(), self._sample.tolist(), strict=True))
            for (old, new), _ in pairs.most_common():
                is_free = new and new not in own and new not in self.classes
                is_unused = not (are_distinct and before.get(old) in taken)
                if is_free and old and old not in heirs and is_unused:
                    own[new] = before[old]
                    taken.add(before[old])
                    heirs.add(old)
        # Else the colour that its class has or would have, which a folder's other files share.
        for id in (id for id in free if self.verb == "groups" and id <= len(_MANY)):
            if id not in own and (usual := class_colour(painting, id)) not in taken:
                own[id] = usual
                taken.add(usual)
        unused = [colour for colour in _MANY if colour not in taken] if are_distinct else PALETTE
        others = (id for id in free if id not in own)
        return own | dict(zip(others, itertools.cycle(unused or _MANY), strict=False))


def _sample(result: Grouping) -> Array:
    """The labels at the same places for an image and for its `coarse`."""
    blocks = getattr(result.scene, "reduced_from", None)
    shape = (blocks or result.scene).shape
    factors = blocks.factors if blocks else [1] * len(shape)
    places = (
        np.arange(0, side, 1 + side // _SAMPLED[len(shape)]) // factor
        for side, factor in zip(shape, factors, strict=True)
    )
    return result.labels[np.ix_(*places)].ravel()
