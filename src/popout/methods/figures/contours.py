"""Every contour among edgels, whole.

The power iteration of Eq. 11 is changed in two ways. Support passes from one end of an edgel to
the other and never turns back; and it saturates, since an end has one partner at most. So it
cannot pile up in one place, and a long contour is as salient throughout as a short one. This is
belief propagation over sets of disjoint chains, with Eq. 10 as the odds of each link.
"""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint, note_scales
from popout.engine.jit import kernel
from popout.engine.sparse import components_of_pairs
from popout.scenes.edgels import Edgels, misalignment

_SPACINGS = (0.35, 0.5, 0.7, 1.0, 1.4, 2.0)  # A contour's step, in the scene's typical spacing.
_TOLERANCES = (0.07, 0.14, 0.28)  # The cocircularity; the collinearity is twice as wide.
_STEP_SPREAD = 0.35  # The deviation of the logarithm of a contour's steps.
_END = 0.02  # The odds of a contour ending.
_SWEEPS = 30
_SURE_LINK = 0.1  # Links that are likelier than this join edgels into one contour.
_EVIDENCE = 1.5  # A contour's log odds have to pass this many times log(edgels).


def find_contours(edgels: Edgels) -> tuple[Array, Array, Array]:
    """Each edgel's log odds of being on a contour, its contour or -1, and their evidence."""
    first, second, squares = edgels.pairs
    apart = squares > 0
    first, second, lengths = first[apart], second[apart], np.sqrt(squares[apart])
    one, other = edgels.bends(first, second)
    ends = np.column_stack([2 * first + (np.cos(one) > 0), 2 * second + (np.cos(other) < 0)])

    steps = [edgels.scale / 2] if edgels.scale else np.multiply(_SPACINGS, edgels.spacing)
    tolerances = [edgels.cocircularity] if edgels.cocircularity else _TOLERANCES
    fits: list[tuple[Array, Array, Array, dict[str, float]]] = []
    for tolerance in tolerances:
        collinearity = edgels.collinearity or min(2 * tolerance + 0.1, np.pi / 2)
        turns = misalignment(one, other, collinearity, tolerance)
        near = turns < 9
        alignment = np.exp(-turns[near]) / _chance(collinearity, tolerance)
        for step in steps:
            checkpoint(f"contours: scale {len(fits) + 1} of {len(steps) * len(tolerances)}")
            odds = alignment * _step_odds(lengths, near, step, first, second, edgels.size)
            scales = {"scale": 2 * step, "collinearity": collinearity, "cocircularity": tolerance}
            fits.append((*_chains(ends[near], odds, edgels.size), scales))
    saliency, chains, evidence, scales = max(fits, key=lambda fit: fit[2].sum())
    note_scales(**scales)
    return saliency, chains, evidence


def _chance(collinearity: float, cocircularity: float) -> float:
    """The mean of Eq. 10's angular part over random orientations."""
    angles = np.linspace(0, np.pi, 180, endpoint=False)
    return float(np.exp(-misalignment(angles, angles[:, None], collinearity, cocircularity)).mean())


def _step_odds(
    lengths: Array, near: Array, step: float, first: Array, second: Array, size: int
) -> Array:
    """How well each length fits a contour's step, over how many edgels fit as well by chance."""
    ratios = np.log(lengths / step)
    # Any length up to about two steps fits a little, so that a contour can skip a missing edgel.
    irregular = 0.03 / (1 + np.exp(4 * ratios - 3.5)) * np.exp(-np.maximum(ratios, 0))
    fits = np.exp(-((ratios / _STEP_SPREAD) ** 2) / 2) + irregular
    crowds = (np.bincount(first, fits, size) + np.bincount(second, fits, size)) / 2
    around = np.bincount(first, crowds[second], size) + np.bincount(second, crowds[first], size)
    neighbours = np.bincount(first, minlength=size) + np.bincount(second, minlength=size)
    crowds = np.maximum(around / np.maximum(neighbours, 1), 0.5)
    return fits[near] / np.sqrt(crowds[first[near]] * crowds[second[near]])


def _chains(ends: Array, odds: Array, size: int) -> tuple[Array, Array, Array]:
    kept = odds > 0.01
    ends, odds = ends[kept], odds[kept]
    support, beliefs = _propagate(ends, odds, size)
    saliency = np.log(support).reshape(size, 2).sum(axis=1)
    nodes, on = ends // 2, saliency > 0
    sure = (beliefs > _SURE_LINK) & on[nodes].all(axis=1)
    chains = components_of_pairs(size, nodes[sure])
    gains = beliefs * np.log(odds / np.maximum(beliefs, 1e-9))
    evidence = np.bincount(chains[nodes[sure, 0]], gains[sure], chains.max() + 1)
    evidence = np.maximum(evidence - _EVIDENCE * np.log(size) - 4, 0)
    return saliency, np.where(evidence[chains] > 0, chains, -1), evidence


@kernel
def _propagate(ends: Array, odds: Array, size: int) -> tuple[Array, Array]:
    """The support at each end (2i and 2i + 1 are edgel i's), and the belief in each link."""
    offers = np.full(ends.shape, _END)  # From each side of a link to the other.
    support = np.full(2 * size, _END)
    for link in range(len(odds)):
        for side in range(2):
            support[ends[link, side]] += odds[link] * _END
    for sweep in range(_SWEEPS):
        for k in range(len(odds)):
            link = k if sweep % 2 else len(odds) - 1 - k
            for side in range(2):
                end = ends[link, side]
                others = max(support[end] - odds[link] * offers[link, 1 - side], _END)
                offer = support[end ^ 1] / (1 + support[end ^ 1] * others)
                support[ends[link, 1 - side]] += odds[link] * (offer - offers[link, side])
                offers[link, side] = offer
    together = odds * offers[:, 0] * offers[:, 1]
    return support, together / (1 + together)
