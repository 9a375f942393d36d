"""The fitted numbers of `objects`, beside their formulas.

`benchmarks/fit_objects.py` fits them on every other file of the data sets and on generated scenes.
Lengths are in typical radii, and heights in the typical contrast. Sizes are areas, in typical
objects; a volume counts by its cross-section.
"""

from dataclasses import dataclass


@dataclass
class FittedObjects:
    # Heights are blurred by `blur`. The ground is their opening by a square of side `window`.
    blur: float = 0.0938
    window: float = 3.2
    # An object ends at `share` of the highest point within a square of side `reach`, but no lower
    # than `floor`; or than `faint`, if nothing in its clump is high enough to end at `floor`.
    share: float = 0.517
    reach: float = 1.7
    floor: float = 0.24
    faint: float = 0.04
    # Above 1, that point counts as at most `over` times the highest that is `speckle` wide.
    speckle: float = 0.69
    over: float = 1.3
    # A small gap counts as part of its clump unless it falls `hollow` of the way from there to the
    # ground.
    hollow: float = 0.25
    # An object may end `bite` of that way lower, if its outline becomes an ellipse there.
    bite: float = 0.3

    # A clump falls into the basins of depth + relief x log(height), for heights blurred by `soft`.
    # A volume has more pixels to average, and takes soft ^ 1.5.
    relief: float = 0.738
    soft: float = 0.25
    # Two basins stay apart if cleft + rounder x (the roundness lost in merging) x min(cleft, 1)
    # + size x log(min(2 x lesser size, 1)) > 1. The cleft is neck x (the share by which depth falls
    # between them, past `slack` pixels or 0.09) + dip x (that by which height does, past the noise
    # and `shallow`).
    shallow: float = 0.03
    slack: float = 0.72
    neck: float = 16.0
    dip: float = 19.2
    rounder: float = 18.0
    size: float = 2.5
    # What is left, if it has the size `clump`, is cut between two notches that point at each other
    # to within `askew`. Its outline has to turn by `notch` at both, and each piece needs the size
    # `piece`; or by `faint_notch`, for pieces of the size `full_piece`. Angles are in radians.
    clump: float = 1.22
    askew: float = 0.7
    notch: float = 0.805
    piece: float = 0.3
    faint_notch: float = 0.4
    full_piece: float = 0.65

    # An object is kept if keep + standing x (height over the typical border's) + steep x
    # log(steepness) + plain x log(rise over 8 times the clutter around, from 1/4 to 2) - ragged x
    # (1 - roundness) - small x log(1 / size) - large x log(size) > 0, where only one of the last
    # two counts. One that rises `clear` times as high as the clutter is kept in any case, unless it
    # is smaller than a `speck`; `clear_if_typical` times will do if it is round and full-sized.
    keep: float = 1.56
    standing: float = 3.2
    steep: float = 1.6
    plain: float = 1.0
    ragged: float = 10.1
    small: float = 1.92
    large: float = 1.0
    clear: float = 24.0
    clear_if_typical: float = 11.0
    speck: float = 0.08


FITTED = FittedObjects()
