"""Hints that put the scene's own groups together whole.

Someone who wants groups joined gives about one must-link for each join, between typical members.
Links on exceptions fall where they may. They end on fringes, or chain most groups into one.
"""

import numpy as np
import scipy

from popout.engine.arrays import Array
from popout.engine.sparse import components_of_pairs, membership
from popout.fitted.groups import LINK_ODDS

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
    # A part is what one must-link set holds of one group. It is joined to its set's largest.
    keys, parts, held = np.unique(
        sets * count + groups[nodes], return_inverse=True, return_counts=True
    )
    part_sets, part_groups = np.divmod(keys, count)
    order = np.lexsort((-held, part_sets))
    largest = order[np.searchsorted(part_sets, part_sets)]
    pairs = np.column_stack([largest, np.arange(len(keys))])[largest != np.arange(len(keys))]
    ends = part_groups[pairs]
    hosts = components_of_pairs(count, ends)
    left, (first, second) = hosts.max() + 1, groups[apart].T
    is_forbidden = ((hosts[first] == hosts[second]) & (first != second)).any()
    if is_forbidden or left in (1, count) or (k and not k <= left <= (count + k) / 2):
        return None

    shares = (1 - LINK_ODDS.deep) * shares + LINK_ODDS.deep * shares.mean(axis=0)
    typical = (membership(parts, len(keys)) @ shares[nodes] / held[:, None])[pairs]
    sums = membership(groups, count) @ shares / len(groups)
    sizes, joins = np.bincount(groups) / len(groups), count - left
    # The chance that a wrongly parted pair is between these groups, and has ends like these.
    by_chance = 2 * sizes[ends].prod(axis=1) * typical.prod(axis=1).sum(axis=1)
    by_chance /= (sums.sum(axis=0) ** 2).sum() - (sums**2).sum()
    # Each further member of a part would be one more exception, but many links at one node are one.
    most, own = held[pairs].T
    odds = (own - 1) * np.log(count) - np.log(by_chance * most / own)
    _, kinds, repeats = np.unique(np.sort(ends), axis=0, return_inverse=True, return_counts=True)
    idle = sets.max() + 1 - len(np.unique(part_sets[pairs[:, 0]]))
    on_fringes = len(np.unique(together)) - len(nodes)
    spare = idle + on_fringes + len(pairs) - joins * repeats.min()
    total = joins * np.average(odds, weights=1 / repeats[kinds.ravel()]) - LINK_ODDS.spare * spare
    return hosts[groups] if total + _log_chance_if_meant(hosts, sizes) > 0 else None


def _ends_off_fringes(groups: Array, shares: Array, together: Array) -> tuple[Array, Array]:
    """The linked nodes and their sets, less the nodes that lean to another group of their set."""
    nodes, pairs = np.unique(together, return_inverse=True)
    sets = components_of_pairs(len(nodes), pairs.reshape(-1, 2))
    is_held = np.zeros((sets.max() + 1, shares.shape[1]), bool)
    is_held[sets, groups[nodes]] = True
    leaning = (shares[nodes] * is_held[sets]).sum(axis=1) - shares[nodes, groups[nodes]]
    # Each set keeps one node, so that it still counts as a link that joins nothing.
    is_kept = leaning < LINK_ODDS.fringe
    order = np.lexsort((leaning, sets))
    is_kept[order[np.unique(sets[order], return_index=True)[1]]] = True
    return nodes[is_kept], sets[is_kept]


def _log_chance_if_meant(hosts: Array, sizes: Array) -> float:
    """Of one way to join the groups as `hosts` does, with its links in one order."""
    members = np.bincount(hosts)
    joins = len(hosts) - len(members)
    trees = ((members - 2) * np.log(members)).sum()  # Cayley's formula.
    # The ways to leave that many groups: Stirling's numbers, one join at a time.
    ways, counts = np.zeros(len(members)), np.log(np.arange(1, len(members) + 1))
    for _ in range(joins):
        ways = np.logaddexp.accumulate(ways + counts)
    # Few want nearly everything in one group.
    still_apart = (1 - (np.bincount(hosts, sizes) ** 2).sum()) / (1 - (sizes**2).sum())
    return float(np.log(still_apart) - ways[-1] - trees - scipy.special.gammaln(joins + 1))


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
