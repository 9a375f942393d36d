"""The fitted numbers of an `ObjectModel`, beside their formulas.

`benchmarks/fit_object_model.py` fits them on every other file of the data sets: the scores'
weights in one run, but for `covers`, `strays`, `fills`, `lines`, `surrounds`, `behind` and
`salient`, which are set; any other number when it is named. A proposal's share of the vote is
proportional to exp(score).
"""

from dataclasses import dataclass


@dataclass
class FittedObjectModel:
    # A proposal's logits are the model's plus `generous`, cut off at +-6.
    generous: float = 1.0

    # A proposal's crispness is its area at the logit 1, over that at -1. Without a box, a first
    # one scores expected x (the IoU that the model expects) + crisp x crispness + central x (the
    # click's depth in it, over its greatest depth) + log(area) x clicked or drawn - surrounds x
    # (for a click, its share of the frame beyond a half, doubled).
    expected: float = 1.6
    crisp: float = 14.0
    central: float = 2.6
    surrounds: float = 10.0
    clicked: float = 1.7
    drawn: float = 4.8
    # In a box it scores boxed x crispness + fills x (the IoU of its bounds and the box) - lines x
    # (its share of the box's sides, but for those on the frame) - corners x (that of the corners).
    boxed: float = 6.6
    fills: float = 5.0
    lines: float = 10.0
    corners: float = 3.6
    # The subject of a box around nearly the whole picture scores distinct x crispness + large x
    # log(area) - edges x (its greatest share of a ring near the sides of its prompt) - behind x
    # (that share) x (the most that it flanks of a crisp rival that keeps off the sides) + salient x
    # (its IoU with the subject that colour alone finds).
    distinct: float = 16.0
    large: float = 5.3
    edges: float = 15.3
    behind: float = 15.0
    salient: float = 8.0
    # Strokes add covers x (its share of the figure's) - strays x (that of the ground's).
    covers: float = 20.0
    strays: float = 60.0

    # As the one that named the figure, a click scores middle x log(its depth in its thing, over
    # the greatest depth) + apart x log(distance to the nearest click) - remote x (the sum over the
    # other clicks of log(1 + distance to the thing's outline, over the click's depth)).
    middle: float = 5.4
    apart: float = 4.5
    remote: float = 3.5

    # A disc around a contradicted mark scores 0. The change that a proposal makes there scores
    # trusted x (expected IoU) + aimed x log(the mark's depth in the change, over its greatest
    # depth) + clear x (the share of the change with a logit over 2) - doubt.
    trusted: float = 3.5
    aimed: float = 8.7
    clear: float = 0.7
    doubt: float = 0.2

    # A mark that lay at the depth d on the wrong side also turns a disc of radius disc x d, and
    # moves the logits around it by twice its own, falling as exp(-(distance / (reach x d))^2).
    disc: float = 0.8
    reach: float = 1.5

    # A sure pixel near a border is linked to the model's class by `hold` degrees.
    hold: float = 0.4


FITTED = FittedObjectModel()
