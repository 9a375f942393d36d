"""Making labels obey the hard hints, with as few changes as a bounded search finds."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

from popout.engine.arrays import Array, Sparse
from popout.engine.control import checkpoint
from popout.engine.sparse import from_pairs, membership
from popout.errors import InputError
from popout.problem import Outcome, Problem

_MOST_BACKTRACKS = 50_000
_SWEEPS = 20  # Of belief propagation.


def enforce(problem: Problem, outcome: Outcome, classes: int, fill: bool = False) -> Array:
    """Labels from 1 to `classes` in which pins and links hold; with `fill`, none is unused.

    Label 0 stays on nodes that no hint touches.
    """
    labels = outcome.labels.astype(np.int32)
    if problem.pins is not None:
        np.copyto(labels, problem.pins, where=problem.pins > 0, casting="unsafe")
    if problem.has_links:
        _obey_links(problem, outcome, labels, classes)
    if fill:
        _fill_empty(problem, outcome, labels, classes)
    return labels


def with_room(problem: Problem, outcome: Outcome) -> Outcome:
    """With as many more groups as the cannot-links need."""
    count = max(int(outcome.labels.max()), len(problem.class_ids), 1)
    while len(problem.apart):
        try:
            return replace(outcome, labels=enforce(problem, outcome, count))
        except InputError:
            count += 1
    return outcome


def _obey_links(problem: Problem, outcome: Outcome, labels: Array, classes: int) -> None:
    nodes = np.unique(np.r_[problem.together, problem.copies, problem.apart])
    _, firsts, sets = np.unique(problem.owners[nodes], return_index=True, return_inverse=True)
    lowest, highest = np.full(len(firsts), classes), np.zeros(len(firsts), int)
    np.minimum.at(lowest, sets, labels[nodes])
    np.maximum.at(highest, sets, labels[nodes])
    pins = np.zeros(len(firsts), int) if problem.pins is None else problem.pins[nodes[firsts]]
    allowed = (pins[:, None] == 0) | (pins[:, None] == np.arange(1, classes + 1))
    votes = np.where(allowed, 0, -1e3)
    np.add.at(votes, sets, np.log(_chances(outcome, nodes, labels[nodes], classes)))

    ends = sets[np.searchsorted(nodes, problem.apart)]
    votes = _beliefs(votes, ends)
    chosen = np.where(lowest == highest, lowest, votes.argmax(axis=1) + 1)
    conflicts = from_pairs(len(firsts), ends[:, 0], ends[:, 1], 1.0)
    clusters = connected_components(conflicts, directed=False)[1]
    broken = (chosen[ends[:, 0]] == chosen[ends[:, 1]]) | (chosen[ends] == 0).any(axis=1)
    for cluster in np.unique(clusters[ends[broken, 0]]):
        members = np.flatnonzero(clusters == cluster)
        colours, exhausted = _colour(
            conflicts[members][:, members], votes[members], allowed[members]
        )
        if colours is None:
            who = problem.listed(nodes[firsts[members]])
            if exhausted:
                raise InputError(
                    f"contradictory hints: {who} cannot-linked in a way that {classes} groups "
                    "cannot satisfy"
                )
            raise InputError(
                f"no assignment found: {who} cannot-linked, and a bounded search did not fit them "
                f"into {classes} groups; allow more groups or drop some links"
            )
        chosen[members] = colours + 1
    labels[nodes] = chosen[sets]


def _chances(outcome: Outcome, nodes: Array, labels: Array, classes: int) -> Array:
    """(nodes, classes): how likely each class is, before the links are heard."""
    chances = np.full((len(nodes), classes + 1), 0.01)
    if outcome.scores is None:
        chances += (1 - outcome.confidence[nodes, None]) / classes
        chances[np.arange(len(nodes)), labels] += outcome.confidence[nodes] + 0.01
    else:
        scores = outcome.scores[nodes, :classes]  # The last groups may have been emptied.
        chances[:, 1 : 1 + scores.shape[1]] += np.maximum(scores, 0)
        chances[np.arange(len(nodes)), labels] += 0.1
    return chances[:, 1:]


def _beliefs(logs: Array, ends: Array) -> Array:
    """Each set's chances once its cannot-links are heard, by belief propagation."""
    senders, receivers = np.r_[ends, ends[:, ::-1]].T
    messages, totals = np.zeros((len(senders), logs.shape[1])), logs
    for _ in range(_SWEEPS if len(ends) else 0):
        sent = softmax(totals[senders] - np.roll(messages, len(ends), axis=0), axis=1)
        messages = (messages + np.log(1.000001 - sent)) / 2
        totals = logs + membership(receivers, len(logs)) @ messages
    return softmax(totals, axis=1)


def _colour(conflicts: Sparse, votes: Array, allowed: Array) -> tuple[Array | None, bool]:
    """Graph colouring, most constrained node first; and, on failure, whether none can exist."""
    size, classes = votes.shape
    blocked = (~allowed).astype(int)
    colours = np.full(size, -1)
    sureness = np.ptp(votes, axis=1) / (2 * np.ptp(votes) + 1e-300)
    urgency = blocked.sum(axis=1) + sureness
    uses = (allowed & ~allowed.all(axis=1, keepdims=True)).sum(axis=0)
    trail: list[tuple[int, list[int]]] = []

    def paint(node: int, colour: int, change: int) -> None:
        around = conflicts.indices[conflicts.indptr[node] : conflicts.indptr[node + 1]]
        blocked[around, colour] += change
        urgency[around] += change * (blocked[around, colour] == (change > 0))
        urgency[node] -= change * (classes + 1)
        uses[colour] += change
        colours[node] = colour if change > 0 else -1

    backtracks = 0
    while len(trail) < size:
        checkpoint("cannot-links")
        node = int(urgency.argmax())
        free = [int(c) for c in np.argsort(-votes[node], kind="stable") if not blocked[node, c]]
        unused = [c for c in free if not uses[c]]
        options = [c for c in free if c not in unused[1:]]  # Unused colours all fail alike.
        while not options:
            backtracks += 1
            if not trail or backtracks > _MOST_BACKTRACKS + size:
                return None, not trail
            node, options = trail.pop()
            paint(node, colours[node], -1)
        paint(node, options[0], 1)
        trail.append((node, options[1:]))
    if classes == 2 and allowed.all():  # The only other colouring may agree better.
        return max(colours, 1 - colours, key=lambda c: votes[np.arange(size), c].sum()), True
    return colours, True


def _fill_empty(problem: Problem, outcome: Outcome, labels: Array, classes: int) -> None:
    """Give each empty group the must-link set that minds moving least."""
    for label in np.flatnonzero(np.bincount(labels, minlength=classes + 1)[1:] == 0) + 1:
        owners = problem.owners
        movable = (labels == 0) | (np.bincount(labels)[labels] > np.bincount(owners)[owners])
        if problem.pins is not None:
            movable &= problem.pins == 0
        if not movable.any():
            raise InputError(
                f"{classes} groups were asked for, but the hints and duplicates allow fewer"
            )
        keenness = -outcome.confidence if outcome.scores is None else outcome.scores[:, label - 1]
        labels[owners == owners[np.where(movable, keenness, -np.inf).argmax()]] = label
