"""The two stages of `groups` that share one cutter, which `Grouping.cut` also keeps."""

from collections.abc import Callable
from dataclasses import dataclass

from popout.engine.arrays import Array
from popout.methods.cutters import Cutter
from popout.methods.regions import RegionCutter
from popout.methods.regroup import regrouped
from popout.problem import Outcome, Problem


@dataclass
class Division:
    make: Callable[[Problem, Array | None], Cutter]
    k: int | None
    min_size: int
    start: Array | None
    has_structure: bool
    cutter: Cutter | None = None

    def cut(self, problem: Problem, _: Outcome | None) -> Outcome:
        self.cutter = cutter = self.cutter or self.make(problem, self.start)
        k = self.k or (cutter.count() if self.has_structure else 1)
        if isinstance(cutter, RegionCutter) and k == len(problem.class_ids):
            k = min(k, cutter.most)  # The pixels make room for any further marked classes.
        return cutter.cut(k)

    def regroup(self, problem: Problem, found: Outcome | None) -> Outcome:
        assert self.cutter is not None and found is not None
        return regrouped(problem, found, self.cutter, self.k, self.min_size)
