"""The figure of a scene with repulsion."""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import note
from popout.methods.figures.saliency import standing_out
from popout.methods.ncut import two_way
from popout.problem import FIGURE, Affinity, Outcome, Problem
from popout.rounding.sweep import signed_between

_FAR_BETTER = 10.0  # Times the variance that the normalized cut explains.


def cut_or_salient(problem: Problem, start: Array | None = None) -> Outcome:
    """The normalized cut, unless the figures that attraction alone shows explain the graph far
    better. Where repulsion is only noise, that cut takes a few nodes that happen to be repelled."""
    cut, salient = two_way(problem, start), standing_out(problem)
    by_cut, by_saliency = (_explained(problem.graph, each) for each in (cut, salient))
    if not (salient.labels == FIGURE).any() or by_saliency <= _FAR_BETTER * by_cut:
        return cut
    note("the normalized cut explained little, so the figures are those that attraction shows")
    return salient


def _explained(graph: Affinity, found: Outcome) -> float:
    """The variance of the signed weights that lies between the blocks of figure and ground."""
    sides = found.labels == FIGURE
    sums = signed_between(graph, sides) / graph.degrees.sum()
    pairs = np.outer(*[np.bincount(sides)] * 2)
    return float((pairs * (sums / np.maximum(pairs, 1) - sums.sum() / pairs.sum()) ** 2).sum())
