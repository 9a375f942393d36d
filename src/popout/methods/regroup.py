"""The groups that explain the hints best, where those that the scene shows go against them.

A broken hint is either an exception, as where clusters overlap, or a sign that a whole part is
wrong. Several divisions are drawn up, and each is scored by how likely it makes the hints.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.sparse import membership
from popout.methods.cutters import Cutter
from popout.methods.merging import merged
from popout.methods.ncut import FlatCuts, rounded
from popout.methods.pinned import pinned
from popout.methods.poisson import spread_from_marks
from popout.methods.spread import spread, vectors_for
from popout.problem import Outcome, Problem
from popout.rounding.sweep import conductances

_EXTRA_PIECES = (0, 1, 2, 4, 8)
_STRENGTHS = (0.5, 2)  # Of a link, in degrees.
_MIXING = 0.3  # Membership diffuses for this share of the time in which a group mixes.
_UNLIKELIEST = 3e-4
# The log odds against a change. They grow with the share of nodes that change, and with the root of
# the number of broken hints: a division that was fitted to those explains them a little by chance.
_DOUBT = 2.0


def regrouped(
    problem: Problem, found: Outcome, cutter: Cutter, k: int | None, min_size: int
) -> Outcome:
    """With no `k`, the number of groups may change too."""
    if not (problem.is_labelled or len(problem.together) or len(problem.apart) or min_size > 1):
        return found
    judge = _Judge(problem, cutter, found.labels, min_size)
    best = found.labels
    # An image's groups, if all are named, are learnt from their hints at the next stage.
    is_fixed = problem.has_model or (cutter.learns_classes and 1 < len(problem.class_ids) == k)
    if not is_fixed and k == len(problem.class_ids) and min_size == 1 and judge.misses_a_class:
        best = _from_marks(judge)
    elif not is_fixed and judge.broken:
        best = max([best, *_divisions(judge, k)], key=judge.score)
        if best is not found.labels:
            best = cutter.steered(problem, judge.named(best)[0])
    labels, shares = judge.named(best)
    changed = labels != judge.named(found.labels)[0] if best is not found.labels else labels < 0
    outcome = replace(found, labels=labels, scores=shares, corrected=changed)
    outcome = replace(
        outcome,
        confidence=np.where(changed, Outcome.of_scores(shares).confidence, found.confidence),
    )
    return outcome


class _Judge:
    """How likely a division makes the hints. Labels count from 1."""

    def __init__(self, problem: Problem, cutter: Cutter, shown: Array, min_size: int) -> None:
        self.problem, self.cutter, self.shown, self.min_size = problem, cutter, shown, min_size
        self.sizes = problem.nodes.element_counts
        self.count, self.votes = int(shown.max()), problem.votes()

    def spectrum(self) -> tuple[Array, Array]:
        cuts = self.cutter.cuts
        assert cuts is not None
        values = cuts.solve(vectors_for(self.count))
        assert cuts.vectors is not None
        return values, cuts.vectors[: self.problem.size]

    @cached_property
    def mixing_rate(self) -> float:
        """The first eigenvalue within the groups, passing over any that nearly vanish."""
        values = self.spectrum()[0]
        return (
            float(max(values[min(self.count, len(values)) - 1], values[-1] / 8, 1e-12))
            if len(values)
            else 1.0
        )

    def shares(self, labels: Array) -> Array:
        """(nodes, groups): how far each node belongs to each group, by what lies around it."""
        graph = self.problem.graph
        own = membership(labels - 1, max(int(labels.max()), len(self.problem.class_ids))).T
        around = (graph.attraction @ own).toarray() + 1e-9 * graph.degrees[:, None] * own
        shares = around / around.sum(axis=1, keepdims=True)
        if (chances := self.cutter.chances(own)) is not None:
            shares = chances
        elif self.cutter.cuts is None or self.problem.has_model:
            shares = (shares + own) / 2
        elif len((spectrum := self.spectrum())[0]) >= self.count:
            values, vectors = spectrum
            rates = np.maximum(values, 0) / self.mixing_rate
            masses = own.T @ (
                graph.degrees[:, None] * np.column_stack([np.ones(len(labels)), vectors])
            )
            diffused = vectors @ (masses[:, 1:] * np.exp(-_MIXING * rates)).T
            shares = (
                np.clip(diffused + masses[:, 0] / graph.degrees.sum(), 0, 1) * 0.7 + 0.3 * shares
            )
        shares = np.asarray(shares) + _UNLIKELIEST
        return shares / shares.sum(axis=1, keepdims=True)

    def named(self, labels: Array) -> tuple[Array, Array]:
        """The labels and their shares, renumbered so that each hinted class has its own number."""
        return self._shown_named if labels is self.shown else self._renumbered(labels)

    @cached_property
    def _shown_named(self) -> tuple[Array, Array]:
        return self._renumbered(self.shown)

    def _renumbered(self, labels: Array) -> tuple[Array, Array]:
        shares, (nodes, classes, firmness) = self.shares(labels), self.votes
        fits = np.zeros((shares.shape[1],) * 2)
        np.add.at(fits, classes - 1, firmness[:, None] * np.log(shares[nodes]))
        # A group that holds a class's hints comes before one that merely lies near them.
        np.add.at(fits, (classes - 1, labels[nodes] - 1), firmness)
        order = linear_sum_assignment(fits, maximize=True)[1]
        return np.argsort(order)[labels - 1] + 1, shares[:, order]

    @cached_property
    def broken(self) -> float:
        """How many hints the scene's own groups go against, and how many of those are too small."""
        labels, (nodes, classes, firmness) = self.named(self.shown)[0], self.votes
        hints = firmness @ (labels[nodes] != classes) + len(self.problem.broken_links(labels))
        return float(hints + self._small_groups(labels))

    @property
    def misses_a_class(self) -> bool:
        """Whether every class has votes, and those of one lie mostly outside its group."""
        labels, (nodes, classes, firmness) = self.named(self.shown)[0], self.votes
        count = len(self.problem.class_ids) + 1
        held, given = (
            np.bincount(classes, each, count)[1:]
            for each in (firmness * (labels[nodes] == classes), firmness)
        )
        return bool(given.all() and (held < given / 2).any())

    def _small_groups(self, labels: Array) -> int:
        return int(np.count_nonzero(np.bincount(labels, self.sizes)[1:] < self.min_size))

    def _unnaturalness(self, labels: Array) -> float:
        """1 for a new border through the middle of a group, or around a sliver."""
        new, old = (
            conductances(self.problem.graph, each - 1).sum() for each in (labels, self.shown)
        )
        if self.cutter.cuts is None:
            # With no spectrum, the borders that were found set the scale.
            growth = (max(new - old + abs(old), 0) + 1e-3) / (abs(old) + 1e-3)
            return float(np.interp(np.log(growth), np.log(self.cutter.cut_growth), (0, 1)))
        return float((new - old) / self.mixing_rate)

    def score(self, labels: Array) -> float:
        checkpoint("weighing the hints")
        shares, (nodes, classes, firmness) = self.named(labels)[1], self.votes
        total = firmness @ np.log(shares[nodes, classes - 1])
        # Each link beside its chance between any two nodes, or one group would explain all.
        chances = [
            (np.bincount(each) ** 2.0).sum() / len(each) ** 2 for each in (labels, self.shown)
        ]
        together, apart = (
            (shares[pairs[:, 0]] * shares[pairs[:, 1]]).sum(axis=1)
            for pairs in (self.problem.together, self.problem.apart)
        )
        total += np.log(together / max(chances)).sum()
        total += np.log((1 - apart + _UNLIKELIEST**2) / (1 - min(chances) + _UNLIKELIEST)).sum()
        if labels is not self.shown:
            overlaps = (
                membership(labels - 1, labels.max()) @ membership(self.shown - 1, self.count).T
            )
            kept = min(overlaps.max(axis=0).sum(), overlaps.max(axis=1).sum()) / len(labels)
            total -= _DOUBT * (0.5 + (4 - 3 * kept) * np.sqrt(self.broken))
            total -= _DOUBT * np.clip(self._unnaturalness(labels), 0, 1)
        return float(total - 1e9 * self._small_groups(labels))


