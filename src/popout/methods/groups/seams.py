"""A hierarchy of regions, by merging across the faintest seam again and again."""

import heapq
from typing import NamedTuple

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import inlined, kernel
from popout.methods.groups.hierarchy import Hierarchy

_LEAST_BODY = 0.1  # So that a fringe waits until the plain ground beside it is whole.
_SOFT = 2.5  # A soft edge's fringe, in the distances over which its colour changes.
_CLEAR = 0.7  # A log ratio of slopes that shading and texture seldom reach.
_UNCLEAR_POWER = 0.2
_EDGE_WIDTH = 8.0  # In blurs: what a sharp edge is spread over.
_PRINT = 0.6  # How far print may rise over the faintest level, which is half of the default.
_MOSTLY = 0.7  # A seam with this share in print sinks all the way.
_GROWTH = 1.03  # A region's other borders are weighed again once it has grown by this factor.


class Regions(NamedTuple):
    """One row each. `slopes` is the mean logarithm of the colour's slope within, and `nearby`
    that of the steepest slope within a halo's reach."""

    areas: Array
    histograms: Array
    vectors: Array
    colours: Array
    slopes: Array
    nearby: Array


class Seams(NamedTuple):
    """The borders between them, with the mean logarithms of their strengths and slopes, and the
    share of each that only small print draws."""

    ends: Array
    lengths: Array
    strengths: Array
    slopes: Array
    printed: Array


class Rules(NamedTuple):
    size_power: float
    clarity: float  # The strength that a border gains by each unit of log ratio over `_CLEAR`.
    speck: float  # An area.
    fringe: float  # How far a sharp edge shows beside itself.
    blur: float  # The length over which slopes are given.
    halo: float  # How far an edge rings.
    ringing: float  # The share of an edge's contrast under which a band in its halo counts less.
    faintest: float  # The level to which such a band sinks.


def build_hierarchy(regions: Regions, seams: Seams, rules: Rules) -> Hierarchy:
    regions = Regions(*(np.array(each, float, order="C") for each in regions))
    seams = Seams(np.array(seams.ends, np.int64), *(np.array(each, float) for each in seams[1:]))
    merges, levels = _merge_all(regions, seams, rules)
    # The islands that a mask has left join the largest last, the smallest first.
    *islands, largest = np.argsort(regions.areas, kind="stable")[len(merges) :]
    merges = np.vstack([merges, *([largest, each] for each in islands)])
    return Hierarchy(merges, np.maximum.accumulate(levels))


@kernel
def _distance(table: Array, a: int, b: int) -> float:
    square = 0.0
    for k in range(table.shape[1]):
        square += (table[a, k] - table[b, k]) ** 2
    return square**0.5


@kernel
def _level(regions: Regions, seams: Seams, rules: Rules, seam: int, body: float) -> float:
    """The border's strength plus the regions' differences; less if one is small or lacks `body`.

    Strengths are relative to the whole image. A border's clarity is not: it is its slope over the
    slope within the two regions. So a pale shape counts beside a black one, and a line stays whole.
    """
    a, b = seams.ends[seam, 0], seams.ends[seam, 1]
    shares, chi = regions.histograms, 0.0
    for k in range(shares.shape[1]):
        chi += (shares[a, k] - shares[b, k]) ** 2 / (shares[a, k] + shares[b, k] + 1e-12)
    # Any more slope than their colours can make is that of an edge nearby. Blurred, a line makes
    # less than an edge.
    steepest = _distance(regions.colours, a, b) / _EDGE_WIDTH
    if body > _LEAST_BODY:
        width = 2 * min(regions.areas[a], regions.areas[b]) / seams.lengths[seam] / rules.blur
        steepest *= min(width / _EDGE_WIDTH, 1)
    within = (regions.slopes[a] + regions.slopes[b]) / 2
    clarity = min(seams.slopes[seam], np.log(steepest + 0.01)) - within
    level = np.exp(seams.strengths[seam]) + chi / 2 + _distance(regions.vectors, a, b)
    level += rules.clarity * max(clarity - _CLEAR, 0)
    size = 1 / (1 / regions.areas[a] + 1 / regions.areas[b])
    level *= np.exp(_UNCLEAR_POWER * min(clarity, 0) + rules.size_power * np.log(size))
    level *= body * min(size / rules.speck, 1)
    if level > rules.faintest:  # Lower ones stay, since a texture lies in its own edges' halos.
        level -= _ringing(regions, seams, rules, seam) * (level - rules.faintest)
        # Print keeps its order, but between the faintest level and the default.
        sunk = rules.faintest * (1 + _PRINT * (1 - rules.faintest / level))
        level += min(max(seams.printed[seam], 0) / _MOSTLY, 1) ** 2 * (sunk - level)
    return level


@kernel
def _ringing(regions: Regions, seams: Seams, rules: Rules, seam: int) -> float:
    """From 0 to 1: how far the smaller region is only a ripple of a much stronger edge. It is not,
    if it is wider than a halo, or if its own contrast is a fair share of that edge's."""
    a, b = seams.ends[seam, 0], seams.ends[seam, 1]
    own = a if regions.areas[a] < regions.areas[b] else b
    width = 2 * regions.areas[own] / seams.lengths[seam] / rules.halo
    share = _distance(regions.colours, a, b) / _EDGE_WIDTH / np.exp(regions.nearby[own])
    return 1 - min(max(width**2, share / rules.ringing), 1)


