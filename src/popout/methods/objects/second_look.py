"""What the objects that were found say about the search: it may have been for the wrong kind."""

from typing import NamedTuple

import numpy as np

from popout.engine.arrays import Array
from popout.methods.objects.traits import Traits

_FEWEST = 3  # Clumps.
_CUT = 0.15  # The least share of the objects' area that lies in clumps that were cut.
_ROUND, _SOLID = 0.93, 0.87  # The most, for the pieces of those.
_MORE_ALIKE = 0.8  # The clumps' spread in size, over the pieces'.
_AS_LARGE = 1.4  # A ratio of sizes.
_PLAIN = 6.0  # A rise over the clutter.
_MANY, _DIM = 8, 0.4  # A number of objects, and their rise.


class SecondLook(NamedTuple):
    """The kind to search for next, in the radii and contrasts of the last."""

    radius: float
    contrast: float = 1.0
    level: float = 0.0
    is_whole: bool = False


def second_look(traits: Traits, kept: Array) -> SecondLook | None:
    if (size := _size_of_wholes(_where(traits, kept & ~traits.is_cut))) is not None:
        # Their limbs, and the gaps between them, are finer than their size suggests.
        return SecondLook(max(size**0.5 / 2, 1), is_whole=True)
    # A few glaring objects, such as dividing nuclei, can outvote many dim ones.
    is_plain = (traits.rise > _PLAIN * traits.clutter) & ~(traits.is_noise | traits.is_beyond)
    own = _where(traits, (kept | is_plain) & (traits.size > 0.5) & (traits.roundness > _SOLID))
    bright = np.count_nonzero(own.rise > _DIM)
    if not bright < _MANY <= len(own.size) or 4 * bright > len(own.size):
        return None
    # They were cut too high, and so seem smaller than they are.
    sizes = np.minimum(own.whole, 2.5 * own.size)
    size, rise, standing = np.median([sizes, own.rise, own.standing], axis=1)
    return SecondLook(size**0.5, rise, standing - rise / 2)


def _where(traits: Traits, chosen: Array) -> Traits:
    return Traits(*(each[chosen] for each in traits))


def _size_of_wholes(own: Traits) -> float | None:
    """The clumps' typical size, if they are the objects, as letters and figures are.

    Cutting a clump of round objects gives round pieces, which are more alike in size than the
    clumps were. Cutting a letter does the opposite.
    """
    weights = own.size * (own.whole > 1.001 * own.size)
    if own.share.sum() < _FEWEST or not weights.any():
        return None
    (_, pieces), (size, clumps) = _spread(own.size, own.size), _spread(own.whole, own.size)
    # Among ragged things, one that is no larger than those left whole is no clump.
    uncut = own.size[weights == 0]
    is_one_of_them = (
        len(uncut) >= _FEWEST
        and np.average(own.solidity, weights=own.size) < _SOLID
        and _spread(own.whole, weights)[0] < _AS_LARGE * np.quantile(uncut, 0.9)
    )
    are_scraps = (
        weights.sum() >= _CUT * own.size.sum()
        and np.average(own.roundness, weights=weights) < _ROUND
        and np.average(own.solidity, weights=weights) < _SOLID
        and clumps < _MORE_ALIKE * pieces
    )
    return size if is_one_of_them or are_scraps else None


def _spread(sizes: Array, weights: Array) -> tuple[float, float]:
    """The median, and the mean distance from it in logarithms."""
    median = float(np.quantile(sizes, 0.5, weights=weights, method="inverted_cdf"))
    return median, float(np.average(np.abs(np.log(sizes / median)), weights=weights))