def _divisions(judge: _Judge, k: int | None) -> Iterator[Array]:
    """Pieces merged as the hints say; the constrained eigenproblem; and the pinned solve."""
    problem, cutter, count = judge.problem, judge.cutter, judge.count
    together, apart = _as_links(problem, *judge.votes)
    sureness = np.maximum(
        2 * judge.shares(judge.shown)[np.arange(problem.size), judge.shown - 1] - 1, 0
    )
    most = int(problem.owners.max()) + 1
    for extra in (extra for extra in (*_EXTRA_PIECES, count + 8) if count + extra <= most):
        pieces = cutter.pieces(count + extra) if extra else judge.shown
        counts = [k] if k else range(max(count - 8, len(problem.class_ids), 1), count + extra + 1)
        yield from merged(
            problem.graph,
            judge.shown,
            pieces,
            together,
            apart,
            sureness,
            judge.sizes / judge.min_size,
            counts,
        )
    if cutter.learns_classes or count == 1:
        return
    yield cutter.steered(problem, judge.named(judge.shown)[0])
    if count == len(problem.class_ids):
        yield np.maximum(pinned(problem).labels, 1)
        if problem.is_labelled:
            yield _from_marks(judge)
    if cutter.cuts is None:
        return
    if cutter.cuts.problem is not problem and (problem.is_labelled or len(problem.together)):
        yield FlatCuts(problem).cut(count).labels
    for strength in _STRENGTHS if len(together) + len(apart) else ():
        vectors = spread(
            *judge.spectrum(), together, apart, strength * problem.graph.degrees.mean()
        )[1]
        yield rounded(problem, vectors, count).labels


def _from_marks(judge: _Judge) -> Array:
    problem = judge.problem
    if problem.graph.repulsion is None:
        return judge.cutter.steered(problem, spread_from_marks(problem, judge.shown))
    return judge.cutter.steered(problem, np.maximum(pinned(problem).labels, 1))


def _as_links(
    problem: Problem, nodes: Array, classes: Array, firmness: Array
) -> tuple[Array, Array]:
    """The links, with the firmer votes as must-links within a class and cannot-links across."""
    firm = firmness >= firmness.max(initial=0) / 2
    nodes, classes = nodes[firm], classes[firm]
    random = np.random.default_rng(0)
    order = np.lexsort((random.random(len(nodes)), classes))
    others = random.integers(max(len(nodes), 1), size=(max(len(nodes), 200 * (len(nodes) > 0)), 2))
    pairs = np.r_[np.column_stack([order[:-1], order[1:]]), np.unique(others, axis=0)]
    is_same = classes[pairs[:, 0]] == classes[pairs[:, 1]]
    is_chain = np.arange(len(pairs)) < len(nodes) - 1
    return np.r_[problem.together, nodes[pairs[is_same & is_chain]]], np.r_[
        problem.apart, nodes[pairs[~is_same]]
    ]
