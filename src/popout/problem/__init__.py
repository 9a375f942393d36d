"""What is to be solved, as plain data."""

from popout.problem.affinity import Affinity
from popout.problem.outcome import Outcome
from popout.problem.problem import FIGURE, GROUND, BareNodes, Places, Problem

__all__ = ["FIGURE", "GROUND", "Affinity", "BareNodes", "Outcome", "Places", "Problem"]
