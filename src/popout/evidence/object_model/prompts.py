"""The hints on one figure, as places on a segmenter's grid."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array
from popout.problem import Problem
from popout.scenes.image import Image, connected_parts
from popout.scenes.reduction import interpolated

Places = tuple[tuple[float, ...], ...]

_FIRM = 0.5  # In degrees: a preference as concentrated as this prompts as marks do.
_DOT, _BLOB = 0.04, 0.12  # Of the image's side: the widest click of any shape, and of a round one.
_MOST_PLACES = 2000
_AT_FRAME = 2  # Cells.
_STROKE = 20  # The cells of a stroke that count as one click.


@dataclass(frozen=True)
class Grid:
    """From an image's blocks to a segmenter's cells, and back."""

    blocks: Image
    shape: tuple[int, ...]

    @property
    def steps(self) -> Array:
        """Cells a block. The last block of a large image may be short."""
        whole = self.blocks.reduced_from or self.blocks
        return np.divide(self.shape, whole.shape) * self.blocks.block_sides

    def places(self, blocks: Array) -> Array:
        return np.clip((blocks + 0.5) * self.steps - 0.5, 0, np.subtract(self.shape, 1))

    def on_cells(self, rows: Array) -> Array:
        along = zip(self.shape, self.steps, strict=True)
        places = [(np.arange(count) + 0.5) / step - 0.5 for count, step in along]
        return interpolated(self.blocks.scatter(rows.astype(np.float32)), places)

    def on_blocks(self, values: Array) -> Array:
        along = zip(self.blocks.shape, self.steps, strict=True)
        places = [(np.arange(count) + 0.5) * step - 0.5 for count, step in along]
        return self.blocks.gather(interpolated(values, places), "the logits")


@dataclass(frozen=True)
class Hints:
    """A click is one place, and a stroke one for each cell under it. Ground has the sign -1."""

    places: Array
    signs: Array
    is_click: Array
    marks: Array  # The number of each place's click or stroke.
    box: Array | None  # Its first and last corner.
    leaning: Array  # Each cell's preference for the figure, in degrees.

    @classmethod
    def of(cls, problem: Problem, label: int, grid: Grid) -> "Hints":
        """Those for the class `label`, with every other class as the ground."""
        inside = np.ones(problem.size, bool) if problem.fence is None else ~problem.fence
        marked, leaning = np.zeros(problem.size, int), np.zeros(grid.shape, np.float32)
        if problem.is_labelled:
            nodes, classes, firmness = problem.votes()
            marked[nodes] = classes * (firmness >= _FIRM) * inside[nodes]
        if problem.preference is not None:
            others = np.delete(problem.preference, label - 1, axis=1).max(axis=1)
            leaning = grid.on_cells(problem.preference[:, label - 1] - others)
        own, others = (
            _pieces(grid.blocks.scatter(each), grid)
            for each in (marked == label, (marked > 0) & (marked != label))
        )
        box = None
        if problem.fence is not None and inside.any():
            spans = ndimage.find_objects(grid.blocks.scatter(inside).view(np.uint8))[0]
            box = grid.places(np.array([(each.start, each.stop - 1) for each in spans]).T)
        places, is_click, numbers = map(np.concatenate, zip(own, others, strict=True))
        signs = np.repeat([1, -1], [len(own[0]), len(others[0])])
        return cls(places, signs, is_click, signs * numbers, box, leaning)

    def only(self, kept: Array) -> "Hints":
        names = "places", "signs", "is_click", "marks"
        return replace(self, **{name: getattr(self, name)[kept] for name in names})

    def alone(self, mark: int) -> "Hints":
        """One click or stroke, as if it were the figure's and the only hint."""
        own = self.only(self.marks == mark)
        return replace(own, signs=abs(own.signs), box=None, leaning=0 * self.leaning)

    def held_by(self, mask: Array, sign: int) -> bool:
        """Whether `mask` holds a click of the side `sign`, or as much of a stroke."""
        weights = np.where(self.is_click, 1, 1 / _STROKE) * (self.signs == sign)
        return bool(weights @ mask[cell(self.places)] >= 1)

    @property
    def drawn_sides(self) -> Array:
        """Which sides of the box, shaped like it, are not the picture's frame. At the frame a box
        has no slack, and the thing may run on."""
        assert self.box is not None
        return np.abs(self.box - [(0, 0), np.subtract(self.leaning.shape, 1)]) > _AT_FRAME

    def strokes(self, sign: int) -> Array:
        return self.places[(self.signs == sign) & ~self.is_click]


def _pieces(marked: Array, grid: Grid) -> tuple[Array, Array, Array]:
    """The places of one side's marks, which of them are clicks, and their marks' numbers."""
    pieces, side = connected_parts(marked), max(marked.shape)
    clicks, strokes = [np.zeros((0, 2), int)], marked.copy()
    for number, spans in enumerate(ndimage.find_objects(pieces), 1):
        own = pieces[spans] == number
        is_round = own.sum() > 0.5 * max(own.shape) ** 2
        if max(own.shape) <= (max(_BLOB * side, 9) if is_round else _DOT * side):
            clicks.append(_nearest(blocks := np.argwhere(own), blocks.mean(axis=0, keepdims=True)))
            clicks[-1] += [each.start for each in spans]
            strokes[spans] &= ~own
    cells = np.zeros(grid.shape, int)
    cells[cell(grid.places(np.argwhere(strokes)))] = pieces[strokes]
    clicked, drawn = np.concatenate(clicks), _some(np.argwhere(cells))
    places = np.concatenate([grid.places(clicked), drawn])
    numbers = np.concatenate([pieces[cell(clicked)], cells[cell(drawn)]])
    return places, np.arange(len(places)) < len(clicked), numbers


def cell(places: Array) -> tuple[Array, ...]:
    """The index of the cells that hold `places`."""
    return tuple(np.rint(places).astype(int).T)


def share_under(masks: Array, places: Array) -> Array:
    """The share of `places` that each mask holds."""
    rows, columns = cell(places)
    return masks[:, rows, columns].mean(axis=1)


def shrunk(box: Array, shares: Array | float) -> Array:
    """The box with its sides moved inwards, by shares of its height and width."""
    return box + shares * np.diff(box, axis=0) * [[1], [-1]]


def spread(places: Array, count: int) -> Places:
    """Up to `count` of the places, each in the middle of its share of them."""
    if not len(places := _some(places)) or not count:
        return ()
    chosen = _nearest(places, places.mean(axis=0, keepdims=True))
    for _ in range(min(count, len(places)) - 1):
        chosen = np.vstack([chosen, places[cdist(places, chosen).min(axis=1).argmax()]])
    for _ in range(4):
        owners = cdist(places, chosen).argmin(axis=1)
        means = [places[owners == each].mean(axis=0) for each in np.unique(owners)]
        chosen = _nearest(places, np.array(means))
    return listed(chosen)


def corners(box: Array) -> Places:
    return tuple(map(tuple, box.astype(float).tolist()))


def listed(places: Array) -> Places:
    """In one order, so that the segmenter knows a prompt again."""
    return tuple(sorted(set(map(tuple, places.astype(float).tolist()))))


def _nearest(places: Array, targets: Array) -> Array:
    return places[cdist(targets, places).argmin(axis=1)]


def _some(places: Array) -> Array:
    return places[:: 1 + len(places) // _MOST_PLACES]
