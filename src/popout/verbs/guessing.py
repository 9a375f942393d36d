"""A photo does not say how much of it the subject fills, so each guess at that is tried."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from popout.evidence.subject import Subject, guesses_for
from popout.evidence.term import cells_of
from popout.methods.figures.plausibility import likeliest
from popout.problem import FIGURE, Outcome, Problem
from popout.verbs.loop import Stage


@dataclass(frozen=True)
class Guessing(Stage):
    """Its first term is `Subject`."""

    def __call__(self, problem: Problem, found: Outcome | None) -> Outcome:
        outcomes = self.outcomes(problem, found)
        figures = np.array([each.labels == FIGURE for each in outcomes])
        return outcomes[likeliest(cells_of(problem), figures)]

    @property
    def usual(self) -> Stage:
        """With the usual guess alone."""
        return Stage(**vars(self))

    def outcomes(self, problem: Problem, found: Outcome | None) -> list[Outcome]:
        stages = (
            replace(self, evidence=(partial(Subject, guess=guess), *self.evidence[1:]))
            for guess in guesses_for(problem)
        )
        return [Stage.__call__(stage, problem, found) for stage in stages]
