"""The fitted weights by which a broken link chooses the piece of an image's region that moves.

`benchmarks/fit_links.py` fits them on every other photo and drawing. The rest is what stays of the
piece's region. Its six terms are 0 where the whole region moves.
"""

from typing import NamedTuple


class Weights(NamedTuple):
    strength: float = 3.2  # The mean log strength of the border with the rest.
    contact: float = -3.4  # That border's share of the piece's outline.
    unlike_rest: float = 2.8  # log(chi^2 + 0.1) between the histograms.
    rest_area: float = 2.3  # log(area) + 2.
    share: float = -2.5  # Of the region's area that moves.
    lasting: float = 1.0  # The log ratio of the levels at which the piece ends and begins.
    unlike_target: float = -1.7
    target_area: float = 1.5
    new: float = 3.4  # For a region of its own, in place of the two terms of the target.


WEIGHTS = Weights()
