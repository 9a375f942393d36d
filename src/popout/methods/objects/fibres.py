"""Things of one width and with no branches, such as fibres, sticks and worms, are followed through
the places where they touch or cross."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from popout.engine.arrays import Array
from popout.methods.objects.midlines import (
    as_rows,
    length_of,
    midline_of,
    places_of,
    tree_of,
)

_AIM = 4.0  # In limbs: the part of a stretch that gives its direction.
_KNOT = 40.0  # In limbs: the longest that is crossed.
_CROOKED = 2.0  # In bends.
_ROOM = 0.95  # Usual fibres for each line: a shape with more area has no mere branches.
TOUCH = 3.0  # In limbs.
_CORNER = 3.0  # In limbs: how far a turn is followed each way.
# In usual lengths. A shorter branch is part of what it hangs on; and a longer line may be two.
_SHORT, _LONG = 0.4, 1.4
_NO_LINKS = np.zeros((0, 2), complex)


class Fibre(NamedTuple):
    """What one is like. Lengths are in any one unit."""

    limb: float  # Half its width.
    length: float
    bend: float  # In radians: the most that it strays from the chord through a knot.
    shortest: float = 0.0  # What is shorter, and ends on another, is a branch of that.

    def over(self, unit: float) -> "Fibre":
        return Fibre(self.limb / unit, self.length / unit, self.bend, self.shortest / unit)


def traced(own: Array, steps: Array, fibre: Fibre, links: Array = _NO_LINKS) -> list[Array]:
    """The midline of each fibre in a shape. Lengths are in a pixel's shorter sides. `links` has
    the places of must-links' ends."""
    if not (stretches := midline_of(own, steps, fibre.limb).stretches):
        return []
    lines = _Tangle(own, steps / steps.min(), stretches, fibre).lines(links)
    lines = _distinct(lines, fibre.limb)
    lines = [part for line in lines for part in _between_corners(line, fibre)]
    lines = [each for each in lines if length_of(each) > _SHORT * fibre.length]
    return without_branches(lines, own, steps, fibre)


def without_branches(lines: list[Array], own: Array, steps: Array, fibre: Fibre) -> list[Array]:
    lengths = np.array([length_of(each) for each in lines])
    # Where two lie side by side, a line may end early, but the area is there.
    room = own.sum() * (steps / steps.min()).prod() / (2 * fibre.limb)
    if not (is_short := lengths < fibre.shortest).any() or room > _ROOM * len(lines) * fibre.length:
        return lines
    return [
        each for k, each in enumerate(lines) if not (is_short[k] and _hangs(lines, k, fibre.limb))
    ]


def _hangs(lines: list[Array], place: int, limb: float) -> bool:
    """Whether that one ends on another, and does not run through it."""
    if not (others := lines[:place] + lines[place + 1 :]):
        return False
    gaps = tree_of(np.concatenate(others)).query(as_rows(lines[place]))[0]
    return bool(gaps[[0, -1]].min() < min(gaps.min() + limb / 2 + 0.5, TOUCH * limb + 1))


def by_lines(own: Array, steps: Array, lines: list[Array]) -> Array:
    """Labels from 1. Each pixel goes with the nearest of the `traced` lines."""
    pieces = own * 1
    if len(lines) > 1:
        nearest = tree_of(np.concatenate(lines)).query(as_rows(places_of(own, steps)))[1]
        pieces[own] = np.repeat(np.arange(len(lines)), list(map(len, lines)))[nearest] + 1
    return pieces


def turns_of(line: Array, reach: float) -> Array:
    """In radians at each place, and 0 within the `reach` of an end."""
    arm, turns = max(round(reach), 2), np.zeros(len(line))
    chords = line[arm:] - line[:-arm]
    turns[arm:-arm] = np.abs(np.angle(chords[arm:] * chords[:-arm].conj()))
    return turns


def _distinct(lines: list[Array], limb: float) -> list[Array]:
    """Two ends that were not paired may each go on along the other's stretch."""
    kept: list[Array] = []
    for line in sorted(lines, key=length_of, reverse=True):
        if not kept or np.median(tree_of(np.concatenate(kept)).query(as_rows(line))[0]) > limb / 2:
            kept.append(line)
    return kept


def _between_corners(line: Array, fibre: Fibre) -> list[Array]:
    """Two that meet tip to tip make no fork, but a line that is too long, with a corner in it."""
    along = np.r_[0, np.abs(np.diff(line)).cumsum()]
    turns = turns_of(line, _CORNER * fibre.limb)
    turns *= np.minimum(along, along[-1] - along) > _SHORT * fibre.length
    if along[-1] < _LONG * fibre.length or turns.max() < fibre.bend:
        return [line]
    return [
        each for part in np.split(line, [turns.argmax()]) for each in _between_corners(part, fibre)
    ]


