"""A tree of merges, and its cuts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from popout.engine.arrays import Array


@dataclass(frozen=True)
class Hierarchy:
    """Merge m joins region `merges[m, 1]` to `merges[m, 0]`, at the rising `levels[m]`."""

    merges: Array
    levels: Array

    def count(self, level: float) -> int:
        return 1 + int(np.count_nonzero(self.levels > level))

    def regions(self, count: int) -> Array:
        """Each leaf's region, from 0."""
        leaves = len(self.levels) + 1
        return merged_hosts(self.merges[: leaves - count], leaves)

    def meetings(self, leaf: int) -> Array:
        """For each leaf, the merge that joins it to this one; -1 for this one itself."""
        places, joins = self._row
        before, after = joins[: places[leaf]], joins[places[leaf] :]
        latest = np.maximum.accumulate
        return np.r_[latest(before[::-1])[::-1], -1, latest(after)][places]

    @cached_property
    def _row(self) -> tuple[Array, Array]:
        """Each leaf's place in a row that keeps every branch together, and the merge that joins
        each two neighbours there."""
        rows = {leaf: [leaf] for leaf in range(len(self.merges) + 1)}
        joins = np.zeros(len(rows), int)
        for step, (keep, drop) in enumerate(self.merges.tolist()):
            joins[rows[keep][-1]] = step
            rows[keep] += rows.pop(drop)
        (row,) = rows.values()
        return np.argsort(row), joins[row[:-1]]


def merged_hosts(merges: Array, leaves: int) -> Array:
    """Each leaf's group, from 0, after the second of each pair has joined the first."""
    hosts = np.arange(leaves)
    for keep, drop in merges[::-1].tolist():
        hosts[drop] = hosts[keep]
    return np.unique(hosts, return_inverse=True)[1]
