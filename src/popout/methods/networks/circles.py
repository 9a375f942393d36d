"""Close circles: groups too small to be worth describing, which anyone can see all the same."""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.sparse import entry_rows
from popout.methods.networks.planted import likeliest_resolution
from popout.rounding.moves import Network, common, communities, moved

_STEP = 3.0  # Between resolutions.


def with_close_circles(network: Network, groups: Array) -> Array:
    """A group is divided if most of it is in circles whose members all have most of their edges
    inside."""
    resolution = usual = max(likeliest_resolution(network.contracted(groups)), 1.0)
    finer = groups
    while resolution < network.size:
        pieces = communities(network, resolution, 0, finer)
        is_close = _are_close(network, pieces)[pieces]
        is_divided = np.bincount(finer, is_close) > np.bincount(finer) / 2
        if not is_divided.any():
            break
        finer = common(finer, (pieces + 1) * is_close * is_divided[finer])
        resolution *= _STEP
    # What the circles leave over finds a home.
    return moved(network, finer, usual) if finer.max() > groups.max() else groups


def cliques_of(network: Network) -> Array:
    """The close circles if they hold every node and are all complete; otherwise one group."""
    groups = with_close_circles(network, np.zeros(network.size, int))
    rows, sizes = entry_rows(network.edges), np.bincount(groups)
    inner = np.count_nonzero(groups[rows] == groups[network.edges.indices])
    are_cliques = sizes.min() > 2 and inner == sizes @ (sizes - 1)
    return groups * (are_cliques and _are_close(network, groups).all())


def _are_close(network: Network, pieces: Array) -> Array:
    """Any branch of a tree would pass, so a circle needs as many edges as members."""
    edges, rows = network.edges, entry_rows(network.edges)
    is_inner = pieces[rows] == pieces[edges.indices]
    is_loose = 2 * np.bincount(rows, edges.data * is_inner, network.size) <= network.volumes
    has_cycles = np.bincount(pieces[rows], is_inner) >= 2 * np.bincount(pieces)
    return has_cycles & (np.bincount(pieces, is_loose) == 0)
