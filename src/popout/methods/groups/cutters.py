"""The groups that a scene shows by itself: choosing k, and cutting at any k."""

from abc import ABC, abstractmethod

from popout.engine.arrays import Array, Sparse
from popout.errors import InputError
from popout.methods.groups.eigengap import count_by_gap
from popout.methods.ncut import FlatCuts
from popout.problem import Outcome, Problem

_FIRST_COUNT = 22  # The groups that are looked for at first,
_MOST_COUNT = 100  # and then, if there seem to be more.
_VANISHING = 1e-8  # An eigenvalue that is as good as 0.


class Cutter(ABC):
    cuts: FlatCuts | None = None  # The eigenvectors, if they show how the groups mix.
    cut_growth = (1.0, 2.0)  # Without them: from a natural change in the cut to an unnatural one.
    learns_classes = False  # Whether a later stage learns the groups, where hints name them all.

    @abstractmethod
    def count(self) -> int:
        """The number of groups that the scene shows."""

    def other_counts(self) -> list[int]:
        """Further numbers of groups that the scene supports well."""
        return []

    def scaled_count(self, resolution: float) -> float:
        return self.count() * resolution

    @abstractmethod
    def cut(self, k: int, is_told: bool = True) -> Outcome:
        """Unless it `is_told`, k came from `count` or `scaled_count`. At the `count`, the groups
        are the same either way."""

    def pieces(self, count: int) -> Array:
        """Labels that are quick to find, for hints to put together."""
        return (self.cuts or self).cut(count).labels

    def chances(self, own: Sparse) -> Array | None:
        """How likely each node is to be in each group, if the cutter has a model of that. `own` is
        (nodes, groups), with a 1 for each node's."""
        return None

    def steered(self, problem: Problem, labels: Array) -> Array:
        """The labels, moved as far as this cutter's own means and the hints take them."""
        return labels


class GraphCutter(Cutter):
    """Flat normalized cuts."""

    cuts: FlatCuts

    def __init__(self, problem: Problem, start: Array | None = None) -> None:
        self.cuts = FlatCuts(problem, start)

    def cut(self, k: int, is_told: bool = True) -> Outcome:
        return self.cuts.cut(k)

    def count(self) -> int:
        problem = self.cuts.problem
        if problem.nonlinear:
            raise InputError("give k: it cannot be chosen under a non-linear constraint")
        components = int(problem.tied_graph.components.max()) + 1
        if components >= _MOST_COUNT and problem.graph.repulsion is None:
            return components
        count = count_by_gap(self.cuts, components + _FIRST_COUNT - 1)
        # Eigenvalues that all vanish show more groups than there were vectors.
        values = self.cuts.values
        is_full = count > components + _FIRST_COUNT - 4 or (
            len(values) > 0 and 0 <= values[-1] < _VANISHING
        )
        return count_by_gap(self.cuts, _MOST_COUNT + 10) if is_full else count
