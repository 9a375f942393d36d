"""Mending the links that an image's regions break, one move at a time.

A move takes a branch of the hierarchy around one end, up to its whole region, to another region or
to a new one. The best has a strong border with what it leaves, and looks like what it joins.
If nothing sets even that piece apart, the link is left as an exception.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.sparse import membership
from popout.fitted.links import WEIGHTS
from popout.methods.groups.hierarchy import Hierarchy
from popout.methods.groups.seams import Regions, Seams
from popout.scenes.cues import chi_squared

_MOST_MOVES = 100
_WEIGHED = 6  # The broken links whose moves compete at a time.
_LARGER = 1.15  # A branch is tried only if the next is this many times as large.
_SHOWS = 0.12  # A piece's level times its chi-squared. Those of noise stay below it.
_MENDED = 2.0  # Times the logarithm of the number of links that a move mends.


class Moves(NamedTuple):
    """Of one piece. `traits` has a row for each of the `targets`, in the order of `Weights`."""

    piece: Array
    targets: Array
    traits: Array
    shows: bool  # Whether anything in the image sets the piece apart.


class _Offer(NamedTuple):
    score: float
    moves: Moves
    target: int


_SCORE = attrgetter("score")


@dataclass(frozen=True)
class Relinker:
    """Labels count from 1."""

    hierarchy: Hierarchy
    cells: Regions
    seams: Seams

    def mended(
        self, labels: Array, pairs: Array, is_apart: Array, links: int, keeps_count: bool = False
    ) -> Array:
        """The first `links` of the `pairs` ask for moves, and all of them vote."""
        is_exception = np.arange(len(pairs)) >= links
        for _ in range(_MOST_MOVES):
            checkpoint("weighing the hints")
            is_open, offers = _broken(labels[pairs], is_apart) & ~is_exception, []
            if not is_open.any():
                break
            for link in np.flatnonzero(is_open)[:_WEIGHED]:
                moves = self.moves(labels, pairs[link], is_apart[link], keeps_count)
                best = max(_offers(moves, labels, pairs, is_apart), key=_SCORE, default=None)
                if best and best.moves.shows:
                    offers.append(best)
                else:
                    is_exception[link] = True
            if best := max(offers, key=_SCORE, default=None):
                labels = _without_gaps(np.where(best.moves.piece, best.target, labels))
        return labels

    def moves(
        self, labels: Array, pair: Array, is_apart: bool, keeps_count: bool = False
    ) -> Iterator[Moves]:
        """Those that mend one broken link. The label after the last is a new region's."""
        (first, second), lengths, new = self.seams.ends.T, self.seams.lengths, labels.max() + 1
        sums = membership(labels, new + 1) @ self._sums
        for end, other in (pair, pair[::-1]):
            own = labels[end]
            for piece, level, lasting in self._branches(end, labels == own):
                is_whole = np.array_equal(piece, labels == own)
                if piece[other] or (is_whole and keeps_count):
                    break
                crossing = np.flatnonzero(piece[first] != piece[second])
                beyond = labels[np.where(piece[first], second, first)[crossing]]
                contacts = np.bincount(beyond, lengths[crossing], new + 1)
                moved, targets = piece @ self._sums, labels[[other]]
                if is_apart:
                    options = np.arange(1, new) if keeps_count else np.r_[beyond, new]
                    targets = np.setdiff1d(options, own)
                traits = np.zeros((len(targets), len(WEIGHTS)))
                if not is_whole:
                    inner, rest = crossing[beyond == own], sums[own] - moved
                    traits[:, :6] = (
                        lengths[inner] @ self.seams.strengths[inner] / (contacts[own] + 1e-12),
                        contacts[own] / (contacts.sum() + 1e-12),
                        *_beside(moved, rest[None])[0],
                        moved[0] / (sums[own, 0] + 1e-12),
                        lasting,
                    )
                traits[:, 6:8] = _beside(moved, sums[targets]) * (targets != new)[:, None]
                traits[:, 8] = targets == new
                traits[:, 9] = (contacts[targets] == 0) & (targets != new) & (not is_whole)
                if len(targets):
                    # The histograms of a cell or two differ by chance.
                    unlike = np.exp(traits[0, 2]) * piece.sum() / (piece.sum() + 2)
                    yield Moves(piece, targets, traits, level * unlike > _SHOWS)

    @cached_property
    def _sums(self) -> Array:
        """Each cell's area, then its histograms times that."""
        areas = self.cells.areas[:, None]
        return np.hstack([areas, areas * self.cells.histograms])

    def _branches(self, end: int, region: Array) -> Iterator[tuple[Array, float, float]]:
        """From the smallest to the whole region, each with the level at which it is merged, and the
        log ratio of that to the level of the branch before it."""
        steps = self.hierarchy.meetings(end)
        rising, ranks = np.unique(steps[region], return_inverse=True)
        areas = np.bincount(ranks, self.cells.areas[region]).cumsum()
        lasts = np.flatnonzero(areas[1:] > _LARGER * areas[:-1])
        levels = np.r_[np.minimum(self.hierarchy.levels[rising[lasts + 1]], 1), 1]
        lastings = np.diff(np.log(np.r_[0, levels] + 0.02))
        for step, level, lasting in zip(rising[np.r_[lasts, -1]], levels, lastings, strict=True):
            yield region & (steps <= step), level, lasting


def _broken(ends: Array, is_apart: Array) -> Array:
    return (ends[..., 0] == ends[..., 1]) == is_apart


def _offers(
    moves: Iterator[Moves], labels: Array, pairs: Array, is_apart: Array
) -> Iterator[_Offer]:
    """Each piece's best target, of those that mend more pairs than they break."""
    before = _broken(ends := labels[pairs], is_apart).sum()
    for each in moves:
        after = np.where(each.piece[pairs], each.targets[:, None, None], ends)
        gains = before - _broken(after, is_apart).sum(axis=1)
        if len(helping := np.flatnonzero(gains > 0)):
            scores = each.traits[helping] @ WEIGHTS + _MENDED * np.log(gains[helping])
            yield _Offer(scores.max(), each, each.targets[helping[scores.argmax()]])


def _beside(piece: Array, others: Array) -> Array:
    """From their sums: how unlike the piece each of the others is, and how large."""
    own, theirs = (abs(each[..., 1:]) / (abs(each[..., :1]) + 1e-12) for each in (piece, others))
    chi = chi_squared(own, theirs) / 2
    return np.column_stack([np.log(chi + 0.1), np.log(abs(others[:, 0]) + 1e-4) + 2])


def _without_gaps(labels: Array) -> Array:
    """The last label takes the place of one that is gone, so the others stay as they are."""
    gaps = np.flatnonzero(np.bincount(labels)[1:] == 0) + 1
    return np.where(labels == labels.max(), gaps[0], labels) if len(gaps) else labels
