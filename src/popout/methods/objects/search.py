"""The options of a search for objects, and a patch that carries them to its stages."""

from dataclasses import dataclass

from popout.engine.arrays import Array
from popout.methods.objects.fibres import Fibre
from popout.methods.objects.sorts import Sorts
from popout.problem import Problem
from popout.scenes.patch import Patch

_LIMB_BLUR = 0.2  # More would close the gaps between limbs.


@dataclass(frozen=True)
class Search:
    min_size: int | None = None
    split: bool = True
    uncut_size: float = 0.0  # In typical objects. What is smaller is cut only into ellipses.
    own_turn: float = 0.0  # In radians: that of a typical object's own notches.
    sorts: Sorts | None = None  # In typical radii, if some objects have limbs.
    fibre: Fibre | None = None  # In typical radii, if they are fibres.
    comb: float = 0.0  # In typical radii: half the width below which a line is a hair.


@dataclass(eq=False)
class SearchedPatch(Patch):
    search: Search
    block: int  # The image's pixels in one of the patch's.
    pixels: Array  # The image's channels, if there are marks. The `colours` may be a model's.

    @property
    def least_blur(self) -> float:
        sorts = self.search.sorts
        return min(super().least_blur, _LIMB_BLUR * sorts.limbed.limb if sorts else 1)


def searched_patch(problem: Problem) -> SearchedPatch:
    assert isinstance(problem.nodes, SearchedPatch)
    return problem.nodes
