"""Connected components, and an order of the nodes that keeps neighbours close in memory."""

import numpy as np

from popout.engine.arrays import Array, Sparse
from popout.engine.jit import kernel
from popout.engine.lanes import prefetch
from popout.engine.threads import chunks


def breadth_first(graph: Sparse) -> tuple[Array, Array, int]:
    """The nodes of a symmetric graph in breadth-first order, each node's component, and the most
    steps from a component's first node."""
    return _breadth_first(graph.indptr.view(np.uint32), graph.indices.view(np.uint32))


def is_scattered(graph: Sparse) -> bool:
    """Whether many edges join rows that lie in different chunks."""
    size = graph.shape[0]
    if len(chunks(size)) == 1 or not graph.nnz:
        return False
    sample = np.linspace(0, graph.nnz - 1, 1000).astype(graph.indptr.dtype)
    rows = np.searchsorted(graph.indptr, sample, side="right") - 1
    reach = np.minimum(np.abs(rows - graph.indices[sample]) / chunks(size)[0][1], 1)
    return bool(reach.mean() > 0.15)


@kernel
def _breadth_first(pointers: Array, columns: Array) -> tuple[Array, Array, int]:
    size = len(pointers) - 1
    order = np.empty(size + 1, np.uint32)
    component = np.empty(size, np.int32)
    unseen = np.ones(size, np.uint8)
    head, tail, count, deepest = 0, 0, 0, 0
    for seed in range(size):
        if not unseen[seed]:
            continue
        order[tail], unseen[seed] = seed, 0
        tail += 1
        depth, layer_end = 0, tail
        while head < tail:
            if head == layer_end:
                depth, layer_end = depth + 1, tail
            i = order[head]
            component[i] = count
            head += 1
            if head + 8 < tail:  # In a network, each row lies far from the last.
                prefetch(pointers, order[head + 8])
                prefetch(columns, pointers[order[head + 4]])
            for edge in range(pointers[i], pointers[i + 1]):
                j = columns[edge]
                order[tail] = j
                tail += unseen[j]
                unseen[j] = 0
        count, deepest = count + 1, max(deepest, depth)
    return order[:size], component, deepest
