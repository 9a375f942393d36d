"""What is to be solved, as plain data."""

from popout.problem.affinity import Affinity
from popout.problem.problem import FIGURE, GROUND, BareNodes, Problem

__all__ = ["FIGURE", "GROUND", "Affinity", "BareNodes", "Problem"]
