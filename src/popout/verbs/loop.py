"""The one loop: level by level and stage by stage, evidence is added and a method solves."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from popout.engine.control import checkpoint
from popout.evidence.term import Term
from popout.levels.nodes import Solve
from popout.problem import Outcome, Problem

# It changes the problem, hands it to the solve, and makes its own of the answer.
Wrapper = Callable[[Problem, Outcome | None, Solve], Outcome]


def as_posed(problem: Problem, found: Outcome | None, solve: Solve) -> Outcome:
    return solve(problem, found)


@dataclass(frozen=True)
class Stage:
    """`rule`, from `verbs.corrections`, says which hints the stage hears and what it may change."""

    name: str
    method: Solve
    rule: Wrapper = as_posed
    evidence: tuple[Callable[[Problem, Outcome | None], Term], ...] = ()
    rounds: int = 1
    continues: bool = False  # Whether its first round goes on from what was found.

    def __str__(self) -> str:
        terms = ", ".join(getattr(kind, "func", kind).__name__.lower() for kind in self.evidence)
        return (
            self.name
            + f" with {terms}" * bool(terms)
            + f", {self.rounds} rounds" * (self.rounds > 1)
        )

    def __call__(self, problem: Problem, found: Outcome | None) -> Outcome:
        terms = [kind(problem, found) for kind in self.evidence]
        solution = found if self.continues or not terms else None
        for step in range(self.rounds):
            checkpoint(f"{self.name}: round {step + 1}")
            posed = problem
            for term in terms:
                posed = term.apply(posed, solution)
            solution = self.method(posed, solution)
        assert solution is not None
        return solution


@dataclass(frozen=True)
class Level:
    """`carry`, from `levels`, takes the problem to this resolution and the solution back."""

    name: str
    carry: Wrapper
    stages: tuple[Stage, ...]


Plan = tuple[Level, ...]


def described(plan: Plan) -> tuple[str, ...]:
    return tuple(f"{level.name}: {stage}" for level in plan for stage in level.stages)


def run(plan: Plan, problem: Problem) -> Outcome:
    solution = None
    for level in plan:
        solution = level.carry(problem, solution, partial(_through, level.stages))
    assert solution is not None
    return solution


def _through(stages: tuple[Stage, ...], problem: Problem, solution: Outcome | None) -> Outcome:
    for stage in stages:
        solution = stage.rule(problem, solution, stage)
    assert solution is not None
    return solution