def _on_routes(pairs: Array, bends: Array, linked: Array, count: int) -> Array:
    """Which `pairs` of the `count` ends lie on the straightest route between `linked` stretches."""
    # A step goes from an end, through a knot and along a stretch, to that one's far end.
    steps, chosen = np.r_[pairs, pairs[:, ::-1]] ^ [0, 1], np.zeros(len(pairs), bool)
    graph = csr_array((np.tile(bends**2 + 0.1, 2), tuple(steps.T)), (count, count))
    for starts, goals in 2 * linked[..., None] + [0, 1]:
        costs, before, _ = dijkstra(graph, True, starts, True, min_only=True)
        end = goals[costs[goals].argmin()]
        while before[end] >= 0:
            chosen |= (np.sort(pairs) == np.sort([before[end], end ^ 1])).all(axis=1)
            end = before[end]
    return chosen


class _Tangle:
    """Stretch k has the ends 2k and 2k + 1. Each end aims outwards from a place a little within."""

    def __init__(self, own: Array, steps: Array, stretches: list[Array], fibre: Fibre) -> None:
        self._own, self._steps, self._fibre = own, steps, fibre
        self._inwards = [each[::way] for each in stretches for way in (1, -1)]
        heads = [each[: max(round(_AIM * fibre.limb), 8)] for each in self._inwards]
        self._tips = np.array([each[0] for each in heads])
        self._roots = np.array([each.mean() for each in heads])
        aims = np.array([(each - each.mean()) @ -np.arange(len(each)) for each in heads])
        self._aims = np.exp(1j * np.angle(aims))
        self._clean = tree_of(np.concatenate(stretches))
        self._owners = np.repeat(np.arange(len(stretches)), list(map(len, stretches)))

    def _partners(self, together: Array) -> dict[int, int]:
        """The ends that go on in each other; the straightest ways first. Crooked ones only join
        what would make one fibre of the usual length. Linked stretches are joined first."""
        pairs, bends = self._ways()
        fibres = np.arange(len(self._inwards) // 2)  # That of each stretch, so far.
        lengths = np.array([length_of(each) for each in self._inwards[::2]])
        is_wished = _on_routes(pairs, bends, together, len(self._inwards))
        partners: dict[int, int] = {}
        for pair in np.lexsort((bends, ~is_wished)):
            (one, other), (a, b) = pairs[pair].tolist(), np.sort(fibres[pairs[pair] // 2])
            if a == b or {one, other} & partners.keys():
                continue
            length = lengths[a] + lengths[b] + length_of(self._way(one, other))
            if is_wished[pair] or bends[pair] < 1 or length < _LONG * self._fibre.length:
                partners |= {one: other, other: one}
                fibres[fibres == b], lengths[a] = a, length
        return partners

    def _stretches_at(self, links: Array) -> Array:
        """Of those that have no end in a knot."""
        gaps, nearest = self._clean.query(as_rows(links))
        return self._owners[nearest[(gaps < 2 * self._fibre.limb).all(axis=1)]]

    def _ways(self) -> tuple[Array, Array]:
        """The pairs of ends with an open way between them, and how crooked that is."""
        pairs = tree_of(self._tips).query_pairs(_KNOT * self._fibre.limb, output_type="ndarray")
        a, b = pairs.T
        chords = (self._roots[b] - self._roots[a]).conj()
        out, back = np.angle(self._aims[a] * chords), np.angle(-self._aims[b] * chords)
        bends = np.sqrt(out**2 + out * back + back**2) / self._fibre.bend
        kept = [k for k in np.flatnonzero(bends < _CROOKED) if self._is_open(self._way(*pairs[k]))]
        return pairs[kept], bends[kept]

    def lines(self, links: Array) -> list[Array]:
        partners, lines = self._partners(self._stretches_at(links)), []
        is_used = np.zeros(len(self._tips) // 2, bool)
        for end in (end for end in range(len(self._tips)) if end not in partners):
            parts = [self._onward(end)[::-1]]
            while not is_used[end // 2]:
                is_used[end // 2], last = True, end ^ 1
                rest = self._way(last, partners[last]) if last in partners else self._onward(last)
                parts += [self._inwards[end], rest]
                end = partners.get(last, end)
            lines += [np.concatenate(parts)] if len(parts) > 1 else []
        return lines

    def _way(self, one: int, other: int) -> Array:
        """A cubic through the knot."""
        start, end = self._tips[[one, other]]
        pull, t = abs(end - start) / 3, np.linspace(0, 1, 2 + round(abs(end - start)))
        handles = start + pull * self._aims[one], end + pull * self._aims[other]
        middle = 3 * t * (1 - t) * ((1 - t) * handles[0] + t * handles[1])
        return (1 - t) ** 3 * start + middle + t**3 * end

    def _is_open(self, way: Array) -> bool:
        """Whether it keeps to the shape, and runs along no other stretch."""
        is_taken = self._clean.query(as_rows(way))[0] < self._fibre.limb / 2 + 0.5
        return bool(self._is_inside(way).all() and is_taken.sum() < 2 * self._fibre.limb + 6)

    def _onward(self, end: int) -> Array:
        """An end that has no partner goes straight on, to within a width of the outline."""
        limb = self._fibre.limb
        way = self._tips[end] + self._aims[end] * np.arange(round(_KNOT * limb))
        return way[: max(np.argmin(np.r_[self._is_inside(way), False]) - round(2 * limb), 0)]

    def _is_inside(self, places: Array) -> Array:
        at = [places.imag / self._steps[0], places.real / self._steps[1]]
        return ndimage.map_coordinates(self._own, at, float, order=1) > 0.25
