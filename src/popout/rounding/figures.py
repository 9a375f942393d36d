"""From figure and ground to numbered figures: which parts the hints want, and in what order."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from popout.bias.bias import covers
from popout.engine.arrays import Array
from popout.engine.sparse import components_of_pairs, membership
from popout.problem import FIGURE, Outcome, Problem
from popout.rounding.hard_hints import enforce

_SPECK = 0.01  # A part below this share of the largest is a speck.
_SMALL = 0.2  # So is one below this share of a typical part's size,
_FAINT = 0.9  # if its mean margin is also below this share of that part's.
_LIKED = 0.05  # A part with more total preference is wanted. One element alone at weight 1 has 2.
_DISLIKED = -0.03  # One with a lower mean preference is dropped. A dense one at weight 1 has 0.1.


def part_sums(
    parts: Array,
    count: int,
    margins: Array,
    pins: Array | None,
    leaning: Array | None,
    attention: Array | None,
) -> Array:
    """Each part's size, strength, figure marks, leaning and attention, from its elements'."""
    sizes, marked = np.bincount(parts, minlength=count), None if pins is None else pins == FIGURE
    sums = [
        absent * sizes if values is None else np.bincount(parts, values, count)
        for values, absent in ((margins, 0), (marked, 0), (leaning, 0), (attention, 1))
    ]
    return np.column_stack([sizes, *sums]).astype(float)


@dataclass(frozen=True)
class Choice:
    """How the default methods choose among the parts of a figure."""

    largest_speck: float = 0  # In elements.
    is_one_subject: bool = False  # If so, a preference selects as figure marks do.
    drops_faint: bool = False  # Whether small parts that hardly stand out are specks too.

    def wanted(self, sums: Array, problem: Problem) -> Array:
        sizes, strengths, marks, leaning, attention = sums.T
        is_whole = sizes > min(_SPECK * sizes.max(initial=0), self.largest_speck)
        if self.drops_faint and len(sizes):
            margins, order = strengths / np.maximum(sizes, 1), np.argsort(sizes)
            typical = order[np.searchsorted(sizes[order].cumsum(), sizes.sum() / 2)]
            is_whole &= (sizes > _SMALL * sizes[typical]) | (margins > _FAINT * margins[typical])
        is_preferred = leaning > _LIKED
        if len(problem.boxes) > 1:
            return is_whole | (marks > 0)  # Each box has chosen for itself.
        if problem.selects or (self.is_one_subject and is_preferred.any()):
            # Beside marked parts, one counts that is at least half as strongly preferred.
            means = leaning / np.maximum(sizes, 1)
            return (marks > 0) | (
                is_whole & is_preferred & (means >= means[marks > 0].max(initial=0) / 2)
            )
        attention = is_whole * attention / np.maximum(sizes, 1)
        is_attended = attention >= attention.max(initial=0) / 2
        return is_whole & is_attended & (leaning > _DISLIKED * sizes)


def joined(count: int, pairs: Array) -> tuple[int, Array]:
    """The sets that `pairs` make of `count` parts, and each part's set. -1 is the ground."""
    sets = components_of_pairs(count, pairs[(pairs >= 0).all(axis=1)])
    return int(sets.max(initial=-1)) + 1, sets


def part_ids(
    sums: Array, ends: Array, problem: Problem, choice: Choice | None
) -> tuple[Array, Array]:
    """Each part's id or 0, strongest first, with a last entry for the ground; and the strengths.

    `ends` is the part of each of the problem's nodes, or -1. Must-linked parts are one figure.
    """
    count, hosts = joined(len(sums), ends[np.r_[problem.together, problem.copies]])
    sums, hosts = membership(hosts, count) @ sums, np.append(hosts, count)
    wanted = np.append(sums[:, 0] > 0 if choice is None else choice.wanted(sums, problem), False)
    for pair in hosts[ends[problem.apart]]:
        # Both ends cannot be ground.
        wanted[pair.min()] |= not wanted[pair].any() and pair.min() < count
    kept = np.flatnonzero(wanted)
    sizes, margins, _, _, attention = sums.T
    strengths = margins * attention / np.maximum(sizes, 1)
    kept = kept[np.argsort(-strengths[kept], kind="stable")]
    ids = np.zeros(count + 1, np.int32)
    ids[kept] = np.arange(1, len(kept) + 1)
    return ids[hosts], strengths[kept]


def figure_parts(scene: Any, outcome: Outcome, chosen: Array) -> Array:
    """Each chosen node's connected part, or -1. If the method found figures of its own they are
    the parts, and what the hints added joins the one that it touches most."""
    if outcome.figures is None or outcome.strengths is None:
        return scene.parts(chosen)
    parts, count = np.where(chosen, outcome.figures, -1), len(outcome.strengths)
    if (added := chosen & (parts < 0)).any():
        pieces = scene.parts(added)
        new, old = (membership(each + 1, max(each.max(), 0) + 2)[1:] for each in (pieces, parts))
        contacts = new @ scene.graph.attraction @ old.T
        hosts = np.where(
            contacts.sum(axis=1) > 0, contacts.argmax(axis=1), count + np.arange(new.shape[0])
        )
        parts[added] = hosts[pieces[added]]
    return parts


def box_ids(boxes: tuple[Array, ...], claims: Array, x: Array, y: Array) -> Array:
    """For elements of the figure, the box that wants each most among those that hold it."""
    holds = np.column_stack([covers(box, x, y) for box in boxes])
    return np.where(holds, claims, -np.inf).argmax(axis=1) + 1


def obeyed(problem: Problem, ids: Array, confidence: Array, is_open: bool, count: int) -> Array:
    """`ids` in which the links hold. With `is_open`, figures past the `count` may be made."""
    if not problem.has_links:
        return ids
    # The ground is the class after the figures.
    ground = max(count, len(problem.boxes), 1) + 1
    classes = np.where(ids, ids, ground)
    spare = is_open * np.bincount(problem.owners[problem.apart].ravel(), minlength=1).max()
    pinned = replace(problem, pins=None if problem.pins is None else classes * (problem.pins > 0))
    found = enforce(pinned, Outcome(classes, confidence), ground + spare)
    return np.where(found == ground, 0, found - (found > ground)).astype(np.int32)
