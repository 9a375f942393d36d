"""Ward's merging of adjacent elements, in rounds, down to a given number of connected cells."""

from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.jit import inlined, kernel
from popout.engine.lanes import WIDTH, lane_sum, load, store
from popout.engine.memory import aligned_zeros


def merge_adjacent(features: Array, first: Array, second: Array, target: int) -> Array:
    """Each element's cell. `features` has up to 8 columns; `first` and `second` list the edges."""
    count = len(features)
    means = aligned_zeros((count, WIDTH), np.float32)
    means[:, : features.shape[1]] = features
    sizes = np.ones(count, np.float32)
    first, second = first.astype(np.uint32), second.astype(np.uint32)
    renumberings = []
    while count > target and len(first):
        checkpoint(f"cells: {count:,}")
        costs, partners = _cheapest_partners(means, sizes[:count], first, second)
        sample = costs[:: 1 + count // 4000]
        # Merge only the cheaper part, so that the order stays close to Ward's own.
        share = min(0.6, 2.0 * (count - target) / count + 0.02)
        limit = (
            np.quantile(sample[np.isfinite(sample)], share) if np.isfinite(sample).any() else 1e30
        )
        numbers, count = _merge(means, sizes[:count], costs, partners, float(limit))
        kept = _renumber_edges(numbers, first, second)
        first, second = first[:kept], second[:kept]
        renumberings.append(numbers)
    cells = np.arange(count, dtype=np.int32)
    for numbers in reversed(renumberings):
        cells = cells.take(numbers)
    return cells


@inlined
def _cost(means: Array, sizes: Array, a: Any, b: Any) -> float:
    step = load(means, a) - load(means, b)
    return lane_sum(step * step) * sizes[a] * sizes[b] / (sizes[a] + sizes[b])


@kernel
def _cheapest_partners(
    means: Array, sizes: Array, first: Array, second: Array
) -> tuple[Array, Array]:
    # A positive float orders as its bits do, so one integer minimum keeps cost and partner.
    best = np.full(len(sizes), np.uint64(0x7F800000) << np.uint64(32))
    for edge in range(len(first)):
        a, b = first[edge], second[edge]
        bits = np.uint64(np.float32(_cost(means, sizes, a, b)).view(np.uint32)) << np.uint64(32)
        best[a], best[b] = min(best[a], bits | b), min(best[b], bits | a)
    return (best >> np.uint64(32)).astype(np.uint32).view(np.float32), best.astype(np.uint32)


@kernel
def _merge(
    means: Array, sizes: Array, costs: Array, partners: Array, limit: float
) -> tuple[Array, int]:
    """Merge in place and move the survivors to the front. Returns each cell's new number."""
    count = len(sizes)
    hosts = np.arange(count).astype(np.uint32)
    has_guests = np.zeros(count, np.bool_)
    for cell in range(count):
        if costs[cell] > limit or has_guests[cell]:
            continue
        host = hosts[partners[cell]]
        if has_guests[host] and _cost(means, sizes, np.uint32(cell), host) > limit:
            continue
        total = sizes[cell] + sizes[host]
        store(
            means, host, (load(means, host) * sizes[host] + load(means, cell) * sizes[cell]) / total
        )
        sizes[host], hosts[cell], has_guests[host] = total, host, True
    numbers, kept = np.empty(count, np.uint32), 0
    for cell in range(count):
        numbers[cell], sizes[kept] = kept, sizes[cell]
        store(means, kept, load(means, cell))
        kept += hosts[cell] == cell
    for cell in range(count):
        hosts[cell] = numbers[hosts[cell]]
    return hosts, kept


@kernel
def _renumber_edges(numbers: Array, first: Array, second: Array) -> int:
    """Renumber in place, dropping inner edges and most repeats. Returns how many are left."""
    latest = np.full(len(numbers), len(numbers), np.uint32)
    kept = 0
    for edge in range(len(first)):
        a, b = numbers[first[edge]], numbers[second[edge]]
        low, high = min(a, b), max(a, b)
        store(first, kept, low)
        store(second, kept, high)
        is_new = (a != b) & (latest[high] != low)
        latest[high] = low if is_new else latest[high]
        kept += is_new
    return kept
