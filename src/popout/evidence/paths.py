"""For groups that all have hints: each cell goes with the nearest marks, by path and by line."""

import numpy as np
from scipy.spatial.distance import cdist

from popout.evidence.term import Term, cells_of, seeds_of
from popout.fitted.images import FITTED
from popout.problem import Outcome, Problem
from popout.scenes.cell_graph import leads


class Paths(Term):
    def __init__(self, problem: Problem, found: Outcome | None) -> None:
        assert found is not None
        graph, seeds = cells_of(problem), seeds_of(problem)
        nodes, classes, firmness = problem.votes()
        # The regions that were found count only while nearly all the hints bear them out.
        trust = (
            np.average(
                found.labels[nodes] == classes,
                weights=firmness / np.bincount(classes, firmness)[classes],
            )
            ** 8
        )
        trust *= np.exp(-seeds.sum() / seeds.shape[1] / FITTED.trust_marks)
        shown = found.labels[:, None] == np.arange(seeds.shape[1]) + 1
        self.evidence = trust * FITTED.found * shown
        self.examples = np.zeros(seeds.shape)
        self.examples[nodes, classes - 1] = firmness
        if not seeds.any(axis=0).all():
            return
        centres = graph.cells.centres
        lines = np.column_stack([cdist(centres, centres[own]).min(axis=1) for own in seeds.T])
        self.evidence += graph.nearness(seeds) + FITTED.nearer * leads(lines)

    def apply(self, problem: Problem, last: Outcome | None) -> Problem:
        return problem.with_preference(self.evidence).with_examples(self.examples)
