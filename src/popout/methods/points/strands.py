"""Groups that are only the pieces of one strand, such as a noisy curve or a trajectory.

Points that lie at random along a strand leave gaps, and each of those is a neck in their graph.
"""

import numpy as np
from scipy.special import bdtr, pdtrc

from popout.engine.arrays import Array, Sparse
from popout.engine.sparse import components_of_pairs, entry_rows
from popout.fitted.groups import THRESHOLDS
from popout.methods.points.courses import along_bend
from popout.methods.points.stout_curves import StoutCurves
from popout.methods.points.strand_ends import are_in_line
from popout.methods.points.valleys import hollowness
from popout.rounding.moves import numbered
from popout.scenes.axes import leading, principal_axes

_MOST_GROUPS, _MOST_ON_BENDS = 40, 12
_WINDOWS = (20, 30, 45, 70, 110, 180, 300, 500, 1000)  # Points around a contact.
_STEPS = np.array([0, 1, 2, 4, 7, 12, 20, 35, 60, 100])  # How far a gap reaches into a side.
_FLANK = 3  # The fewest points of a side beyond a gap.
_UNEVEN = 3.0  # Sides whose densities or widths differ more are different things.
_SURE = 11  # Points. Fewer tell little of a density.
_MINGLED = 0.25  # The share of a group's points that may lie beyond the contact.
_LONG, _EVEN = 4.0, 2.1  # A length in widths; and a kurtosis, which is 1.8 if uniform.
_CLUMPED = 0.4  # A regularity.
_WIDE = 1e-4  # The chance of a gap anywhere on a bend.
_REGULAR = 2.0  # By chance, spacings may seem so many times as regular as random ones are.


def joined_strands(places: Array, groups: Array, edges: Sparse, stout: StoutCurves) -> Array:
    """Groups that meet end to end become one, if chance explains the gap between them."""
    if not 0 < groups.max() < _MOST_GROUPS:
        return groups
    is_long = np.array([_is_long(places[groups == group]) for group in range(groups.max() + 1)])
    may_bend = len(is_long) <= _MOST_ON_BENDS and leading(places).shape[1] <= 3
    if not (is_long.any() or may_bend):
        return groups
    ends = _contacts(places, groups, edges)
    chances = np.full(len(ends), np.inf)
    if is_long.any():
        chances[:] = [_chance(places, groups, pair) for pair in ends]
    for contact in np.flatnonzero(np.isinf(chances) & may_bend):
        along = along_bend(places, groups, edges, ends[contact])
        chances[contact] = _chance_on_bend(
            stout.along(groups, ends[contact]) if along is None else along
        )
        is_long[groups[ends[contact]]] |= np.isfinite(chances[contact])
    order = np.flatnonzero(np.isfinite(chances))
    order = order[np.argsort(chances[order])]
    # A gap may lie after any point. Several that are each in doubt may be too many together.
    surprises = pdtrc(np.arange(len(order)), chances[order] * len(places))
    real = np.flatnonzero(surprises < THRESHOLDS.strand_chance).max(initial=-1) + 1
    hosts = components_of_pairs(groups.max() + 1, groups[ends[order[real:]]])
    hosts = np.where(np.isin(hosts, hosts[is_long]), hosts, len(hosts) + np.arange(len(hosts)))
    return numbered(hosts)[groups]


def _is_long(points: Array) -> bool:
    """Bent, or even along its whole length. A long blob thins out towards its ends."""
    if len(points) < _WINDOWS[0]:
        return False
    along, aside = _straightened(points - points.mean(axis=0))
    is_even = np.mean((along - along.mean()) ** 4) < _EVEN * along.var() ** 2
    is_bar = is_even and along.std() > _LONG * aside.std()
    return bool(is_bar or hollowness(points) > THRESHOLDS.bent)


def _contacts(places: Array, groups: Array, edges: Sparse) -> Array:
    """The ends of the shortest edge between each two groups."""
    rows = entry_rows(edges)
    ends = np.c_[rows, edges.indices][groups[rows] < groups[edges.indices]]
    ends = ends[np.argsort(np.linalg.norm(places[ends[:, 0]] - places[ends[:, 1]], axis=1))]
    return ends[np.unique(groups[ends] @ [_MOST_GROUPS, 1], return_index=True)[1]]


