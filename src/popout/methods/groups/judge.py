"""How well a division into groups explains the hints, beside the one that the scene shows."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.sparse import components_of_pairs, membership
from popout.fitted.groups import LINK_ODDS
from popout.methods.groups.cutters import Cutter
from popout.methods.groups.link_likelihoods import UNLIKELIEST, link_likelihoods
from popout.methods.groups.spread import vectors_for
from popout.problem import Problem
from popout.rounding.sweep import conductances

_MIXING = 0.3  # Membership diffuses for this share of the time in which a group mixes.
# The log odds against a change. They grow with the share of nodes that change, and with the root of
# the number of broken hints: a division that was fitted to those explains them a little by chance.
_DOUBT = 2.0
_AT_HOME = 1e6  # The score of a class whose group holds some of its marks. It outranks the rest.
_TIE = 0.5  # Scores within these log odds are as good as each other.
_WHOLE = 0.9  # A group is whole if this share of it stays together.
_MOSTLY = 0.75  # A new group is an old one if this share of it comes from there.


class Judge:
    """Labels count from 1."""

    def __init__(self, problem: Problem, cutter: Cutter, shown: Array, min_size: int) -> None:
        self.problem, self.cutter, self.shown, self.min_size = problem, cutter, shown, min_size
        self.sizes = problem.nodes.element_counts
        self.count, self.votes = int(shown.max()), problem.votes()

    @property
    def _has_unnamed_regions(self) -> bool:
        """A class with little paint could then lose its region to a longer stroke, and get one far
        from all its paint. So each class that lies in its own group counts above all else."""
        return self.cutter.learns_classes and len(self.problem.class_ids) < self.count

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
        elif self.cutter.cuts is None or self.problem.is_constrained:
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
        shares = np.asarray(shares) + UNLIKELIEST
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
        if self._has_unnamed_regions:
            fits[classes - 1, labels[nodes] - 1] += _AT_HOME
        order = scipy.optimize.linear_sum_assignment(fits, maximize=True)[1]
        return np.argsort(order)[labels - 1] + 1, shares[:, order]

    @cached_property
    def broken(self) -> float:
        """How many hints the scene's own groups go against, and how many of those are too small."""
        labels, (nodes, classes, firmness) = self.named(self.shown)[0], self.votes
        hints = firmness @ (labels[nodes] != classes) + len(self.problem.broken_links(labels))
        return float(hints + self.small_groups(labels))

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

    def lonely_votes(self, labels: Array) -> float:
        """How many votes are for a class that most of their node's neighbours are not in."""
        nodes, classes, firmness = self.votes
        edges = self.problem.graph.attraction[nodes].tocoo()
        is_alike = labels[edges.col] == classes[edges.row]
        leaning = np.bincount(edges.row, np.where(is_alike, edges.data, -edges.data), len(nodes))
        return float(firmness @ (leaning < 0))

    def _localised(self, labels: Array, is_count_free: bool) -> Array:
        """The borders of a group that holds no hint do not shift. It is merged or divided only
        to keep the count."""
        problem, shown = self.problem, self.shown
        hinted = shown[np.r_[self.votes[0], problem.together.ravel(), problem.apart.ravel()]]
        overlaps = self._overlaps(labels)
        if is_count_free:
            mains = overlaps.argmax(axis=1)
            is_own = overlaps.max(axis=1) > _MOSTLY * overlaps.sum(axis=0)[mains]
            homes = np.where(is_own, mains, labels.max() + np.arange(len(mains)))
            kept = np.where(np.isin(shown, hinted), labels, homes[shown])
            return np.unique(kept, return_inverse=True)[1] + 1
        has_strayed = (overlaps.argmax(axis=0)[labels] != shown) & ~np.isin(shown, hinted)
        return np.where(has_strayed, overlaps.argmax(axis=1)[shown], labels)

    def _overlaps(self, labels: Array) -> Array:
        """(shown, labels): the nodes that they share."""
        shown, own = (membership(each, each.max() + 1) for each in (self.shown, labels))
        return np.asarray((shown @ own.T).toarray())

    def homes(self, labels: Array) -> Array:
        """For each label, the shown group that holds most of it."""
        return np.asarray(self._overlaps(labels).argmax(axis=0))

    def _kept(self, labels: Array) -> float:
        overlaps = self._overlaps(labels)
        return float(min(overlaps.max(axis=0).sum(), overlaps.max(axis=1).sum()) / len(labels))

    def best(self, divisions: Iterator[Array], is_count_free: bool) -> Array:
        """Of those that beat the shown one and are about as good as any, the least changed."""
        least = self.score(self.shown)
        local = (self._localised(each, is_count_free) for each in divisions)
        # The links that hold already leave less room to carve.
        links = len(self.problem.together) + len(self.problem.apart)
        better, broken_share = [], self.broken / max(links, 1)
        for each in {each.tobytes(): each for each in local}.values():
            if is_count_free and self._changes_count_unasked(each):
                continue
            score, cost = self.score(each), self._of_unasked_borders(each, is_count_free)
            if (score - cost * broken_share**2 > least).all():
                # Corrections are likelier under a smaller change, however ragged, so they rank
                # nothing. Nor do new borders, where every division needs them to keep the count.
                better.append((score[0] - cost * is_count_free, each))
        bar = max((score for score, _ in better), default=0.0) - _TIE
        return max(
            (each for score, each in better if score > bar), key=self._kept, default=self.shown
        )

    @cached_property
    def _to_divide(self) -> Array | None:
        """The shown group of each broken cannot-link. None if there are other hints than links,
        which may ask for a border anywhere."""
        if self.problem.is_labelled or self.min_size > 1:
            return None
        first, second = self.shown[self.problem.apart].T
        return first[first == second]

    def _changes_count_unasked(self, labels: Array) -> bool:
        """A broken cannot-link asks for one more group at most. Only must-links merge groups."""
        if self._to_divide is None:
            return False
        mains, ends = self._overlaps(labels).argmax(axis=1), self.shown[self.problem.together]
        joining = ends[mains[ends[:, 0]] == mains[ends[:, 1]]]
        chains = components_of_pairs(len(mains), joining).max() + 1
        return chains > len(set(mains)) or labels.max() > self.count + len(self._to_divide)

    def _of_unasked_borders(self, labels: Array, is_count_free: bool) -> float:
        """The log odds against new borders where no cannot-link is broken. A piece that is carved
        out around the end of a must-link changes few nodes, and would otherwise beat both readings
        that make sense: that the end is a stray, and that the two groups are one."""
        if self._to_divide is None:
            return 0.0
        graph, shown = self.problem.graph, self.shown
        # What merges save pays for new borders only if those have to keep the count.
        uncut = self._overlaps(labels).argmax(axis=1)[shown] if is_count_free else -shown
        asked = np.where(np.isin(shown, self._to_divide), labels, uncut)
        new, old = (
            conductances(graph, np.unique(each, return_inverse=True)[1]).sum()
            for each in (labels, asked)
        )
        if self.cutter.cuts is None:
            unit = abs(conductances(graph, shown - 1).mean()) + 1e-3
        else:
            unit = self.mixing_rate
        return float(LINK_ODDS.unasked * np.log1p(max((new - old) / unit - LINK_ODDS.slack, 0)))

    def small_groups(self, labels: Array) -> int:
        return int(np.count_nonzero(np.bincount(labels, self.sizes)[1:] < self.min_size))

    def _cut_up(self, labels: Array) -> int:
        """How many of the groups with a broken cannot-link are divided. Each pays for its own new
        border, or enough links would carve every group around their ends."""
        if self._to_divide is None:
            return 0
        overlaps = self._overlaps(labels)[np.unique(self._to_divide)]
        return int((overlaps.max(axis=1) < _WHOLE * overlaps.sum(axis=1)).sum())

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

    def score(self, labels: Array) -> Array:
        """Log odds, under each reading of the links."""
        checkpoint("weighing the hints")
        (named, shares), (nodes, classes, firmness) = self.named(labels), self.votes
        total = firmness @ np.log(shares[nodes, classes - 1])
        if self._has_unnamed_regions:
            total += _AT_HOME * len(set(classes[named[nodes] == classes].tolist()))
        if labels is not self.shown:
            total -= _DOUBT * (0.5 + (4 - 3 * self._kept(labels)) * np.sqrt(self.broken))
            total -= _DOUBT * np.clip(self._unnaturalness(labels), 0, max(self._cut_up(labels), 1))
        total -= 1e9 * self.small_groups(labels)
        return np.asarray(total + link_likelihoods(self.problem, self.shown, labels, shares))