@kernel
def _body(regions: Regions, seams: Seams, rules: Rules, region: int, own: Array) -> float:
    """1 for a region that is wide, or that all around it differ from in the same way, as from a
    line. Towards 0 for a sliver of a blurred edge. `own` are its seams."""
    if not len(own):
        return 1.0
    colours, perimeter, usual, rim = regions.colours, 0.0, 1e-30, 0.0
    for seam in own:
        length = seams.lengths[seam]
        perimeter += length
        usual += length * _distance(colours, seams.ends[seam, 0], seams.ends[seam, 1])
        rim += length * np.exp(seams.slopes[seam])
    # A band that is as steep within as at its rim is part of a soft edge, however wide that is.
    ramp = min(np.exp(regions.slopes[region]) * perimeter / rim, 1.0) ** 2
    fringe = max(rules.fringe, _SOFT * ramp * rules.blur * usual / rim)
    width = 2 * regions.areas[region] / perimeter / fringe
    if width >= 1:
        return 1.0
    pull = np.zeros(colours.shape[1])
    for seam in own:
        other = seams.ends[seam, 0] + seams.ends[seam, 1] - region
        size = max(_distance(colours, other, region) * perimeter, 0.3 * usual) / seams.lengths[seam]
        for k in range(len(pull)):
            pull[k] += (colours[other, k] - colours[region, k]) / size
    square = 0.0
    for each in pull:
        square += each**2
    return max(width**3, min((square**0.5 - 0.6) / 0.3, 1), _LEAST_BODY)


@inlined
def _absorb(regions: Regions, keep: int, drop: int) -> None:
    areas = regions.areas
    share = areas[drop] / (areas[keep] + areas[drop])
    for table in (regions.histograms, regions.vectors, regions.colours):
        for k in range(table.shape[1]):
            table[keep, k] += share * (table[drop, k] - table[keep, k])
    for means in (regions.slopes, regions.nearby):
        means[keep] += share * (means[drop] - means[keep])
    areas[keep], areas[drop] = areas[keep] + areas[drop], 0


@inlined
def _join(seams: Seams, keep: int, drop: int) -> None:
    """The mean slope is harmonic, so a border with a gap is not clear."""
    strengths, slopes = seams.strengths, seams.slopes
    seams.lengths[keep] += seams.lengths[drop]
    share = seams.lengths[drop] / seams.lengths[keep]
    strengths[keep] += share * (strengths[drop] - strengths[keep])
    seams.printed[keep] += share * (seams.printed[drop] - seams.printed[keep])
    slopes[keep] = -np.log((1 - share) * np.exp(-slopes[keep]) + share * np.exp(-slopes[drop]))


@kernel
def _merge_all(regions: Regions, seams: Seams, rules: Rules) -> tuple[Array, Array]:
    """Each region has a linked list of its sides of seams. Side s is of seam s // 2."""
    areas, ends, count = regions.areas, seams.ends, len(regions.areas)
    merges, levels = np.zeros((count - 1, 2), np.int64), np.full(count - 1, np.inf)
    heads, following = np.full(count, -1), np.full(2 * len(ends), -1)
    for side in range(2 * len(ends)):
        owner = ends[side // 2, side % 2]
        following[side], heads[owner] = heads[owner], side
    costs, own = np.zeros(len(ends)), np.empty(len(ends), np.int64)
    bodies, seen, weighed = np.ones(count), np.full(count, -1), areas.copy()
    for region in range(count):
        side, found = heads[region], 0
        while side >= 0:
            own[found], found, side = side // 2, found + 1, following[side]
        bodies[region] = _body(regions, seams, rules, region, own[:found])
    stale, is_live = np.ones(len(ends), np.bool_), np.ones(len(ends), np.bool_)
    waiting, step, found = [(np.inf, -1)], 0, len(ends)
    for seam in range(len(ends)):
        own[seam] = seam
    while step < count - 1:
        for seam in own[:found]:
            if stale[seam]:
                body = min(bodies[ends[seam, 0]], bodies[ends[seam, 1]])
                costs[seam], stale[seam] = _level(regions, seams, rules, seam, body), False
                heapq.heappush(waiting, (costs[seam], seam))
        cost, best = heapq.heappop(waiting)
        while best >= 0 and not (is_live[best] and cost == costs[best]):
            cost, best = heapq.heappop(waiting)
        if best < 0:
            break
        keep, drop = ends[best, 0], ends[best, 1]
        keep, drop = (keep, drop) if areas[keep] >= areas[drop] else (drop, keep)
        merges[step, 0], merges[step, 1], levels[step], is_live[best] = keep, drop, cost, False
        _absorb(regions, keep, drop)
        has_grown, found, head = areas[keep] > _GROWTH * weighed[keep], 0, -1
        for region in (keep, drop):
            side = heads[region]
            while side >= 0:
                seam, after = side // 2, following[side]
                other = ends[seam, 1 - side % 2]
                if is_live[seam] and seen[other] >= 0:
                    _join(seams, seen[other], seam)
                    is_live[seam], stale[seen[other]] = False, True
                elif is_live[seam]:
                    ends[seam, side % 2], stale[seam] = keep, has_grown or region == drop
                    seen[other], own[found], found = seam, seam, found + 1
                    following[side], head = head, side
                side = after
        for seam in own[:found]:
            seen[ends[seam, 0] + ends[seam, 1] - keep] = -1
        if has_grown:
            bodies[keep] = _body(regions, seams, rules, keep, own[:found])
            weighed[keep] = areas[keep]
        heads[keep], step = head, step + 1
    return merges[:step], levels
