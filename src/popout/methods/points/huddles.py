"""Huddles: groups with too few points for any valley, which anyone can see all the same.

By chance, the nearest outsider is r times as far as the last of m mates with odds of r^(-d m), in d
dimensions.
"""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from popout.engine.arrays import Array
from popout.fitted.groups import THRESHOLDS
from popout.rounding.moves import common, numbered

_MOST_POINTS = 1000
_LASTING = 1.05  # A branch that joins another within this factor of its own height is none.
_CLEAREST = np.log(5)  # Of a lead. Near copies would otherwise pay for any cut.
_EACH = 0.25  # Nats a point. Chance gains less in a large set, but more than a fixed amount.
_FAINT = 0.25  # Of the usual lead: such huddles are chance pieces of a looser group.
_VALLEY = 30  # Points: a group with so many was parted by a true valley.
_HELD = 1 / 3  # The least share of the points that is in huddles.


class _Huddle(NamedTuple):
    members: list[int]
    lead: float = 0.0  # The mean log of r.

    @property
    def gain(self) -> float:
        """In nats for each dimension. Two of the members were picked for being close."""
        return max(len(self.members) - 2, 0) * self.lead


def with_huddles(places: Array, groups: Array) -> Array:
    """The huddles leave their `groups`, if they are too clear for chance."""
    if not 6 <= len(places) <= _MOST_POINTS:
        return groups
    pairs = pdist(places)
    distances = squareform(pairs + 1e-9 * pairs.max())
    clear, count = _clear(distances, _dimensions(places, distances), groups), groups.max() + 1
    sizes = np.array([len(each) for each in clear], int)
    if len(clear) < 2 or sizes.sum() < _HELD * len(places):
        return groups
    shown, groups = groups, groups.copy()
    groups[np.concatenate(clear)] = np.repeat(count + np.arange(len(clear)), sizes)
    is_stray = np.bincount(groups)[groups] < 3
    groups[is_stray] = groups[np.where(is_stray, np.inf, distances[is_stray]).argmin(axis=1)]
    # Beside a few far points, all the rest is one huddle. Its valleys stand.
    parts = common(groups, shown)
    has_scraps = np.bincount(groups, np.bincount(parts)[parts] < _VALLEY) > 0
    groups = np.where(has_scraps[groups], groups, groups.max() + 1 + parts)
    return numbered(groups) if len(np.unique(groups)) > count else shown


def _dimensions(places: Array, distances: Array) -> float:
    """Those of the whole, or fewer if each point's two nearest say so, as on a curve (Facco,
    d'Errico, Rodriguez and Laio, 2017). Few points say little."""
    variances, (first, second) = places.var(axis=0), np.partition(distances, (1, 2))[:, 1:3].T
    nearby = (1 + 2 / np.sqrt(len(places))) / (np.log(second / first).mean() + 1e-9)
    return float(min(1 / ((variances / variances.sum()) ** 2).sum(), nearby))


def _clear(distances: Array, dimensions: float, groups: Array) -> list[list[int]]:
    cost = THRESHOLDS.huddle_cost * (1 + 1 / dimensions)  # On a line, chance leaves the most gaps.
    cut = _best_cut(distances, cost / dimensions)
    # One far point makes all the rest look close, so the clearest counts only as the next does.
    others = sorted(cut, key=lambda each: each.gain)[:-1]
    counted = others + others[-1:]
    odds = dimensions * sum(each.gain for each in counted) - cost * len(cut)
    if odds < max(THRESHOLDS.huddle_odds, _EACH * sum(len(each.members) for each in counted)):
        return []
    usual = np.average([each.lead for each in cut], weights=[max(each.gain, 0) for each in cut])
    # Clear groups must not pay for the breaking up of a long or loose one.
    shares = np.empty(len(groups))
    for each in cut:
        shares[each.members] = (dimensions * each.gain - cost) / len(each.members)
    is_open = (np.bincount(groups, shares) > _EACH * np.bincount(groups))[groups]
    clear = (each for each in cut if each.gain > 0 and each.lead > _FAINT * usual)
    return [each.members for each in clear if is_open[each.members].mean() > 0.5]


def _best_cut(distances: Array, cost: float) -> list[_Huddle]:
    """Of the average linkage's tree, where each huddle has a `cost`."""
    size, tree = len(distances), linkage(squareform(distances), "average")
    spacing = np.median(np.partition(distances, 1)[:, 1])
    cuts, lasts = [[_Huddle([point])] for point in range(size)], np.zeros(2 * size - 1)
    lasts[tree[:, :2].astype(int)] = tree[:, 2:3]  # The height up to which each branch lasts.
    may_part = lasts[size:] > _LASTING * tree[:, 2]
    for (one, other), is_tried in zip(tree[:, :2].astype(int), may_part, strict=True):
        cuts.append(cut := cuts[one] + cuts[other])
        if is_tried:
            members = [point for each in cut for point in each.members]
            rows = distances[members]
            last = rows[:, members].max(axis=1)
            rows[:, members] = np.inf
            whole = _Huddle(members, _lead(rows.min(axis=1), last, spacing))
            if whole.gain - cost > sum(each.gain - cost for each in cut):
                cuts[-1] = [whole]
    return cuts[-1]


def _lead(outsiders: Array, last_mates: Array, spacing: float) -> float:
    """Being far from all else counts in full, unlike being closer than the usual `spacing`."""
    lead = min(np.log(outsiders / last_mates).mean(), _CLEAREST)
    return float(max(lead, np.log(outsiders / np.maximum(last_mates, spacing)).mean()))
