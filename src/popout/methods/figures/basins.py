"""Every figure in a saliency landscape, each cut at its own height."""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import inlined, kernel


def basins(
    heights: Array, neighbours: Array, passes: Array, valley: float, least_mass: float
) -> Array:
    """Flood downwards from the peaks to height 0, and return each node's basin, or -1 below 0.

    `passes[i, k]` is the height at which i meets `neighbours[i, k]`. Two basins stay apart if the
    pass is under `valley` times the mean height of each, and each holds `least_mass` above it.
    """
    first, place = np.nonzero(passes > 0)
    levels = passes[first, place]
    second = neighbours[first, place]
    # Only a node's highest pass and those between basins matter; sorting the rest is wasted.
    hosts = _ascend(heights, neighbours, passes)
    between = hosts[first] != hosts[second]
    first, second, levels = hosts[first[between]], hosts[second[between]], levels[between]
    order = np.argsort(-levels, kind="stable")
    above = np.maximum(heights, 0)
    counts, sums = (np.bincount(hosts, weights, len(heights)) for weights in (above, above**2))
    roots = _flood(first[order], second[order], levels[order], counts, sums, valley, least_mass)
    return np.where(heights > 0, roots[hosts], -1)


@inlined
def _root(hosts: Array, node: int) -> int:
    while hosts[node] != node:
        hosts[node] = hosts[hosts[node]]
        node = hosts[node]
    return node


@kernel
def _ascend(heights: Array, neighbours: Array, passes: Array) -> Array:
    """The peak that each node climbs to, by the nearest higher neighbour that needs no descent."""
    hosts = np.arange(len(heights))
    for i in range(len(heights)):
        for k in range(neighbours.shape[1]):
            if heights[neighbours[i, k]] > heights[i] > 0 and passes[i, k] >= heights[i]:
                hosts[i] = neighbours[i, k]
                break
    for i in range(len(heights)):
        hosts[i] = _root(hosts, i)
    return hosts


@kernel
def _flood(
    first: Array,
    second: Array,
    levels: Array,
    masses: Array,
    squares: Array,
    valley: float,
    least_mass: float,
) -> Array:
    hosts = np.arange(len(masses))
    for k in range(len(levels)):
        a, b = _root(hosts, first[k]), _root(hosts, second[k])
        if a == b:
            continue
        apart = True
        for basin in (a, b):
            height = squares[basin] / masses[basin]
            apart &= (
                levels[k] < valley * height
                and masses[basin] * (1 - levels[k] / height) > least_mass
            )
        if not apart:
            hosts[b] = a
            masses[a] += masses[b]
            squares[a] += squares[b]
    for i in range(len(masses)):
        hosts[i] = _root(hosts, i)
    return hosts
