"""The groups or figures that were found, as a faint preference that hints can outvote."""

from dataclasses import replace

import numpy as np

from popout.engine.sparse import entry_rows, with_entries
from popout.evidence.term import Term
from popout.methods.contradictions import regions_of
from popout.problem import Affinity, BareNodes, Outcome, Problem

_LEAK = 0.02  # In degrees: a fifth of a dense preference at weight 1.
_FIRM = 1.0  # Against marks alone, which may be exceptions, and turn only what they surround.
_LEAST_HOLD = 3.0  # In degrees, for a whole region: more than a lone mark can pull.


class Found(Term):
    """The edges between regions are cut, so that with no hints the solution is what was found."""

    def __init__(self, problem: Problem, found: Outcome | None) -> None:
        assert found is not None
        regions, edges = regions_of(problem, found), problem.graph.attraction
        within = regions[entry_rows(edges)] == regions[edges.indices]
        self.graph = Affinity(with_entries(edges, edges.data * within))
        leak = np.maximum(
            _FIRM if problem.preference is None else _LEAK,
            _LEAST_HOLD / np.bincount(regions)[regions],
        )
        shown = found.labels[:, None] == np.arange(len(problem.class_ids)) + 1
        self.evidence = shown * (leak * (0.25 + 0.75 * found.confidence))[:, None]

    def apply(self, problem: Problem, last: Outcome | None) -> Problem:
        return replace(problem, nodes=BareNodes(self.graph), attention=None).with_preference(
            self.evidence
        )
