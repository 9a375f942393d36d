"""Ward's merging of adjacent elements, in rounds, down to a given number of connected cells.

No step depends on the order of the elements, and each looks only at neighbours. So a flipped image
has the same cells, and a cropped one has other cells only near the crop.
"""

from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.jit import inlined, kernel
from popout.engine.lanes import WIDTH, lane_sum, load, store
from popout.engine.memory import aligned_zeros

_SHARE = 0.5  # Only the cheaper part merges in a round, so that the order stays close to Ward's.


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
        numbers = np.arange(count, dtype=np.uint32)
        count = _merge(means, sizes[:count], costs, partners, _limit(costs, target), numbers)
        kept = _renumber_edges(numbers, first, second)
        first, second = first[:kept], second[:kept]
        renumberings.append(numbers)
    cells = np.arange(count, dtype=np.int32)
    for numbers in reversed(renumberings):
        cells = cells.take(numbers)
    return cells


def _limit(costs: Array, target: int) -> float:
    """The dearest merge of a round."""
    if len(costs) < 2 * target:
        share = min(_SHARE, 2 * (1 - target / len(costs)) + 0.02)
        return float(np.quantile(costs[np.isfinite(costs)], share, method="lower"))
    # A power of two, so that a small change to the image leaves it exactly as it is.
    # The bits of a float32 from the 23rd on are its exponent plus 127; 255 is infinity.
    counts = np.cumsum(np.bincount(costs.view(np.int32) >> 23, minlength=256)[:255])
    return 2.0 ** (int(np.searchsorted(counts, _SHARE * counts[-1])) - 126)


@inlined
def _cost(means: Array, sizes: Array, a: Any, b: Any) -> float:
    step = load(means, a) - load(means, b)
    return lane_sum(step * step) * (sizes[a] * sizes[b] / (sizes[a] + sizes[b]))


@inlined
def _absorb(means: Array, sizes: Array, host: Any, guest: Any) -> None:
    total = sizes[host] + sizes[guest]
    store(
        means, host, (load(means, host) * sizes[host] + load(means, guest) * sizes[guest]) / total
    )
    sizes[host] = total


def _cheapest_partners(
    means: Array, sizes: Array, first: Array, second: Array
) -> tuple[Array, Array]:
    # A positive float orders as its bits do, so one integer minimum keeps cost and partner. Ties
    # go by the two numbers' exclusive or, on which both ends agree and which forms no long chains.
    best = np.full(len(sizes), 0x7F800000 << 32, np.uint64)
    _offer_edges(means, sizes, first, second, best)
    costs = (best >> np.uint64(32)).astype(np.uint32).view(np.float32)
    return costs, best.astype(np.uint32) ^ np.arange(len(best), dtype=np.uint32)


@kernel
def _offer_edges(means: Array, sizes: Array, first: Array, second: Array, best: Array) -> None:
    for edge in range(len(first)):
        a, b = first[edge], second[edge]
        bits = np.uint64(np.float32(_cost(means, sizes, a, b)).view(np.uint32)) << np.uint64(32)
        bits |= np.uint64(a ^ b)
        best[a], best[b] = min(best[a], bits), min(best[b], bits)


@kernel
def _merge(
    means: Array, sizes: Array, costs: Array, partners: Array, limit: float, hosts: Array
) -> int:
    """Merge the pairs that chose each other, then those that chose a pair. The survivors move to
    the front. `hosts` go from each cell's number to its new one. Returns how many are left."""
    count = len(sizes)
    others, waiting, joining = np.empty(count, np.uint32), 0, 0
    for cell in range(count):
        partner = partners[cell]
        others[waiting] = cell
        waiting += (costs[cell] <= limit) & (partners[partner] != cell)
        if (costs[cell] <= limit) & (partners[partner] == cell) & (partner < cell):
            _absorb(means, sizes, partner, np.uint32(cell))
            hosts[cell] = partner
    for cell in others[:waiting]:
        partner = partners[cell]
        others[joining] = cell
        joining += (partners[partners[partner]] == partner) & (
            _cost(means, sizes, cell, hosts[partner]) <= limit
        )
    for cell in others[:joining]:
        hosts[cell] = hosts[partners[cell]]
        _absorb(means, sizes, hosts[cell], cell)
    numbers, kept = np.empty(count, np.uint32), 0
    for cell in range(count):
        numbers[cell], sizes[kept] = kept, sizes[cell]
        store(means, kept, load(means, cell))
        kept += hosts[cell] == cell
    for cell in range(count):
        hosts[cell] = numbers[hosts[cell]]
    return kept


@kernel
def _renumber_edges(numbers: Array, first: Array, second: Array) -> int:
    """Renumber in place, dropping inner edges and most repeats. Returns how many are left."""
    latest, kept = np.empty(len(numbers), np.uint32), 0
    for cell in range(len(numbers)):
        latest[cell] = len(numbers)
    for edge in range(len(first)):
        a, b = numbers[first[edge]], numbers[second[edge]]
        low, high = min(a, b), max(a, b)
        store(first, kept, low)
        store(second, kept, high)
        is_new = (a != b) & (latest[high] != low)
        latest[high] = low if is_new else latest[high]
        kept += is_new
    return kept
