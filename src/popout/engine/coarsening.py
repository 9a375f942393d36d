"""The Laplacian of the aggregates, and the map between the two levels."""

from dataclasses import dataclass

import numpy as np

from popout.engine.aggregation import aggregate
from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.engine.lanes import load, store
from popout.engine.laplacian import Edges, Laplacian
from popout.engine.memory import aligned_empty
from popout.engine.threads import each_chunk


@dataclass(frozen=True)
class Transfer:
    """Node i lies in `parents[i]`; aggregate k holds `members[offsets[k]:offsets[k + 1]]`.

    `ascending` is `members`, sorted within each chunk of aggregates, to be read as memory lies.
    """

    parents: Array
    offsets: Array
    members: Array
    ascending: Array
    lowest_lost: float  # About the least eigenvalue that the coarser level cannot show.


def coarsen(fine: Laplacian) -> tuple[Laplacian, Transfer]:
    parents, count, veto = aggregate(fine)
    offsets, members, room = _list_members(parents, count, fine.edges[0])
    merged = room, *(aligned_empty(array.shape, array.dtype) for array in fine.edges[1:])
    counts = np.empty(count, np.uint32)
    ground, mass = (_sum_members(values, parents, count) for values in (fine.ground, fine.mass))
    each_chunk(_merge_rows, count, fine.edges, parents, offsets, members, merged, counts, ground)
    coarse = Laplacian.from_rows(
        room[:count], counts, merged[1], merged[2], ground, mass, fine.precision
    )
    ascending = members.copy()
    each_chunk(lambda start, stop: ascending[offsets[start] : offsets[stop]].sort(), count)
    return coarse, Transfer(parents, offsets[: count + 1], members, ascending, veto)


@kernel
def _sum_members(values: Array, parents: Array, count: int) -> Array:
    sums = np.zeros(count + 1)
    for i in range(len(values)):
        sums[parents[i]] += values[i]
    return sums[:count]


@kernel
def _list_members(parents: Array, count: int, parts: Array) -> tuple[Array, Array, Array]:
    """A counting sort, with where each aggregate's edges may be written."""
    offsets = np.zeros(count + 3, np.uint32)
    room = np.zeros(count + 2, np.int64)
    for i in range(len(parents)):
        offsets[parents[i] + 2] += 1
        room[parents[i] + 1] += parts[3 * i + 3] - parts[3 * i]
    for k in range(count + 1):
        offsets[k + 2] += offsets[k + 1]
        room[k + 1] += room[k]
    members = np.empty(len(parents), np.uint32)
    for i in range(len(parents)):
        members[offsets[parents[i] + 1]] = i
        offsets[parents[i] + 1] += 1
    return offsets, members, room


@kernel
def _merge_rows(
    start: int,
    stop: int,
    edges: Edges,
    parents: Array,
    offsets: Array,
    members: Array,
    merged: Edges,
    counts: Array,
    ground: Array,
) -> None:
    parts, columns, weights = edges
    room, merged_columns, merged_weights = merged
    link = np.zeros(len(counts) + 1)
    for k in range(start, stop):
        end = room[k]
        link[k] = 1  # Looks listed already, so the aggregate's inner edges are dropped.
        link[-1] = 1  # A node with only negative weights has no aggregate, and counts as ground.
        for place in range(offsets[k], offsets[k + 1]):
            i = members[place]
            for edge in range(load(parts, 3 * i), load(parts, 3 * i + 3)):
                other = parents[columns[edge]]
                store(merged_columns, end, other)
                end += link[other] == 0
                link[other] += weights[edge]
        link[k] = 0
        ground[k] += link[-1] - 1
        for place in range(room[k], end):
            other = load(merged_columns, place)
            store(merged_weights, place, link[other])
            link[other] = 0
        counts[k] = end - room[k]
