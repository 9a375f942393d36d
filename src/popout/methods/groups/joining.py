"""Must-links that were chosen to join whole groups.

Someone who wants groups joined gives about one link for each join, between typical members. Links
on exceptions fall where they may: they end on fringes, repeat, and chain most groups into one.
"""

import numpy as np
import scipy

from popout.engine.arrays import Array
from popout.engine.sparse import from_pairs, membership
from popout.fitted.groups import LINK_ODDS
from popout.problem import Problem


def joined(
    problem: Problem, labels: Array, shares: Array, apart: Array, k: int | None
) -> Array | None:
    """The labels with every linked pair of groups as one, if that is what the links mean and it
    leaves `k`. `shares` is how far each node belongs to each group."""
    groups, count = labels - 1, int(labels.max())
    nodes = np.unique(problem.together)
    sets = np.unique(problem.owners[nodes], return_inverse=True)[1]
    # A part is what one must-link set holds of one group. It is joined to its set's largest.
    keys, parts, held = np.unique(
        sets * count + groups[nodes], return_inverse=True, return_counts=True
    )
    part_sets, part_groups = np.divmod(keys, count)
    order = np.lexsort((-held, part_sets))
    largest = order[np.unique(part_sets[order], return_index=True)[1]]
    pairs = np.column_stack([largest[part_sets], np.arange(len(keys))])
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    ends = part_groups[pairs]
    left, hosts = scipy.sparse.csgraph.connected_components(
        from_pairs(count, ends[:, 0], ends[:, 1], 1.0)
    )
    first, second = groups[apart].T
    is_forbidden = ((hosts[first] == hosts[second]) & (first != second)).any()
    if is_forbidden or left in (1, count) or k not in (None, left):
        return None

    shares = (1 - LINK_ODDS.deep) * shares[:, :count] + LINK_ODDS.deep * shares[:, :count].mean(0)
    typical = (membership(parts, len(keys)) @ shares[nodes] / held[:, None])[pairs]
    sums = membership(groups, count) @ shares / len(groups)
    sizes, joins = np.bincount(groups) / len(groups), count - left
    # The chance that a wrongly parted pair is between these groups, and has ends like these.
    by_chance = 2 * sizes[ends].prod(axis=1) * typical.prod(axis=1).sum(axis=1)
    by_chance /= (sums.sum(axis=0) ** 2).sum() - (sums**2).sum()
    # Each further member of a part would be one more exception. Many links at one node are one.
    odds = np.log(count) * (held[pairs[:, 1]] - 1) - np.log(by_chance)
    odds -= np.log(held[pairs[:, 0]] / held[pairs[:, 1]]) * LINK_ODDS.spare
    _, kinds, repeats = np.unique(np.sort(ends), axis=0, return_inverse=True, return_counts=True)
    idle = np.count_nonzero(np.bincount(part_sets) == 1)
    spare = idle + len(pairs) - joins * repeats.min()
    mean = np.average(odds, weights=1 / repeats[kinds.ravel()])
    if joins * mean - LINK_ODDS.spare * spare + _log_chance_if_meant(hosts, sizes) > 0:
        return np.asarray(hosts[groups] + 1)
    return None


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
