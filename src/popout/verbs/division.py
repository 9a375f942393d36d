"""The two stages of `groups` that share one cutter, which `Grouping.cut` also keeps."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from popout.engine.arrays import Array
from popout.methods.groups.cutters import Cutter
from popout.methods.groups.regions import RegionCutter
from popout.methods.groups.regroup import regrouped
from popout.problem import Outcome, Problem

_NEAR = 1.4  # A well-supported count within this factor of the wanted one is taken instead.


@dataclass
class Division:
    make: Callable[[Problem, Array | None], Cutter]
    k: int | None
    min_size: int
    start: Array | None
    has_structure: bool
    resolution: float = 1.0
    cutter: Cutter | None = None

    def cut(self, problem: Problem, _: Outcome | None) -> Outcome:
        self.cutter = cutter = self.cutter or self.make(problem, self.start)
        k = self.k or (self._chosen(cutter, problem) if self.has_structure else 1)
        if isinstance(cutter, RegionCutter) and k == len(problem.class_ids):
            k = min(k, cutter.most)  # The pixels make room for any further marked classes.
        return cutter.cut(k, self.k is not None)

    def _chosen(self, cutter: Cutter, problem: Problem) -> int:
        """The count that the scene shows, times the resolution; or a well-supported one nearby."""
        if isinstance(cutter, RegionCutter):
            return cutter.count(1 / self.resolution)
        if self.resolution == 1:
            return cutter.count()
        wanted = cutter.scaled_count(self.resolution)
        counts = [cutter.count(), *cutter.other_counts()]
        nearest = min(counts, key=lambda count: abs(math.log(count / wanted)))
        most = min(int(problem.owners.max()) + 1, problem.size // self.min_size)
        is_near = 1 / _NEAR < nearest / wanted < _NEAR
        return nearest if is_near else max(round(min(wanted, most)), 1)

    def other_counts(self, found: int) -> tuple[int, ...]:
        if self.k or self.cutter is None or not self.has_structure:
            return ()
        return tuple(sorted({self.cutter.count(), *self.cutter.other_counts()} - {1, found}))

    def regroup(self, problem: Problem, found: Outcome | None) -> Outcome:
        assert self.cutter is not None and found is not None
        return regrouped(problem, found, self.cutter, self.k, self.min_size)
