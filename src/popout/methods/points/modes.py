"""The groups among points: small pieces, merged wherever neither a neck nor a valley parts them."""

import heapq

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.fitted.groups import THRESHOLDS
from popout.methods.groups.borders import Borders
from popout.methods.points.gaussians import gaussian_groups
from popout.methods.points.valleys import hollowness, valley
from popout.rounding.moves import by_group, numbered
from popout.scenes.axes import principal_components

_CRACK = 1.0  # The weakness that moves find in any border, by following chance gaps.
_WIDE = -0.9  # A border with less weakness is a broad front, whatever a line may show.
_LARGE_SHARE = 0.25  # A group with this share of all points is always tried for halves.
_TAIL_SHARE = 0.1  # A piece up to this share of its neighbour may be that one's tail.
_PLANAR = 0.8  # A group is flat if this share of its variance lies in one plane.
_LEAST_HALF = 15  # Points.
_HALVES_DEPTH = 0.72  # Between halves, the density has to dip below this share of the lower peak.


def merged_modes(points: Array, borders: Borders, pieces: Array, bodies: Array) -> Array:
    """Groups from 0. The least separated pair comes first, and pairs in one body before others."""
    homes, hosts = by_group(bodies, pieces), np.arange(pieces.max() + 1)
    members = np.split(np.argsort(pieces, kind="stable"), np.bincount(pieces).cumsum()[:-1])
    changed = np.zeros(len(hosts), int)  # The step at which each piece last changed.

    def listed(a: Array, b: Array, step: int) -> list[tuple[bool, float, int, int, int]]:
        keys = homes[a] != homes[b], borders.separation(a, b), a, b, np.full(len(a), step)
        return list(zip(*(key.tolist() for key in keys), strict=True))

    def are_apart(a: int, b: int) -> bool:
        weakness, one, other = borders.weakness(a, b), points[members[a]], points[members[b]]
        if _is_tail(*sorted((one, other), key=len)):
            return False
        if (weakness - _CRACK) * borders.sureness(a, b, THRESHOLDS.curve_doubt) > THRESHOLDS.gap:
            return True
        if homes[a] != homes[b] and borders.separation(a, b) > THRESHOLDS.neck:
            is_convex = hollowness(np.r_[one, other]) <= THRESHOLDS.convex
            return not is_convex or valley(one, other, 1) > THRESHOLDS.neck_valley
        return bool(
            weakness > _WIDE
            and valley(one, other, THRESHOLDS.depth) > THRESHOLDS.valley
            and max(hollowness(one), hollowness(other)) < THRESHOLDS.hollow
        )

    firsts, seconds = np.nonzero(np.triu(borders.flows))
    waiting, step = sorted(listed(firsts, seconds, 0)), 0
    while waiting:
        *_, a, b, when = heapq.heappop(waiting)
        if max(changed[a], changed[b]) > when or are_apart(a, b):
            continue
        checkpoint("merging pieces")
        borders.join(a, b)
        members[a], hosts[hosts == b] = np.r_[members[a], members[b]], a
        changed[[a, b]] = step = step + 1
        around = np.flatnonzero(borders.flows[a])
        for pair in listed(np.full(len(around), a), around, step):
            heapq.heappush(waiting, pair)
    return numbered(hosts)[pieces]


def _is_tail(few: Array, many: Array) -> bool:
    """Far out in a heavy tail, chance leaves wide gaps, but the density never rises again."""
    if len(few) > _TAIL_SHARE * len(many):
        return False
    own, other = (
        np.median(np.linalg.norm(each - np.median(each, axis=0), axis=1)) for each in (few, many)
    )
    return bool(own > other and valley(few, many, 1) < 1 and hollowness(few) < 2)


def with_halves(points: Array, groups: Array) -> Array:
    """A piece that lies across a shallow valley joins both sides, so try large groups again."""
    groups, waiting = groups.copy(), list(range(groups.max() + 1))
    usual = np.median(np.bincount(groups))
    while waiting:
        members = np.flatnonzero(groups == (group := waiting.pop()))
        is_major = len(members) >= _LARGE_SHARE * len(groups)
        if len(members) < 2 * _LEAST_HALF or not (is_major or len(members) > 1.5 * usual):
            continue
        plane = principal_components(points[members], 2)
        # A group that spreads in many dimensions nearly always has finer parts.
        is_plain = plane.var(axis=0).sum() > _PLANAR * points[members].var(axis=0).sum()
        if (is_major or is_plain) and (half := _half(plane)) is not None:
            groups[members[half]] = groups.max() + 1
            waiting += [group, groups.max()]
    return groups


def _half(points: Array) -> Array | None:
    """One of two or three Gaussians that a valley parts from each of the others."""
    if hollowness(points) > THRESHOLDS.hollow:
        return None
    starts = [(axis > np.median(axis)) * 1 for axis in points.T]
    if points.shape[1] == 2 and len(points) > 8 * _LEAST_HALF:
        turns = np.arctan2(*(points / (points.std(axis=0) + 1e-300)).T) / np.pi
        starts.append((1.5 * turns % 3).astype(int) % 3)
    for start in starts:
        groups = gaussian_groups(points, start)[0]
        sets = [points[groups == group] for group in range(start.max() + 1)]
        if len(sets) < 2 or min(map(len, sets)) < max(_LEAST_HALF, 0.15 * len(points)):
            continue
        for group, own in enumerate(sets):
            dips = (valley(own, other, _HALVES_DEPTH) for other in sets if other is not own)
            if (
                min(dips) > THRESHOLDS.halves_valley
                and max(map(hollowness, sets)) < THRESHOLDS.convex
            ):
                return groups == group
    return None
