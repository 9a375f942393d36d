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
    # The share of nodes that belong to any group, wherever they lie: in most scenes, and in one
    # with many strays. `straying` is the log odds against the second, paid once for all links.
    deep: float = 0.04
    strays: float = 0.1
    straying: float = 5.0
    # The log odds against each must-link that someone who joins groups would not have needed.
    spare: float = 1.0
    # An end that belongs this far to the group at the other end joins no groups.
    fringe: float = 0.2


LINK_ODDS = LinkOdds()
