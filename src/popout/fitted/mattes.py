"""The fitted numbers of mattes, beside their formulas.

`benchmarks/fit_mattes.py` fits them on every other photo. Colours run from 0 to 1.
"""

from dataclasses import dataclass


@dataclass
class FittedMatte:
    # In each window, alpha is a linear function of colour, whose slope costs `flatness` x slope^2.
    flatness: float = 2e-07
    # A sample explains a colour at distance r with likelihood (1 + r^2 / noise^2)^-3. A blend of
    # two that lie d apart has `blending` x noise / (noise + d) times that.
    noise: float = 0.03
    blending: float = 0.125
    # Alpha is drawn to the mean of the explanations by `trust` x the blends' mean likelihood,
    # without that factor, / (the explanations' variance + `doubt`).
    trust: float = 0.0003
    doubt: float = 0.01
    # With no trimap, the band reaches `reach` of the image's mean side from the figure's border.
    # There the trust is `band_trust`, and alpha is drawn to the side that was found by `hold`.
    reach: float = 0.004
    band_trust: float = 0.002
    hold: float = 0.008


FITTED = FittedMatte()
