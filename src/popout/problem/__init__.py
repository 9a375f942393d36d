"""What is to be solved, as plain data."""

from popout.problem.affinity import Affinity
from popout.problem.outcome import Outcome
from popout.problem.problem import FIGURE, GROUND, BareNodes, Nodes, Places, Problem

__all__ = ["FIGURE", "GROUND", "Affinity", "BareNodes", "Nodes", "Outcome", "Places", "Problem"]
