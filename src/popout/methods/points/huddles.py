"""Huddles: groups with too few points for any valley, which anyone can see all the same."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from popout.engine.arrays import Array
from popout.fitted.groups import THRESHOLDS
from popout.rounding.moves import numbered

_MOST_POINTS = 1000
_LASTING = 1.05  # A branch that joins another within this factor of its own height is none.
_FAINT = 0.1  # Of the usual clearness: such huddles are chance pieces of a looser group.
_REPEATS = 4  # More huddles a group, with no more points each, are repeats of its members.


def with_huddles(places: Array, groups: Array) -> Array:
    """The huddles leave their `groups`, if they are too clear for chance."""
    if not 6 <= len(places) <= _MOST_POINTS:
        return groups
    variances = places.var(axis=0)
    dimensions = variances.sum() ** 2 / (variances @ variances)
    cost = THRESHOLDS.huddle_cost * (1 + 1 / dimensions)  # On a line, chance leaves the most gaps.
    clearness, members = zip(*_huddles(places, dimensions, cost), strict=True)
    # One far point makes all the rest look close, so the clearest counts only as the next does.
    ranked = np.sort(np.r_[0, clearness])
    odds = ranked[:-1].sum() + ranked[-2] - cost * len(members)
    least = _FAINT * np.average(clearness, weights=list(map(len, members)))
    clear = [own for each, own in zip(clearness, members, strict=True) if each > least]
    if odds < THRESHOLDS.huddle_odds or len(clear) <= (count := groups.max() + 1):
        return groups
    if 1 < count < len(clear) / _REPEATS and np.median(list(map(len, clear))) <= _REPEATS:
        return groups
    groups = groups.copy()
    for huddle, own in enumerate(clear, count):
        groups[own] = huddle
    return numbered(groups)


def _huddles(places: Array, dimensions: float, cost: float) -> list[tuple[float, list[int]]]:
    """The best cut of the average linkage's tree: each huddle's log odds, and its members. By
    chance, the nearest outsider is r times as far as the last of m mates with odds of r^(-d m)."""
    pairs = pdist(places)
    distances = squareform(pairs + 1e-9 * pairs.max())
    cuts = [[(0.0, [point])] for point in range(len(places))]
    tree, lasts = linkage(pairs, "average"), np.zeros(2 * len(places) - 1)
    lasts[tree[:, :2].astype(int)] = tree[:, 2:3]  # The height up to which each branch lasts.
    may_part = lasts[len(places) :] > _LASTING * tree[:, 2]
    for (one, other, _, size), is_tried in zip(tree.astype(int), may_part, strict=True):
        cuts.append(cut := cuts[one] + cuts[other])
        if is_tried:
            members = [point for _, huddle in cut for point in huddle]
            rows = distances[members]
            last = rows[:, members].max(axis=1)
            rows[:, members] = np.inf
            whole = (size - 2) * dimensions * np.log(rows.min(axis=1) / last).mean()
            if whole > sum(each for each, _ in cut) - cost * (len(cut) - 1):
                cuts[-1] = [(whole, members)]
    return cuts[-1]
