"""Short links that join the components of a neighbour graph."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array
from popout.engine.sparse import components_of_pairs
from popout.scenes.neighbours import nearest

_SAMPLE = 2000  # Points, over all components, whose distances are compared.
_FEW_COMPONENTS = 500  # With more, each first joins its three nearest.


def bridges(points: Array, components: Array) -> tuple[Array, Array]:
    """The two ends of each link of a spanning tree over the components."""
    count = components.max() + 1
    if count == 1:
        return np.empty(0, int), np.empty(0, int)
    order = np.argsort(components, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(components))[:-1])
    if count > _FEW_COMPONENTS:
        envoys = np.array([nodes[0] for nodes in members])
        others = nearest(points[envoys], 3)[1]
        rows = np.repeat(np.arange(count), 3)
        joined = components_of_pairs(count, np.column_stack([rows, others.ravel()]))
        first, second = bridges(points, joined[components])
        return np.r_[envoys[rows], first], np.r_[envoys[others.ravel()], second]

    samples = [nodes[:: 1 + len(nodes) * count // (_SAMPLE + count)] for nodes in members]
    starts = np.cumsum([0, *map(len, samples)])
    distances = cdist(*[points[np.concatenate(samples)]] * 2)
    gaps = np.minimum.reduceat(np.minimum.reduceat(distances, starts[:-1], 0), starts[:-1], 1)
    links = []
    for a, b in zip(*minimum_spanning_tree(gaps / gaps.max() + 1).nonzero(), strict=True):
        block = distances[starts[a] : starts[a + 1], starts[b] : starts[b + 1]]
        one = samples[a][block.min(axis=1).argmin()]
        for _ in range(3):  # From the closest samples, walk to the closest members.
            other = members[b][cdist(points[[one]], points[members[b]]).argmin()]
            one = members[a][cdist(points[[other]], points[members[a]]).argmin()]
        links.append((one, other))
    first, second = np.transpose(links)
    return first, second
