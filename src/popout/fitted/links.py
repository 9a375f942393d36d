"""The fitted weights by which a broken link chooses the piece of an image's region that moves.

`benchmarks/fit_links.py` fits them on every other photo and drawing. The rest is what stays of the
piece's region. Its six terms are 0 where the whole region moves.
"""

from typing import NamedTuple


class Weights(NamedTuple):
    strength: float = 3.3  # The mean log strength of the border with the rest.
    contact: float = -3.1  # That border's share of the piece's outline.
    unlike_rest: float = 2.4  # log(chi^2 + 0.1) between the histograms.
    rest_area: float = 2.5  # log(area) + 2.
    share: float = -2.7  # Of the region's area that moves.
    lasting: float = 0.7  # The log ratio of the levels at which the piece ends and begins.
    unlike_target: float = -1.9
    target_area: float = 2.1
    new: float = 3.7  # For a region of its own, in place of the two terms of the target.
    island: float = -2.0  # For a part of a region that does not touch its target.


WEIGHTS = Weights()
