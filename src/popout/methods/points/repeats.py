"""Near copies, such as a sample's technical replicates, which count as one point.

Each set of them would otherwise be a huddle, and make every chance valley look surer than it is.
"""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.sparse import membership
from popout.methods.points.huddles import with_huddles
from popout.scenes.neighbourhoods import Neighbourhoods
from popout.scenes.neighbours import nearest

_MOST = 10  # Copies of one point, in the sets that give them away.
_FEWEST = 6  # Sets.
_LEAD = np.log(1.8)  # Of the distance to the nearest outsider over that to the furthest copy.
_ODDS = np.log(50)  # Against such a lead by chance.
_SHARE = 0.15  # Of the points: chance leaves about as many in clear sets, where clouds are uneven.
_ASIDE = 4.0  # Sets are groups if they have this many times the room of the other points,
_OTHERS = 0.25  # and those are this share of all.
_FEW = 1.5  # Times the square of a set's size: fewer sets than this are no cloud.
_EVEN = 0.6  # The usual range of the log spacing, times the dimension. Chance leaves 2.


def repeated(near: Neighbourhoods) -> Array | None:
    """For each point, the number of its set of near copies; None if the points have no such."""
    if len(points := near.points) <= 2 * _FEWEST:
        return None
    is_known = near.count >= _MOST
    distances, indices = (near.distances, near.indices) if is_known else nearest(points, _MOST)
    mates = _clear_mates(points, distances, indices)
    clear = np.flatnonzero(mates)
    by_chance = _SHARE * len(points) + np.sqrt(2 * len(points))
    if len(clear) < by_chance or _lie_aside(distances[:, _MOST - 1], mates > 0):
        return None
    widths = distances[clear, mates[clear] - 1]
    reach = np.full(len(points), 2 * np.quantile(widths, 0.75))
    reach[clear] = widths
    most = int(np.quantile(mates[clear], 0.9, method="higher"))
    sets = _gathered(distances[:, :most], indices[:, :most], reach, most + 1)
    return sets if _are_samples(centres_of(points, sets), np.median(mates[clear]) + 1) else None


def centres_of(points: Array, sets: Array) -> Array:
    return membership(sets, sets.max() + 1) @ points / np.bincount(sets)[:, None]


def _clear_mates(points: Array, distances: Array, indices: Array) -> Array:
    """How many copies each point clearly has: its nearest, if those have the same set in turn and
    all else lies far off. In d dimensions, m mates lead by r with odds of r^(-d m)."""
    leads = np.diff(np.log(distances[:, :_MOST] + 1e-300))
    gains = np.arange(1, _MOST) * leads * (leads > _LEAD)
    mates, rows = gains.argmax(axis=1) + 1, np.arange(len(gains))
    if not len(leading := np.flatnonzero(gains.any(axis=1))):
        return 0 * mates
    # Two random steps have a mean squared cosine of 1 / d. Chance sets on a curve lie along it.
    inward, outward = (
        (points[indices[leading, rank]] - points[leading])
        / (distances[leading, rank, None] + 1e-300)
        for rank in (0, mates[leading])
    )
    dimensions = 1 / (((inward * outward).sum(axis=1) ** 2).mean() + 1e-9)
    keys = np.random.default_rng(0).integers(2**60, size=len(rows))
    names = keys + keys[indices[:, : _MOST - 1]].cumsum(axis=1)[rows, mates - 1]
    _, sets, sizes = np.unique(names, return_inverse=True, return_counts=True)
    is_sure = dimensions * np.bincount(sets, gains.max(axis=1)) > _ODDS * sizes
    return mates * (is_sure[sets] & (sizes[sets] == mates + 1))


def _gathered(distances: Array, indices: Array, reach: Array, most: int) -> Array:
    """Where sets crowd each other few are clear, so the nearest pairs within `reach` join first."""
    rows, ranks = np.nonzero(distances <= np.minimum(reach[:, None], reach[indices]))
    pairs = np.column_stack([rows, indices[rows, ranks]])
    members = [[point] for point in range(len(reach))]
    for one, other in pairs[np.argsort(distances[rows, ranks], kind="stable")].tolist():
        if members[one] is not members[other] and len(members[one] + members[other]) <= most:
            for point in (joined := members[one] + members[other]):
                members[point] = joined
    return np.unique([min(each) for each in members], return_inverse=True)[1]


def _lie_aside(room: Array, is_clear: Array) -> bool:
    """Copies lie among the other points. Small groups beside larger ones have far more room."""
    if is_clear.mean() > 1 - _OTHERS:
        return False
    return bool(np.median(room[is_clear]) > _ASIDE * np.median(room[~is_clear]))


def _are_samples(centres: Array, size: float) -> bool:
    """Whether the sets' centres lie as the points of clouds do: not evenly spaced, and either many
    or in groups of their own."""
    if len(centres) < _FEWEST:
        return False
    low, high = np.quantile(nearest(centres, 1)[0], (0.2, 0.8)) + 1e-300
    if np.log(high / low) * centres.shape[1] < _EVEN:
        return False
    is_few = len(centres) < _FEW * size**2
    return not is_few or bool(with_huddles(centres, np.zeros(len(centres), int)).any())