def _chance(places: Array, groups: Array, ends: Array) -> float:
    """That of so wide a gap at one place of a strand. Infinite if there is no strand."""
    offsets = places - places[ends].mean(axis=0)
    nearest = np.argsort(np.einsum("ij,ij->i", offsets, offsets))
    if not are_in_line(*(offsets[nearest[groups[nearest] == group]] for group in groups[ends])):
        return np.inf
    chances = []
    for count in sorted({min(each, len(places)) for each in _WINDOWS}):
        own = nearest[:count]
        along, aside = _straightened(offsets[own])
        meeting = (along[groups[own] == group] for group in groups[ends])
        if not (_are_end_to_end(*meeting) and _is_strand(along, aside)):
            continue
        if _is_step(*(sides := _distances(along))):
            return np.inf
        chances.append(_gap_chance(*sides))
    return min(chances, default=np.inf)


def _chance_on_bend(along: Array | None) -> float:
    if along is None or min(map(len, sides := _distances(along))) <= _FLANK or _is_clumped(sides):
        return np.inf
    # Two things that meet at a wide gap are no strand, and say nothing of its other gaps.
    return chance if (chance := _gap_chance(*sides)) * len(along) > _WIDE else np.inf


def _distances(along: Array) -> tuple[Array, Array]:
    return np.sort(-along[along < 0]), np.sort(along[along >= 0])


def _is_clumped(sides: tuple[Array, Array]) -> bool:
    return min(_regularity(np.diff(side)) for side in sides) < _CLUMPED


def _are_end_to_end(one: Array, other: Array) -> bool:
    """Whether each group keeps to its own side of the contact."""
    if not (len(one) and len(other)):
        return False
    fewer, more = sorted(np.mean(each > 0) for each in (one, other))
    return bool(fewer < _MINGLED and more > 1 - _MINGLED)


def _straightened(offsets: Array) -> tuple[Array, Array]:
    """Places along a parabola through the points, and across it where they spread the most."""
    turned = offsets @ principal_axes(offsets, offsets.shape[1])
    chord = turned[:, 0] / (size := np.abs(turned[:, 0]).max() + 1e-300)
    powers = np.vander(chord, 3)
    bend = np.linalg.lstsq(powers, turned[:, 1:], rcond=None)[0]
    marks = np.linspace(-1, 1, 33)
    steps = np.linalg.norm(np.diff(np.c_[marks * size, np.vander(marks, 3) @ bend], axis=0), axis=1)
    lengths = np.r_[0, steps.cumsum()]
    rest = turned[:, 1:] - powers @ bend
    aside = rest[:, rest.var(axis=0).argmax()] if rest.size else 0 * chord
    return np.interp(chord, marks, lengths - lengths[len(marks) // 2]), aside


def _is_strand(along: Array, aside: Array) -> bool:
    sides = along < 0, along >= 0
    if min(side.sum() for side in sides) < _FLANK + 1:
        return False
    if _is_clumped(_distances(along)):
        return False
    lengths = [along[side].std() for side in sides]
    widths = [np.sqrt(np.mean(aside[side] ** 2)) + 0.03 * max(lengths) for side in sides]
    return bool(
        max(lengths) > THRESHOLDS.slender * max(widths) and max(widths) < _UNEVEN * min(widths)
    )


def _is_step(one: Array, other: Array) -> bool:
    """Whether one side is far denser than the other."""
    near, far = sorted(np.diff(side).mean() for side in (one, other))
    return bool(far > _UNEVEN * near and min(len(one), len(other)) > _SURE)


def _gap_chance(one: Array, other: Array) -> float:
    """From each side's ascending distances: the least chance that a stretch around the contact
    holds so few points, if it were as dense as the sparser side."""
    a, b = np.meshgrid(*(_STEPS[(len(side) - _FLANK) // 2 >= _STEPS] for side in (one, other)))
    counts = np.array([len(one) - 1 - a, len(other) - 1 - b])
    flanks = np.array([one[-1] - one[a], other[-1] - other[b]]) + 1e-300
    rates, gaps = counts / flanks, one[a] + other[b]
    outside = counts.sum(axis=0)
    chance = bdtr(a + b, a + b + outside, gaps / (gaps + outside / rates.min(axis=0))).min()
    # Among evenly spaced points, a far smaller gap is beyond chance.
    regularity = _regularity(np.r_[np.diff(one), np.diff(other)])
    return float(chance ** max(regularity / _REGULAR, 1))


def _regularity(spacings: Array) -> float:
    """About 1 for random points, more for evenly spaced ones, and less for clumps."""
    return float(1 / (np.var(spacings / (spacings.mean() + 1e-300)) + 1e-6))
