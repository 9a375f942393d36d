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
