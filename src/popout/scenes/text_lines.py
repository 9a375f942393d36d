"""Whole lines of text in a picture, such as a caption or the legend of a scale bar."""

import numpy as np
from scipy.spatial import KDTree

from popout.engine.arrays import Array
from popout.engine.sparse import components_of_pairs
from popout.scenes.blots import Blots
from popout.scenes.lettering import TALLEST, print_and_dots
from popout.scenes.writing import SAME_INK, WINDING, tallies

_PEERS = 8  # The nearest blots, which are all that one is compared with.
_LEAST, _SMALL = 4, 7  # In pixels: a letter's least height, and that at which letters run together.
_RAGGED = 0.72  # The solidity of such words.
_LONG = 6.0  # The length of a few of them, in heights.
_TALLER, _SHARED = 2.0, 0.6  # Of neighbours: a ratio of heights, and the share of rows in common.
_SPACE = 1.1  # The widest gap in a line, in heights.
_LEVEL, _UPRIGHT = 0.05, 0.6  # How far from the baseline a letter ends; the share that end there.
_FEWEST, _BY_BAR = 4, 2  # Letters on the baseline: of any line, and of a bar's legend.
_UNLIKE = 0.25  # The range of their windings, or of their widths in heights. Like things have less.
_SHAPES = 3  # The fewest different ones in a line.
_BROKEN = 6.0  # In heights: how far a line may go on past what hides a part of it.
_BAR, _UNDER = 5.0, 1.5  # A scale bar's length over its width; its gap, in letters' heights.
_THICKER = 1.5  # The most that a stroke is, over the usual one in its line.


def in_text(blots: Blots, lightness: Array) -> Array:
    """Whether each blot is a character, a stop or a scale bar."""
    if len(blots.lows) < _BY_BAR:
        return np.zeros(len(blots.lows), bool)
    chosen = (is_print := print_and_dots(blots, lightness)[0]).copy()
    lines = _lines(blots, TALLEST * lightness.size**0.5)
    for number in np.flatnonzero(np.bincount(lines) >= _BY_BAR):
        line = _Line(blots, lines == number)
        if is_print[line.own].any() or line.is_written():
            chosen |= line.bars | line.characters()
    return chosen


class _Line:
    def __init__(self, blots: Blots, own: Array) -> None:
        self.blots, self.own, self.sizes = blots, own, blots.highs - blots.lows
        self.height = height = float(np.median(self.sizes[own, 0]))
        self.low, self.high = blots.lows[own].min(axis=0), blots.highs[own].max(axis=0)
        self.gaps = down, along = np.maximum(blots.lows - self.high, self.low - blots.highs).T
        self.is_inked = np.abs(blots.inks - blots.inks[own].mean(axis=0)).max(axis=1) < SAME_INK
        thick, long = self.sizes.T
        is_bar = (long > np.maximum(_BAR * thick, 2 * height)) & (thick < height)
        self.bars = is_bar & self.is_inked & (along < 0) & (down < _UNDER * height)
        # Descenders spoil the baseline of words that have run together, and leave their tops level.
        edges = (self._level(each[:, 0]) for each in (blots.highs, blots.lows))
        self.is_level = max(edges, key=lambda is_level: is_level[own].sum())

    def _level(self, edges: Array) -> Array:
        own, slack = edges[self.own], max(_LEVEL * self.height, 1)
        return np.abs(edges - own[(np.abs(own - own[:, None]) <= slack).sum(1).argmax()]) <= slack

    def is_written(self) -> bool:
        _, windings, counters = tallies(self.blots)[self.own].T
        level, widths = self.is_level[self.own], self.sizes[self.own, 1] / self.height
        if max(np.ptp(windings), np.ptp(widths)) < _UNLIKE or level.mean() < _UPRIGHT:
            return False
        # Small letters run together into ragged words, and their counters close.
        is_small = self.height <= _SMALL and self.blots.solidity[self.own].mean() < _RAGGED
        if not is_small and windings.mean() < WINDING:
            return False
        if self.bars.any():
            return bool(level.sum() >= _BY_BAR)
        if self._shapes(np.c_[self.sizes[self.own] / self.height, windings]) < _SHAPES:
            return False
        is_long = level.sum() > _BY_BAR and widths[level].sum() > _LONG
        return bool((is_long or level.sum() >= _FEWEST) if counters.any() else is_long and is_small)

    @staticmethod
    def _shapes(looks: Array) -> int:
        """How many differ from all before them. Parts that are laid out in a row repeat a few."""
        is_same = np.abs(looks - looks[:, None]).max(axis=2) < _UNLIKE
        return int((~np.tril(is_same, -1).any(axis=1)).sum())

    def characters(self) -> Array:
        blots, slack = self.blots, self.height / 2
        is_thin = blots.radii <= _THICKER * np.median(blots.radii[self.own]) + 0.5
        is_in_row = (blots.lows > self.low - slack) & (blots.highs < self.high + slack)
        reach = np.where(self.is_level, _BROKEN * self.height, slack)
        return is_in_row[:, 0] & (self.gaps[1] < reach) & is_thin & self.is_inked


def _lines(blots: Blots, tallest: float) -> Array:
    """Numbers for the chains of blots that stand side by side, in one ink and of like height."""
    heights, places = (blots.highs - blots.lows)[:, 0], (blots.lows + blots.highs) / 2
    peers = KDTree(places).query(places, min(_PEERS, len(places)))[1]
    a, b = np.arange(len(places)).repeat(peers.shape[1]), peers.ravel()
    low, high = np.sort(heights[[a, b]], axis=0)
    down, along = np.maximum(blots.lows[a] - blots.highs[b], blots.lows[b] - blots.highs[a]).T
    is_next = (low >= _LEAST) & (high < np.minimum(_TALLER * low, tallest))
    is_next &= (-down > _SHARED * low) & (along < _SPACE * high)
    is_next &= np.abs(blots.inks[a] - blots.inks[b]).max(axis=1) < SAME_INK
    return components_of_pairs(len(places), np.c_[a, b][is_next])
