"""The fitted numbers of an `ObjectModel`, beside their formulas.

`benchmarks/fit_object_model.py` fits them on every other file of the data sets: the scores'
weights in one run, but for `covers` and `strays`, which are set; any other number when it is named.
A proposal's share of the vote is proportional to exp(score).
"""

from dataclasses import dataclass


@dataclass
class FittedObjectModel:
    # A proposal's logits are the model's plus `generous`, cut off at +-6.
    generous: float = 1.0

    # A first proposal scores expected x (the IoU that the model expects) + crisp x (its area at the
    # logit 1, over that at -1) + central x (the click's depth in it, over its greatest depth) +
    # covers x (its share of the figure's strokes) - strays x (that of the ground's) + fills x (the
    # IoU of its bounds and the box) - lines x (its share of the box's outline) + log(area) x
    # clicked, drawn or boxed, by what prompted it.
    expected: float = -0.6
    crisp: float = 17.4
    central: float = 2.6
    covers: float = 20.0
    strays: float = 60.0
    fills: float = -0.8
    lines: float = 1.2
    clicked: float = 1.8
    drawn: float = 4.8
    boxed: float = -2.4

    # No change scores 0. The change that a proposal makes around a contradicted mark scores
    # trusted x (expected IoU) + aimed x log(the mark's depth in the change, over its greatest
    # depth) + (grows or shrinks) x log(0.1 + its area over the figure's) - crosses x log(1 + marks
    # of the other side in it) - doubt.
    trusted: float = 10.2
    aimed: float = 7.9
    grows: float = 0.5
    shrinks: float = -0.5
    crosses: float = 3.3
    doubt: float = 2.1

    # A mark that lay at the depth d on the wrong side also turns a disc of radius disc x d, and
    # moves the logits around it by twice its own, falling as exp(-(distance / (reach x d))^2).
    disc: float = 0.8
    reach: float = 1.5

    # A sure pixel near a border is linked to the model's class by `hold` degrees.
    hold: float = 0.1


FITTED = FittedObjectModel()
