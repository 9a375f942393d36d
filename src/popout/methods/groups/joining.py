"""Hints that put the scene's own groups together whole.

Someone who wants groups joined links typical members, and no more groups than that takes. Links on
exceptions fall where they may: on fringes, many at one node, or in rings among the groups.
"""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.sparse import components_of_pairs, membership
from popout.fitted.groups import JOIN_ODDS

_FRINGE = 0.2  # An end that belongs this far to the group at the other end joins no groups.
_DEEP = 0.04  # The share of nodes that may belong to any group, wherever they lie.
_CRUMBS = 0.2  # Of a typical group among those that are joined.
_SURE = 0.7  # A mark speaks for its group if it belongs there this far.
_MAJORITY = 0.7
_FEWEST_FOR_A_PART = 3  # So many marks of other classes show that a group is not all of one.
_LEEWAY = 0.1  # A class may hold this much less of a group's nodes than of its marks.


def joined(
    groups: Array, shares: Array, together: Array, apart: Array, k: int | None
) -> Array | None:
    """The `groups`, from 0, with the linked ones as one; if the links mean that, and go at least
    halfway to `k`. `shares` is how far each node belongs to each group."""
    count = shares.shape[1]
    nodes, sets = _ends_off_fringes(groups, shares, together)
    # A part is what one must-link set holds of one group. A bond ties it to its set's largest.
    keys, parts, held = np.unique(
        sets * count + groups[nodes], return_inverse=True, return_counts=True
    )
    part_sets, part_groups = np.divmod(keys, count)
    largest = np.lexsort((-held, part_sets))[np.searchsorted(part_sets, part_sets)]
    bonds = np.column_stack([largest, np.arange(len(keys))])[largest != np.arange(len(keys))]
    hosts = components_of_pairs(count, part_groups[bonds])
    left, (first, second) = hosts.max() + 1, groups[apart].T
    is_forbidden = ((hosts[first] == hosts[second]) & (first != second)).any()
    is_pointless = left == count or _leaves_crumbs(groups, hosts)
    if is_forbidden or is_pointless or (k and not k <= left <= (count + k) / 2):
        return None

    spanning, (most, own) = len(np.unique(bonds[:, 0])), held[bonds].T
    linked, set_count = len(np.unique(together)), sets.max() + 1
    idle = set_count - spanning + linked - len(nodes)
    ends = (membership(parts, len(keys)) @ shares[nodes] / held[:, None])[bonds]
    traits = {
        "start": 1,
        "depth": _depth(groups, shares, ends),
        "sureness": np.log(ends.max(axis=2).min(axis=1)).mean(),
        "rings": len(np.unique(np.sort(part_groups[bonds]), axis=0)) - (count - left),
        "idle": idle / (idle + len(bonds)),
        "anchors": np.log(most / own).sum(),
        "surplus": np.log((linked - set_count) / len(bonds)),
        "spans": len(bonds) - spanning,
    }
    return hosts[groups] if log_odds(traits) > 0 else None


def log_odds(traits: dict[str, float]) -> float:
    return float(sum(getattr(JOIN_ODDS, name) * value for name, value in traits.items()))


def _leaves_crumbs(groups: Array, hosts: Array) -> bool:
    """Whether nearly everything would be one group, which nobody needs links for."""
    sizes = np.bincount(hosts[groups])
    typical = sizes.max() / np.count_nonzero(hosts == sizes.argmax())
    return bool(len(groups) - sizes.max() < _CRUMBS * typical)


def _depth(groups: Array, shares: Array, ends: Array) -> float:
    """How much less likely the `ends` of a bond are to belong together than any two nodes of
    different groups, as a mean logarithm."""
    shares, ends = ((1 - _DEEP) * each + _DEEP * shares.mean(axis=0) for each in (shares, ends))
    sums, sizes = membership(groups, shares.shape[1]) @ shares, np.bincount(groups)
    usual = ((sums.sum(axis=0) ** 2).sum() - (sums**2).sum()) / (len(groups) ** 2 - sizes @ sizes)
    return float(np.log(usual / ends.prod(axis=1).sum(axis=1)).mean())


def _ends_off_fringes(groups: Array, shares: Array, together: Array) -> tuple[Array, Array]:
    """The linked nodes and their sets, less the nodes that lean to another group of their set."""
    nodes, pairs = np.unique(together, return_inverse=True)
    sets = components_of_pairs(len(nodes), pairs.reshape(-1, 2))
    is_held = np.zeros((sets.max() + 1, shares.shape[1]), bool)
    is_held[sets, groups[nodes]] = True
    leaning = (shares[nodes] * is_held[sets]).sum(axis=1) - shares[nodes, groups[nodes]]
    # Each set keeps one node, so that it still counts as a link that joins nothing.
    is_kept = leaning < _FRINGE
    order = np.lexsort((leaning, sets))
    is_kept[order[np.unique(sets[order], return_index=True)[1]]] = True
    return nodes[is_kept], sets[is_kept]


def named_whole(
    groups: Array, shares: Array, votes: tuple[Array, Array, Array], labels: Array
) -> Array:
    """The `labels`, with each of the finer `groups` given to the class that its marks agree on."""
    (nodes, classes, firmness), count = votes, shares.shape[1]
    said, held = np.zeros((2, count, labels.max() + 1))
    np.add.at(said, (groups[nodes], classes), firmness * (shares[nodes, groups[nodes]] >= _SURE))
    np.add.at(held, (groups, labels), 1 / np.bincount(groups)[groups])
    names, most, total = said.argmax(axis=1), said.max(axis=1), said.sum(axis=1)
    agreed = most / np.maximum(total, 1)
    is_named = (agreed > _MAJORITY) & (total - most < _FEWEST_FOR_A_PART)
    is_named &= held[np.arange(count), names] < agreed - _LEEWAY
    whole = np.where(is_named[groups], names[groups], labels)
    return whole if len(np.unique(whole)) == len(np.unique(labels)) else labels
