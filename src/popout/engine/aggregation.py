"""Which nodes merge into one node of the next coarser level."""

from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.engine.laplacian import Edges, Laplacian
from popout.engine.memory import aligned_empty
from popout.engine.threads import each_chunk

_AGGREGATE_SIZE = 4
# A link counts if it is about this strong beside the strongest links of the two sides.
_LEAST_STRENGTH = 0.6
# Merging removes a mode of eigenvalue w (1/m_i + 1/m_j). One far below the level's typical value
# may be a wanted eigenvector, and no residual would show its loss, so that merge is refused.
_VETO = 0.1
_FREE = -1


def aggregate(level: Laplacian) -> tuple[Array, int, float]:
    """Each node's aggregate, their number, and the veto. A node without edges gets that number."""
    linked = np.flatnonzero(level.strongest)
    if not len(linked):
        return np.zeros(level.size, np.uint32), 0, 0.0
    sample = linked[:: max(1, len(linked) // 2000)].copy()
    veto = _VETO * float(np.median(_best_modes(sample, level.edges, level.mass)))
    while True:
        seeds = np.full(level.size, _FREE, np.int32)
        totals = aligned_empty((level.size, 2))
        shared = level.edges, level.strongest, level.mass, veto, seeds, totals
        each_chunk(_grow, level.size, *shared)
        parents, count = _adopt_and_number(*shared)
        if count <= 0.8 * len(linked) or veto == 0:
            return parents, count, veto
        veto = veto * 0.01 if veto > 1e-20 else 0.0


@kernel
def _best_modes(nodes: Array, edges: Edges, mass: Array) -> Array:
    parts, columns, weights = edges
    best = np.zeros(len(nodes))
    for k, i in enumerate(nodes):
        for edge in range(parts[3 * i], parts[3 * i + 3]):
            best[k] = max(best[k], weights[edge] * (1 / mass[i] + 1 / mass[columns[edge]]))
    return best


@kernel
def _grow(
    start: int,
    stop: int,
    edges: Edges,
    strongest: Array,
    mass: Array,
    veto: float,
    seeds: Array,
    totals: Array,
) -> None:
    """From each free node, take in the best-linked free neighbour until the aggregate is full."""
    parts, columns, weights = edges
    span = np.uint32(stop - start)
    link = np.zeros(span)
    candidates = np.empty(span + 1, np.uint32)
    for seed in range(start, stop):
        if seeds[seed] != _FREE:
            continue
        newest: Any = seed
        listed = 0
        strength, weight = np.float64(strongest[seed]), mass[seed]
        for _ in range(_AGGREGATE_SIZE - 1):
            for edge in range(parts[3 * newest], parts[3 * newest + 3]):
                j = columns[edge]
                local = np.uint32(j - start)
                if local < span:
                    free = (seeds[j] == _FREE) & (j != seed)
                    candidates[listed] = j
                    listed += free & (link[local] == 0)
                    link[local] += weights[edge] * free
            best, newest = _LEAST_STRENGTH, _FREE
            per_strength, per_weight = 1 / strength, 1 / weight
            for k in range(listed):
                j = candidates[k]
                joint = link[np.uint32(j - start)]
                score = joint / strongest[j] + joint * per_strength
                better = (score > best) & (joint >= (veto - joint * per_weight) * mass[j])
                best = score if better else best
                newest = np.int64(j) if better else newest
            if newest == _FREE:
                break
            seeds[seed] = seeds[newest] = seed
            link[newest - start] = 0
            strength += strongest[newest]
            weight += mass[newest]
        totals[seed, 0], totals[seed, 1] = strength, weight
        for k in range(listed):
            link[np.uint32(candidates[k] - start)] = 0


@kernel
def _adopt_and_number(
    edges: Edges, strongest: Array, mass: Array, veto: float, seeds: Array, totals: Array
) -> tuple[Array, int]:
    """Let each leftover node join a neighbour, in any chunk, then number the aggregates."""
    parts, columns, weights = edges
    size = len(seeds)
    for i in range(size):
        if seeds[i] != _FREE or strongest[i] == 0:
            continue
        best = _LEAST_STRENGTH
        host: Any = i
        for edge in range(parts[3 * i], parts[3 * i + 3]):
            j, joint = np.int64(columns[edge]), np.float64(weights[edge])
            seed = j if seeds[j] == _FREE else seeds[j]
            score = joint / strongest[i] + joint / totals[seed, 0]
            if score > best and joint / mass[i] + joint / totals[seed, 1] >= veto:
                best, host = score, seed
        seeds[i] = seeds[host] = host
        if host != i:
            totals[host, 0] += strongest[i]
            totals[host, 1] += mass[i]
    numbers = np.empty(size + 1, np.uint32)
    count = 0
    for i in range(size):
        numbers[i] = count
        count += seeds[i] == i
    numbers[_FREE] = count
    parents = np.empty(size, np.uint32)
    for i in range(size):
        parents[i] = numbers[seeds[i]]
    return parents, count
