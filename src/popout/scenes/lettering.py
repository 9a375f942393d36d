"""Small print in a picture: blots of strokes, in one ink and unlike in shape, that stand in line.

A dot or a dash is solid. A ring, a cross or a star spreads alike every way. A row of icons repeats
one shape. Specimens fill a field, or have no axis beside them. So none of those is print.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from popout.engine.arrays import Array
from popout.engine.sparse import components_of_pairs
from popout.scenes.blots import Blots
from popout.scenes.chart_axes import beside_axes
from popout.scenes.writing import SAME_INK, Runs, are_written, tallies

TALLEST = 0.07  # Of the image's side. Larger letters are things in their own right.
_LEAST = 4  # Pixels. A smaller blot has no shape.
_OPEN = 0.72  # A solidity that no convex shape is under.
_OBLONG = 1.3  # The ratio of a blot's moments along its two axes.
_GAP = 0.8  # Between the letters of a word, in heights.
_TIGHT = 0.35  # The same on average, to the nearest letter or stop.
_TALLER = 1.8  # The most that one letter is, over the next.
_STOP = 0.4  # The thickest stop, over the shorter side of its letter.
_SAME_SHAPE = 0.05  # In solidity, and in the moments over their sum.
_LONG = 3  # Letters.
_PEERS = 12  # The nearest blots, which are all that one is compared with.
_ABREAST = 0.25  # The steepest slope of a row, or of a column.
_DOT, _THICKER = 2.5, 1.7  # A dot's least radius: in pixels, and over that of the strokes nearby.
_USUAL = 0.5  # Where a smaller share of the blots stand in line, they do so by chance.


def print_and_dots(blots: Blots, lightness: Array) -> tuple[Array, Array]:
    """Whether each blot is print; and whether it holds a dot among print, which may touch it."""
    if len(blots.lows) < 2:
        return (none := np.zeros(len(blots.lows), bool)), none
    page = _Page(blots, lightness)
    # Lines may run either way, as an axis's title does.
    is_print, (a, b) = page.print_across(0) | page.print_across(1), page.pairs
    counts, radii = (np.bincount(a, is_print[b] * each) for each in (1, blots.radii[b]))
    is_dot = (blots.radii > _DOT) & (counts * blots.radii > _THICKER * radii)
    return is_print & ~is_dot, is_dot


class _Page:
    """Each blot is paired with the nearest of its ink, itself among them. A glyph is a blot that is
    both open and oblong. `up` is the axis of the letters' heights."""

    def __init__(self, blots: Blots, lightness: Array) -> None:
        side = lightness.size**0.5
        self.blots, self.tallest = blots, TALLEST * side
        self.is_by_axis = beside_axes(blots, lightness)
        self.sizes, self.centres = blots.highs - blots.lows, (blots.lows + blots.highs) / 2
        least, most = np.linalg.eigvalsh(blots.moments).T
        self.is_open, is_oblong = blots.solidity < _OPEN, most > _OBLONG * least
        self.is_stroke = (self.is_open | is_oblong) & (self.sizes.max(axis=1) >= _LEAST)
        self.is_glyph = self.is_open & is_oblong & (self.sizes.max(axis=1) > _LEAST)
        spreads = blots.moments[:, 0] / (least + most)[:, None]
        self.shapes = np.c_[spreads, blots.solidity] / _SAME_SHAPE
        self.tallies = tallies(blots) * self.is_glyph[:, None]
        places = np.c_[self.centres / side, blots.inks]
        peers = KDTree(places).query(places, min(_PEERS, len(places)))[1]
        own, ranks = np.nonzero(abs(blots.inks[peers] - blots.inks[:, None]).max(-1) < SAME_INK)
        self.pairs = a, b = own, peers[own, ranks]
        self.gaps = np.maximum(blots.lows[a] - blots.highs[b], blots.lows[b] - blots.highs[a])
        self.clearances = np.full(len(places), side)  # To the nearest other blot.
        np.minimum.at(self.clearances, a[a != b], self.gaps[a != b].max(axis=1))

    def print_across(self, up: int) -> Array:
        (a, b), heights = self.pairs, self.sizes[:, up]
        is_beside = self._beside(up)
        words = components_of_pairs(len(heights), np.column_stack([a, b])[is_beside])

        def by_word(values: Array) -> Array:
            return (np.bincount(words, values) / np.bincount(words))[words]

        looseness = by_word(self.clearances / heights)
        may_label = (by_word(self.is_by_axis) > 0) & ~self._in_field(looseness >= _TIGHT)
        runs = [Runs(chosen & may_label, sums) for chosen, sums in self._lines(up)]
        is_pair = is_beside & self._differ(a, b) & self.is_glyph[a]
        # Two that stand side by side are both glyphs, unless the word goes on.
        is_pair &= self.is_glyph[b] | (self.is_open[b] & (np.bincount(words)[words[a]] >= _LONG))
        sums = np.column_stack([np.bincount(words, each)[words] for each in self.tallies.T])
        runs.append(Runs((np.bincount(a, is_pair) > 0) & (looseness < _TIGHT), sums))
        is_sign, is_long = are_written(runs, heights, self.blots.inks)
        in_line = (by_word(is_sign) > 0) & (by_word(heights) <= self.tallest)
        # Among markers or a texture, a few stand in line by chance. In print, many do.
        share = by_word(np.bincount(a, self._with_stops(in_line)[b]) / np.bincount(a))
        return self._with_stops(in_line & ((share > _USUAL) | (by_word(is_long) > 0)))

    def _differ(self, a: Array, b: Array) -> Array:
        return abs(self.shapes[a] - self.shapes[b]).max(axis=1) > 1

    def _with_stops(self, letters: Array) -> Array:
        """And the stops, accents and minus signs beside them."""
        a, b = self.pairs
        (thin, long), width = np.sort(self.sizes[a]).T, self.sizes[b].min(axis=1)
        is_stop = (thin <= _STOP * width) & (long < 2 * width) & (self.gaps.max(axis=1) < width)
        is_stop &= ~self.is_open[a] | (long <= _LEAST)
        return letters | (np.bincount(a, is_stop & letters[b]) > 0)

    def _beside(self, up: int) -> Array:
        """Whether each pair is close, of like height, and level at the top or the bottom."""
        a, b = self.pairs
        low, high = np.sort(self.sizes[[a, b], up], axis=0)
        shifts = [abs(edge[a, up] - edge[b, up]) for edge in (self.blots.lows, self.blots.highs)]
        is_level = np.minimum(*shifts) <= np.maximum(0.08 * high, 1)
        is_close = (self.gaps[:, 1 - up] < _GAP * high) & (high < _TALLER * low) & (low >= _LEAST)
        return is_level & is_close & self.is_stroke[a] & self.is_stroke[b]

    def _in_field(self, is_lone: Array) -> Array:
        """Where most lone blots have others of their size both in their row and in their
        column. Of a chart's labels, only the few at its corner are."""
        a, b = self.pairs
        short, long = np.sort(self.sizes.max(axis=1)[[a, b]], axis=0)
        is_like = is_lone[a] & is_lone[b] & (long < _TALLER * short)
        offsets = abs(self.centres[a] - self.centres[b]).T
        is_abreast = is_like & (offsets < _ABREAST * offsets[::-1])
        is_crossed = np.all([np.bincount(a, each) > 0 for each in is_abreast], axis=0)
        return np.bincount(a, is_like & is_crossed[b]) > _USUAL * np.bincount(a, is_like)

    def _lines(self, up: int) -> Iterator[Runs]:
        """Glyphs in a row or column with two of their height and of another shape, however far."""
        blots, heights = self.blots, self.sizes[:, up]
        chosen, count = np.flatnonzero(self.is_glyph & (heights > _LEAST)), len(heights)
        # Scaled so that 1 is the tolerance. A row shares its middle, and a column one side.
        for edge in (self.centres[:, up] / 0.75, blots.lows[:, 1 - up], blots.highs[:, 1 - up]):
            line = np.c_[edge, heights, blots.inks / SAME_INK][chosen]
            pairs = chosen[KDTree(line).query_pairs(1, p=np.inf, output_type="ndarray")]
            a, b = np.r_[pairs, pairs[:, ::-1]].T
            others = np.column_stack([np.bincount(a, each[b], count) for each in self.tallies.T])
            yield Runs(np.bincount(a, self._differ(a, b), count) >= 2, self.tallies + others)
