"""What marks say of the figure.

While they bear out the figure that was found, each mends it as far around as it lay on the wrong
side. The more they go against it, the more they draw the figure by themselves.
"""

import numpy as np
from scipy.spatial.distance import cdist

from popout.bias.shape import shape_of
from popout.engine.arrays import Array
from popout.evidence.subject import ground_examples
from popout.evidence.term import Term, cells_of, for_figure, seeds_of
from popout.fitted.images import FITTED
from popout.problem import FIGURE, Outcome, Problem
from popout.scenes.cell_graph import CellGraph

_STROKE = 10  # Cells.
_OUTSPOKEN = 0.1  # Where a preference is this strong, it speaks in place of this term.


class Marked(Term):
    def __init__(self, problem: Problem, found: Outcome | None) -> None:
        assert found is not None
        graph = cells_of(problem)
        seeds = seeds_of(problem)
        for side in (0, 1):
            region = graph.plain_region(seeds[:, side])
            seeds[:, side] |= region & (not seeds[region, 1 - side].any())
        areas, centres, shown = graph.cells.areas, graph.cells.centres, found.labels == FIGURE
        marked = np.flatnonzero(seeds.any(axis=1))
        distances, is_figure = cdist(centres, centres[marked]), seeds[marked, 0]
        depths = np.where(shown[:, None] != shown[marked], distances, 0.5).min(axis=0)
        is_wrong = shown[marked] != is_figure
        mends = np.exp(-((distances[:, is_wrong] / depths[is_wrong]) ** 2))
        gained, lost = (mends[:, is_figure[is_wrong] == side].max(1, initial=0) for side in (1, 0))
        evidence = FITTED.found * (2 * shown - 1) + FITTED.mend * (gained - lost)

        sides = np.column_stack([shown, ~shown]) * np.sqrt(areas)[:, None]
        if problem.selects:
            parts = graph.parts(shown)
            sides[:, 0] *= np.isin(parts, parts[seeds[:, 0] | (gained > 0.1)])
        examples, trust = sides / (sides.sum(axis=0) + 1e-300), 1.0
        if is_figure.any() and not shape_of(problem):
            side = (areas @ shown) ** (1 / centres.shape[1]) + 1e-9
            doubt = (
                depths[is_wrong].sum() / side / FITTED.trust_depth
                + len(marked) / FITTED.trust_marks
            )
            # Figure marks that all lie far from what was found mean something else.
            doubt += (np.min((depths * is_wrong)[is_figure]) / FITTED.trust_reach) ** 2
            if problem.fence is None:
                # The more was taken for the subject, the likelier it is that marks mean a part.
                trust = np.exp(-doubt - FITTED.trust_area * (areas @ shown))
            else:
                trust = np.exp(-doubt / 3)
            drawn = _drawn(graph, seeds, distances[:, is_figure], distances[:, ~is_figure])
            evidence = trust * evidence + (1 - trust) * drawn
        own = seeds / (seeds.sum(axis=0) + np.array([1e-300, 1]))
        own[:, 1] += ground_examples(graph, graph.frame)
        examples = trust * examples + (1 - trust) * own

        leaning = problem.leaning
        silence = np.exp(
            -(np.abs(leaning) + (areas @ (leaning != 0)) * (areas @ np.abs(leaning))) / _OUTSPOKEN
        )
        preferred = np.column_stack([leaning > 0, leaning < 0]) * (np.abs(leaning) * areas)[:, None]
        preferred /= preferred.sum(axis=0) + 1e-300
        self.evidence = np.where(seeds.any(), 1, silence) * evidence
        self.examples = examples * silence[:, None] + preferred * (areas @ (1 - silence))

    def apply(self, problem: Problem, last: Outcome | None) -> Problem:
        return problem.with_preference(for_figure(self.evidence)).with_examples(self.examples)


def _drawn(graph: CellGraph, seeds: Array, to_figure: Array, to_ground: Array) -> Array:
    """The evidence of the marks alone; `fitted/images.py` has the formula."""
    figure = seeds[:, 0]
    centres = graph.cells.centres
    is_wide = np.array(graph.cells.grid.shape) > 1
    edge = ((1 - np.abs(graph.offsets)) * graph.reach)[:, is_wide].min(axis=1, initial=1)
    f = to_figure.min(axis=1)
    g = np.minimum(np.maximum(edge, 0) + FITTED.edge_margin, to_ground.min(axis=1, initial=np.inf))

    offsets = centres - centres[figure].mean(axis=0)
    spread = offsets[figure].T @ offsets[figure] / figure.sum()
    spread += FITTED.least_spread**2 * np.eye(len(spread))
    squares = (offsets @ np.linalg.inv(spread) * offsets).sum(axis=1)
    geometry = FITTED.nearer * (g - f) / (g + f + 1e-12)
    geometry += FITTED.hull * np.exp(-squares / FITTED.hull_width)
    geometry -= FITTED.shun * np.exp(-g / np.sqrt(spread.trace()))
    geometry -= FITTED.far * np.log1p((f / (0.5 * (g[figure].mean() + 0.01))) ** 2)
    if seeds[:, 1].any():
        # Being far from one ground click says little, so a first one adds nothing to the figure.
        lead = -np.diff(graph.nearness(seeds))[:, 0]
        geometry += np.where(lead > 0, 1 - np.exp(-((seeds[:, 1].sum() / _STROKE) ** 2)), 1) * lead
    weight = (1 + seeds.sum() / 10) ** -FITTED.crowding
    return FITTED.marked - FITTED.feature_doubt * graph.image.has_features + weight * geometry
