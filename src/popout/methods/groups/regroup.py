"""The groups that explain the hints best, where those that the scene shows go against them.

A broken hint is either an exception, as where clusters overlap, or a sign that a whole part is
wrong. Several divisions are drawn up, and each is scored by how likely it makes the hints.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.errors import ConvergenceError
from popout.methods.groups.cutters import Cutter
from popout.methods.groups.joining import joined, named_whole
from popout.methods.groups.judge import Judge
from popout.methods.groups.merging import merged
from popout.methods.groups.regions import RegionCutter
from popout.methods.groups.spread import spread
from popout.methods.ncut import FlatCuts, rounded
from popout.methods.pinned import pinned
from popout.methods.poisson import spread_from_marks
from popout.problem import Outcome, Problem

_EXTRA_PIECES = (0, 1, 2, 4, 8)  # How many more pieces than groups each trial starts from.
_FEWER = 8  # How many groups a trial may lose, beside those that are too small.
_STRENGTHS = (0.5, 2)  # Of a link, in degrees.


def regrouped(
    problem: Problem, found: Outcome, cutter: Cutter, k: int | None, min_size: int
) -> Outcome:
    """With no `k`, the number of groups may change too."""
    if not (problem.is_labelled or len(problem.together) or len(problem.apart) or min_size > 1):
        return found
    # An image's groups, if all are named, are learnt from their hints at the next stage.
    if problem.is_constrained or (cutter.learns_classes and 1 < len(problem.class_ids) == k):
        judge, best = Judge(problem, cutter, found.labels, min_size), found.labels
    elif isinstance(cutter, RegionCutter):
        judge = Judge(problem, cutter, _relinked(problem, found.labels, cutter, k), min_size)
        best = _likeliest(judge, k, len(problem.broken_links(judge.shown)))
    else:
        judge = Judge(problem, cutter, found.labels, min_size)
        judge, best = _from_own_groups(judge, k) if judge.broken else (judge, judge.shown)
    labels, shares = judge.named(best)
    changed = labels != judge.named(found.labels)[0]
    confidence = np.where(changed, Outcome.of_scores(shares).confidence, found.confidence)
    return replace(found, labels=labels, confidence=confidence, scores=shares, corrected=changed)


def _relinked(problem: Problem, labels: Array, cutter: RegionCutter, k: int | None) -> Array:
    if not len(problem.broken_links(labels)):
        return labels
    kinds = problem.together, problem.apart, *_as_links(*problem.votes())
    is_apart = np.repeat([False, True] * 2, [len(each) for each in kinds])
    return cutter.relinked(labels, np.vstack(kinds), is_apart, len(kinds[0]) + len(kinds[1]), k)


def _from_own_groups(judge: Judge, k: int | None) -> tuple[Judge, Array]:
    """A cut into fewer groups than the scene shows puts them together in one of many ways, and the
    hints may mean another."""
    problem, cutter = judge.problem, judge.cutter
    if (k and cutter.count() <= k) or not (problem.is_labelled or len(problem.together)):
        return judge, _likeliest(judge, k)
    own = cutter.cut(cutter.count(), False).labels if k else judge.shown
    shares = Judge(problem, cutter, own, 1).shares(own)
    nodes, classes, firmness = judge.votes
    is_mark = firmness >= 1
    together, apart = _as_links(nodes[is_mark], classes[is_mark], firmness[is_mark])
    together, apart = np.r_[problem.together, together], np.r_[problem.apart, apart]
    if len(together) and (groups := joined(own - 1, shares, together, apart, k)) is not None:
        labels, ones = groups + 1, np.ones(problem.size)
        if k:  # The cut says which of the others go together.
            homes = judge.homes(labels)[labels]
            labels = next(merged(problem.graph, homes, groups, together, apart, ones, ones, [k]))
        judge = Judge(problem, cutter, labels, judge.min_size)
    best = _likeliest(judge, k)
    if k and problem.is_labelled:
        whole = named_whole(own - 1, shares, judge.votes, judge.named(best)[0])
        best = whole if judge.small_groups(whole) <= judge.small_groups(best) else best
    return judge, best


def _likeliest(judge: Judge, k: int | None, exceptions: int = 0) -> Array:
    """So many broken hints are known to be `exceptions`."""
    problem, is_any_size = judge.problem, judge.min_size == 1
    if k == len(problem.class_ids) and is_any_size and judge.misses_a_class:
        return _from_marks_alone(judge)
    if judge.broken <= exceptions:
        return judge.shown
    best = judge.best(_divisions(judge, k), k is None and is_any_size)
    return best if best is judge.shown else judge.cutter.steered(problem, judge.named(best)[0])


def _divisions(judge: Judge, k: int | None) -> Iterator[Array]:
    """Pieces merged as the hints say; the constrained eigenproblem; and the pinned solve."""
    problem, cutter, count = judge.problem, judge.cutter, judge.count
    together, apart = _as_links(*judge.votes)
    together, apart = np.r_[problem.together, together], np.r_[problem.apart, apart]
    sureness = np.maximum(
        2 * judge.shares(judge.shown)[np.arange(problem.size), judge.shown - 1] - 1, 0
    )
    most = int(problem.owners.max()) + 1
    for extra in (extra for extra in (*_EXTRA_PIECES, count + 8) if count + extra <= most):
        pieces = cutter.pieces(count + extra) if extra else judge.shown
        counts = [k] if k else _free_counts(judge, extra)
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
    if 1 < len(problem.class_ids) < count and problem.pins is not None:
        # The marked groups are shared out among the classes, and the others make room.
        is_marked = np.isin(judge.shown, judge.shown[problem.pins > 0])
        fullness, sure = judge.sizes / judge.min_size, np.ones(problem.size)
        for pieces in (each * is_marked for each in _by_pins(problem)):
            yield from merged(
                problem.graph, judge.shown, pieces, together, apart, sure, fullness, [count]
            )
    yield cutter.steered(problem, judge.named(judge.shown)[0])
    if count == len(problem.class_ids):
        yield from (np.maximum(each, 1) for each in _by_pins(problem))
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


def _free_counts(judge: Judge, extra: int) -> list[int]:
    """Those near the shown count; and a few lower ones, if many groups are too small."""
    least, near = max(len(judge.problem.class_ids), 1), judge.count - _FEWER
    lowest = max(near - judge.small_groups(judge.shown), least)
    lower = np.geomspace(lowest, max(near, lowest), 2 * _FEWER).round().astype(int).tolist()
    return [*lower, *range(max(near, least), judge.count + extra + 1)]


def _from_marks_alone(judge: Judge) -> Array:
    """Pins make spikes where marks are few. Sources give each class an equal share, and flood the
    marks of a large one. Either way, marks end up alone among another class."""
    problem, flooded = judge.problem, _from_marks(judge)
    if not judge.lonely_votes(flooded):
        return flooded
    held = (judge.cutter.steered(problem, np.maximum(each, 1)) for each in _by_pins(problem))
    return min((flooded, *held), key=judge.lonely_votes)


def _by_pins(problem: Problem) -> list[Array]:
    """The pinned solve's labels, as one candidate. It is none where the weights all but vanish
    around nodes that no mark holds, since the system is then singular."""
    try:
        return [pinned(problem).labels]
    except ConvergenceError:
        return []


def _from_marks(judge: Judge) -> Array:
    problem = judge.problem
    if problem.graph.repulsion is None:
        return judge.cutter.steered(problem, spread_from_marks(problem, judge.shown))
    return judge.cutter.steered(problem, np.maximum(pinned(problem).labels, 1))


def _as_links(nodes: Array, classes: Array, firmness: Array) -> tuple[Array, Array]:
    """The firmer votes as must-links within a class and cannot-links across."""
    firm = firmness >= firmness.max(initial=0) / 2
    nodes, classes = nodes[firm], classes[firm]
    random = np.random.default_rng(0)
    # Each class is chained in a random order, and random pairs give the cannot-links.
    order = np.lexsort((random.random(len(nodes)), classes))
    others = random.integers(max(len(nodes), 1), size=(max(len(nodes), 200 * (len(nodes) > 0)), 2))
    pairs = np.r_[np.column_stack([order[:-1], order[1:]]), np.unique(others, axis=0)]
    is_same = classes[pairs[:, 0]] == classes[pairs[:, 1]]
    is_chain = np.arange(len(pairs)) < len(nodes) - 1
    return nodes[pairs[is_same & is_chain]], nodes[pairs[~is_same]]
