"""The fitted numbers of mattes, beside their formulas.

`benchmarks/fit_mattes.py` fits them on every other photo. Colours run from 0 to 1.
"""

from dataclasses import dataclass


@dataclass
class FittedMatte:
    # In each window, alpha is a linear function of colour, whose slope costs `flatness` x slope^2.
    flatness: float = 2e-7
    # A sample explains a colour at distance r with likelihood (1 + r^2 / noise^2)^-3. A blend of
    # two that lie d apart has `blending` x noise / (noise + d) times that.
    noise: float = 0.015
    blending: float = 1.0
    # Alpha is drawn to the mean of the explanations by `trust` x their mean likelihood /
    # (their variance + `doubt`).
    trust: float = 0.001
    doubt: float = 0.01
    # With no trimap, the band reaches `reach` of the image's mean side from the figure's border.
    # There a sample of the side that was found counts `loyalty` times, and alpha is drawn to that
    # side by `hold`.
    reach: float = 0.008
    loyalty: float = 2.0
    hold: float = 0.002
    # The band widens wherever alpha, averaged over its reach, is over `softness` from that side.
    softness: float = 0.1


FITTED = FittedMatte()
