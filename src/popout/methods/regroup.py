"""k groups under links and a minimum size.

In the eigenproblem a sparse hint bends one node, not its region. So cut into more pieces than k,
and merge whole pieces as the hints say.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.methods.outcome import Outcome
from popout.methods.sweep import between_groups
from popout.problem import Problem

_EXTRA_PIECES = (0, 1, 2, 4, 8, 16, 32)


class Regrouping:
    """`pieces(m)` cuts the scene into m groups, heedless of links and marks."""

    def __init__(self, problem: Problem, pieces: Callable[[int], Outcome], min_size: int) -> None:
        self.problem, self.min_size, self._pieces = problem, min_size, pieces
        self.together, self.apart = _as_links(problem)

    def cut(self, k: int) -> Outcome:
        """The first merge that breaks no hint, or else the one that breaks fewest."""
        tried = []
        for extra in _EXTRA_PIECES[:1] if self.problem.has_model else _EXTRA_PIECES:
            if extra and k + extra > self.problem.size:
                break
            pieces = self._pieces(k + extra)
            labels = self.merge(pieces.labels, k) if extra else pieces.labels
            tried.append(
                (self._faults(labels, k), Outcome(labels, pieces.confidence) if extra else pieces)
            )
            if tried[-1][0] == (0, 0):
                break
        return self._named(min(tried, key=lambda entry: entry[0])[1], k)

    def merge(self, labels: Array, k: int | None) -> Array:
        """Merge groups down to k; with no k, only those that are must-linked or too small."""
        graph, groups = self.problem.graph, np.unique(labels, return_inverse=True)[1]
        count = groups.max() + 1
        cuts, votes = between_groups(graph.attraction, groups), np.zeros((count, count))
        if graph.repulsion is not None:
            cuts -= between_groups(graph.repulsion, groups)
        for pairs, vote in ((self.together, 1), (self.apart, -1)):
            np.add.at(votes, (groups[pairs], groups[pairs[:, ::-1]]), vote)
        sizes, volumes = np.bincount(groups), np.bincount(groups, graph.degrees)
        hosts = np.arange(count)
        for _ in range(count - (k or 1)):
            alive = hosts == np.arange(count)
            a, b = np.nonzero(np.triu(np.outer(alive, alive), 1))
            small = np.minimum(sizes[a], sizes[b]) < self.min_size
            bond = cuts[a, b] / volumes[a] + cuts[a, b] / volumes[b]
            best = np.lexsort((-volumes[a] - volumes[b], bond, small, votes[a, b]))[-1]
            if k is None and votes[a[best], b[best]] <= 0 and not small[best]:
                break
            keep, drop = a[best], b[best]
            for table in (cuts, votes, cuts.T, votes.T, sizes, volumes):
                table[keep] += table[drop]
            hosts[hosts == drop] = keep
        return np.unique(hosts, return_inverse=True)[1][groups] + 1

    def _faults(self, labels: Array, k: int) -> tuple[int, int]:
        """Groups that are too small, and links that are broken."""
        small = np.bincount(labels, minlength=k + 1)[1:] < self.min_size
        parted, joined = (np.diff(labels[pairs]) for pairs in (self.together, self.apart))
        return int(small.sum()), int(np.count_nonzero(parted) + np.count_nonzero(joined == 0))

    def _named(self, outcome: Outcome, k: int) -> Outcome:
        """Renumbered so that each marked class has its own number."""
        pins = self.problem.pins
        if pins is None:
            return outcome
        overlaps = np.bincount(
            outcome.labels.astype(int) * (k + 1) + pins, minlength=(k + 1) ** 2
        ).reshape(k + 1, -1)
        numbers = np.r_[0, linear_sum_assignment(overlaps[1:, 1:], maximize=True)[1] + 1]
        return Outcome(numbers[outcome.labels], outcome.confidence)


def _as_links(problem: Problem) -> tuple[Array, Array]:
    """The links, with marks as must-links within each class and cannot-links between them."""
    together, apart = [problem.together], [problem.apart]
    if problem.pins is not None:
        marked = [
            np.flatnonzero(problem.pins == c) for c in np.unique(problem.pins[problem.pins > 0])
        ]
        for place, nodes in enumerate(marked):
            together.append(np.column_stack([nodes[:-1], nodes[1:]]))
            apart += [
                np.array([[nodes[len(nodes) // 2], others[len(others) // 2]]])
                for others in marked[:place]
            ]
    return np.concatenate(together), np.concatenate(apart)


def grow_small_groups(problem: Problem, labels: Array, min_size: int) -> Array:
    """Groups that are still too small take the nearest free nodes that others can spare."""
    movable = np.ones(problem.size, bool) if problem.pins is None else problem.pins == 0
    movable[np.r_[problem.together, problem.copies, problem.apart]] = False
    while (sizes := np.bincount(labels))[1:].min() < min_size:
        label = sizes[1:].argmin() + 1
        spare = np.where(np.arange(len(sizes)) > 0, sizes - min_size, 0)
        offered = np.flatnonzero(movable & (spare[labels] > 0))
        if not len(offered):
            raise InputError(
                f"found no {len(sizes) - 1} groups of {min_size} or more that obey the hints"
            )
        pulls = (problem.graph.attraction @ (labels == label) / problem.graph.degrees)[offered]
        donor = labels[offered[pulls.argmax()]]
        pulls, offered = pulls[labels[offered] == donor], offered[labels[offered] == donor]
        taken = min(
            min_size - sizes[label], spare[donor], max(1, np.count_nonzero(pulls > pulls.max() / 2))
        )
        labels[offered[np.argsort(-pulls, kind="stable")[:taken]]] = label
    return labels
