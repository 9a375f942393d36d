"""The fitted weights by which one of several guesses at a photo's subject is chosen.

`benchmarks/fit_subjects.py` fits them on every other photo, whole and cropped. Lengths and areas
are in the units of `images.py`.
"""

from typing import NamedTuple


class Weights(NamedTuple):
    own_look: float = 2.62  # The figure's mean appearance: how far it is like itself alone.
    ground_look: float = -0.31  # The same for the ground.
    border_look: float = 0.57  # The same for the cells along the border.
    binding: float = -0.86  # The log of the mean bond across the border.
    area: float = 0.36  # Its logarithm.
    outline: float = 0.33  # The log of the border's length.
    frame: float = -4.50  # The figure's share of the frame, less the bottom.
    off_centre: float = -5.23  # The squared offset of its centre.
    variety: float = 0.10  # The log of the variance of its looks.


WEIGHTS = Weights()
