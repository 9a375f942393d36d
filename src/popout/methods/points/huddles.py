"""Huddles: groups with too few points for any valley, which anyone can see all the same."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from popout.engine.arrays import Array
from popout.fitted.groups import THRESHOLDS

_MOST_POINTS = 1000
_LARGEST = 40  # Points in a huddle.
_FINER = 4  # Huddles for each group that they may replace. More are repeats within groups.


def with_huddles(places: Array, groups: Array) -> Array:
    """The huddles in place of `groups`, if they are more, and too clear for chance."""
    if not 6 <= len(places) <= _MOST_POINTS:
        return groups
    clearness, members = zip(*_huddles(places), strict=True)
    # One far point makes all the rest look close, so the clearest counts only as the next does.
    ranked = np.sort(np.r_[0, clearness])
    odds = ranked[:-1].sum() + ranked[-2] - THRESHOLDS.huddle_cost * len(members)
    count = groups.max() + 1
    if odds < THRESHOLDS.huddle_odds or len(members) <= count or 1 < count < len(members) / _FINER:
        return groups
    huddles = np.empty_like(groups)
    huddles[np.concatenate(members)] = np.repeat(range(len(members)), list(map(len, members)))
    return huddles


def _huddles(places: Array) -> list[tuple[float, list[int]]]:
    """The best cut of the average linkage's tree: each huddle's log odds, and its members. By
    chance, the nearest outsider is r times as far as the last of m mates with odds of r^(-d m)."""
    pairs, variances = pdist(places), places.var(axis=0)
    distances = squareform(pairs + 1e-9 * pairs.max())
    dimensions = variances.sum() ** 2 / (variances @ variances)
    cuts = [[(0.0, [point])] for point in range(len(places))]
    for one, other, _, size in linkage(pairs, "average").astype(int):
        cuts.append(cut := cuts[one] + cuts[other])
        if size <= min(_LARGEST, len(places) - 1):
            members = [point for _, huddle in cut for point in huddle]
            rows = distances[members]
            last = rows[:, members].max(axis=1)
            rows[:, members] = np.inf
            whole = (size - 2) * dimensions * np.log(rows.min(axis=1) / last).mean()
            if whole > sum(each for each, _ in cut) - THRESHOLDS.huddle_cost * (len(cut) - 1):
                cuts[-1] = [(whole, members)]
    return cuts[-1]
