"""The fitted numbers of `groups` for points and networks.

`benchmarks/fit_groups.py` chooses them on every other file of the data sets and on generated
scenes. Valleys are in standard errors, and their depth is their density over the lower peak's.
"""

from dataclasses import dataclass


@dataclass
class Thresholds:
    # Two pieces of one body are apart if neither is `hollow`, and a valley lies between them.
    valley: float = 3.5
    depth: float = 0.65
    hollow: float = 1.5
    # A separation that needs no valley. On a curve, it counts 1 + curve_doubt times less.
    gap: float = 4.0
    curve_doubt: float = 8.0
    # Two bodies need the separation `neck`; and if they are `convex` together, a `neck_valley`.
    neck: float = 2.0
    convex: float = 1.0
    neck_valley: float = 2.0
    # The halves of a large group are few to test, so they need only this much of a valley.
    halves_valley: float = 2.5
    # Two ridges are apart if one is `bent`, a `flank` share of each runs beside the other, and the
    # density between them is under `ridge` times theirs; `told_ridge` will do if that gives k
    # groups. Other groups then stay apart where it is under `ridge_gap` times their tops'.
    bent: float = 1.1
    flank: float = 0.3
    ridge: float = 0.62
    told_ridge: float = 0.8
    ridge_gap: float = 0.35
    # In nats: what stout `curves` side by side have to gain over other explanations, unless k
    # bears them out; and what a `lone_curve` has to. Between two loops, the density falls below
    # `loop_dip` times that on the fainter.
    curves: float = 8.0
    lone_curve: float = 3.0
    loop_dip: float = 0.72
    # A strand is `slender` times as long as it is wide, by deviations on one side of a gap. Its
    # gaps are real if random points would leave them with less than the `strand_chance`.
    slender: float = 2.0
    strand_chance: float = 0.05
    # In nats: what each huddle costs, and what all have to gain beyond that.
    huddle_cost: float = 0.5
    huddle_odds: float = 2.0
    # Gaussians place the borders of groups that are no more hollow than a `blob`, and have no
    # heavier `tails`, unless that makes the cut `leak` times as large.
    tails: float = 1.2
    blob: float = 1.05
    leak: float = 2.5
    # In merging, each cut is raised by this share of the mean cut.
    raised: float = 2.0


THRESHOLDS = Thresholds()


@dataclass
class LinkOdds:
    """How links are weighed. `benchmarks/fit_link_odds.py` checks all but `surest`."""

    # Borders that no hint asks for cost `unasked` x log(1 + their cut beyond the `slack`) in log
    # odds. A cut of 1 is about that through the middle of a group.
    unasked: float = 8.0
    slack: float = 0.2
    # The most log odds for its community of a node whose edges are shared out as is typical.
    # Less spares more strays, but one must-link then fails to join two clear communities.
    surest: float = 11.0
    # Wrongly parted pairs are hard to find below `rare` x (the share of pairs within groups)^1.5
    # times the share at which other errors are.
    rare: float = 4.0
    # In a scene with many strays, this share of the nodes belong to any group, wherever they lie.
    # `straying` is the log odds against such a scene, paid once for all links.
    strays: float = 0.1
    straying: float = 5.0
    # A few cannot-links alone are meant to divide groups. This, over their number squared, is
    # paid too.
    dividing: float = 100.0


LINK_ODDS = LinkOdds()


@dataclass(frozen=True)
class JoinOdds:
    """The log odds that must-links are meant to join groups, for each of their traits.
    `benchmarks/fit_joins.py` fits them."""

    start: float = 0.70
    depth: float = 3.25  # How far their ends lie from the borders between them.
    sureness: float = 1.20  # How far the less sure ends belong to their own groups.
    rings: float = -0.79  # Linked pairs of groups, beyond those that the joins need.
    idle: float = -1.67  # The share that end on a fringe, or stay within one group.
    anchors: float = -0.85  # A few nodes of one group are tied to many of another.
    surplus: float = -0.89  # Links that tie no two groups, beside those that do.
    spans: float = 1.43  # A set's groups, beyond its first two.


JOIN_ODDS = JoinOdds()
