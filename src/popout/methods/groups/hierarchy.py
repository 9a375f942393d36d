"""A hierarchy of regions, by merging across the faintest border again and again."""

from dataclasses import dataclass

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import inlined, kernel

_FLAT = 0.05  # Added to each strength, of which 1 is usual, so that one flat spot opens no border.
_LEAST_BODY = 0.1  # So that a fringe waits until the plain ground beside it is whole.


@dataclass(frozen=True)
class Hierarchy:
    """Merge m joins region `merges[m, 1]` to `merges[m, 0]`, at the rising `levels[m]`."""

    merges: Array
    levels: Array

    def count(self, level: float) -> int:
        return 1 + int(np.count_nonzero(self.levels > level))

    def regions(self, count: int) -> Array:
        """Each leaf's region, from 0."""
        leaves = len(self.levels) + 1
        return merged_hosts(self.merges[: leaves - count], leaves)


def merged_hosts(merges: Array, leaves: int) -> Array:
    """Each leaf's group, from 0, after the second of each pair has joined the first."""
    hosts = np.arange(leaves)
    for keep, drop in merges[::-1].tolist():
        hosts[drop] = hosts[keep]
    return np.unique(hosts, return_inverse=True)[1]


def build_hierarchy(
    ends: Array,
    lengths: Array,
    strengths: Array,
    areas: Array,
    histograms: Array,
    vectors: Array,
    size_power: float,
    speck: float,
    colours: Array,
    fringe: float,
) -> Hierarchy:
    """A border's level is the geometric mean of its strength plus the two regions' differences:
    chi-squared between `histograms` and distance between mean `vectors`. It is lower for small
    regions, by `size_power`, and falls in proportion under the area of a `speck`. It also falls for
    a region that is thinner than an edge's `fringe`, unless its colour stands out as a line's does.
    """
    lengths, logs, areas, histograms, vectors, colours = (
        np.array(each, float, order="C")
        for each in (lengths, np.log(strengths + _FLAT), areas, histograms, vectors, colours)
    )
    ends = np.array(ends, np.int64, order="C")
    merges, levels = _merge_all(
        ends, lengths, logs, areas, histograms, vectors, colours, size_power, speck, fringe
    )
    return Hierarchy(merges, np.maximum.accumulate(levels))


@inlined
def _difference(histograms: Array, vectors: Array, a: int, b: int) -> float:
    chi = square = 0.0
    for k in range(histograms.shape[1]):
        chi += (histograms[a, k] - histograms[b, k]) ** 2 / (
            histograms[a, k] + histograms[b, k] + 1e-12
        )
    for k in range(vectors.shape[1]):
        square += (vectors[a, k] - vectors[b, k]) ** 2
    return chi / 2 + square**0.5


@inlined
def _body(
    region: int,
    ends: Array,
    lengths: Array,
    areas: Array,
    colours: Array,
    fringe: float,
    own: Array,
) -> float:
    """1 for a region that is wide, or that all around it differ from in the same way, as from a
    line. Towards 0 for a sliver of a blurred edge."""
    count, perimeter = 0, 0.0
    for edge in range(len(ends)):
        if ends[edge, 0] == region or ends[edge, 1] == region:
            own[count], count, perimeter = edge, count + 1, perimeter + lengths[edge]
    if 2 * areas[region] >= fringe * perimeter:
        return 1.0
    steps, sizes, usual = np.empty((count, colours.shape[1])), np.zeros(count), 1e-30
    for k in range(count):
        other = ends[own[k], 0] + ends[own[k], 1] - region
        for c in range(colours.shape[1]):
            steps[k, c] = colours[other, c] - colours[region, c]
            sizes[k] += steps[k, c] ** 2
        usual += sizes[k] ** 0.5 * lengths[own[k]] / perimeter
    square = 0.0
    for c in range(colours.shape[1]):
        total = 0.0
        for k in range(count):
            total += steps[k, c] / max(sizes[k] ** 0.5, 0.3 * usual) * lengths[own[k]] / perimeter
        square += total**2
    distinct = min(max((square**0.5 - 0.6) / 0.3, 0), 1)
    return max((2 * areas[region] / perimeter / fringe) ** 3, distinct, _LEAST_BODY)


@kernel
def _merge_all(
    ends: Array,
    lengths: Array,
    logs: Array,
    areas: Array,
    histograms: Array,
    vectors: Array,
    colours: Array,
    size_power: float,
    speck: float,
    fringe: float,
) -> tuple[Array, Array]:
    count, live = len(areas), len(ends)
    merges, levels = np.zeros((count - 1, 2), np.int64), np.full(count - 1, np.inf)
    costs, seen = np.full(live, -1.0), np.full(count, -1)
    bodies, own = np.ones(count), np.empty(live, np.int64)
    for region in range(count):
        bodies[region] = _body(region, ends[:live], lengths, areas, colours, fringe, own)
    for step in range(count - 1):
        if not live:  # A mask has left islands: they join last, the smallest first.
            drop, keep = np.argsort(np.where(areas > 0, areas, np.inf))[:2]
            merges[step], areas[keep], areas[drop] = (keep, drop), areas[keep] + areas[drop], 0
            continue
        best = 0
        for edge in range(live):
            if costs[edge] < 0:
                a, b = ends[edge, 0], ends[edge, 1]
                size = areas[a] * areas[b] / (areas[a] + areas[b])
                costs[edge] = (
                    np.exp(logs[edge]) + _difference(histograms, vectors, a, b)
                ) * size**size_power
                costs[edge] *= min(size / speck, 1) * min(bodies[a], bodies[b])
            best = edge if costs[edge] < costs[best] else best
        keep, drop = ends[best, 0], ends[best, 1]
        merges[step], levels[step] = (keep, drop), costs[best]
        share = areas[drop] / (areas[keep] + areas[drop])
        for table in (histograms, vectors, colours):
            for k in range(table.shape[1]):
                table[keep, k] += share * (table[drop, k] - table[keep, k])
        areas[keep], areas[drop] = areas[keep] + areas[drop], 0

        kept = 0
        for edge in range(live):
            a, b = ends[edge, 0], ends[edge, 1]
            a, b = keep if a == drop else a, keep if b == drop else b
            if a == keep or b == keep:
                other = a + b - keep
                twin = seen[other]
                if other == keep:
                    continue
                if 0 <= twin < kept and ends[twin, 0] == keep and ends[twin, 1] == other:
                    lengths[twin] += lengths[edge]
                    logs[twin] += (logs[edge] - logs[twin]) * lengths[edge] / lengths[twin]
                    continue
                a, b, seen[other], costs[edge] = keep, other, kept, -1.0
            ends[kept, 0], ends[kept, 1] = a, b
            lengths[kept], logs[kept], costs[kept] = (
                lengths[edge],
                logs[edge],
                costs[edge],
            )
            kept += 1
        live = kept
        bodies[keep] = _body(keep, ends[:live], lengths, areas, colours, fringe, own)
    return merges, levels
