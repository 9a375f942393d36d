"""Shapes that only seem to have limbs: heaps of grains or rods, and stout things among hairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from popout.engine.arrays import Array
from popout.evidence.objects.wholes import FEWEST
from popout.methods.objects.limbs import are_beads, between_necks
from popout.methods.objects.notches import notches_of
from popout.methods.objects.roundness import moments, roundness_of
from popout.methods.objects.symmetry import is_symmetric

_ALIKE, _MOTLEY = 0.04, 0.2  # Deviations in roundness.
_CUSP = 1.5  # In radians: the turn of an outline where a round end meets a side.
_CUSPS = 0.09  # Their number in each square of a limb's width.
# Fewer do in shapes of so many squares, if such a share of them falls into grains.
_COLONY_CUSPS, _COLONY, _SHED = 0.07, 25.0, 0.2
_THIN, _WIDE, _STOUT = 0.6, 1.4, 2.5  # Widths, in limbs.
_LEAST_GRAIN = 1.5  # In squares of a limb's width.
_GRAINS, _MOSTLY = 0.12, 0.4  # Shares of the area in grains.
_LEGS, _BULGES, _BODIES = 0.02, 0.1, 0.3  # Shares of the area in such parts.


@dataclass
class Shapes:
    things: list[Array]
    steps: Array

    def __post_init__(self) -> None:
        self.things = [np.pad(own, 1) for own in self.things]
        self.steps = self.steps / self.steps.min()
        self._spread = float(np.std([roundness_of(own) for own in self.things]))
        self._pixels = sum(own.sum() for own in self.things)

    def are_alike(self) -> bool:
        return len(self.things) >= FEWEST and self._spread < _ALIKE

    def are_symmetric(self) -> bool:
        return bool(np.mean([is_symmetric(own, self.steps) for own in self.things]) > 0.5)

    def are_of_one_make(self) -> bool:
        """Whether they are alike, and either symmetric or stouter in places than any grain."""
        spines = (is_symmetric(own, self.steps, along_spine=True) for own in self.things)
        return self.are_alike() and (
            2 * sum(spines) > len(self.things) or self._share_wider_than(_WIDE) > _BODIES
        )

    def are_branched(self) -> bool:
        """Whether most midlines have more than two ends."""
        lines = [skeletonize(own) for own in self.things]
        ends = [(ndimage.convolve(line * 1, np.ones((3, 3)))[line] == 2).sum() for line in lines]
        return bool(np.median(ends) > 2)

    def are_among_hairs(self) -> bool:
        return self._spread > _MOTLEY and self._share_wider_than(_STOUT) > _BODIES

    def may_be_heaps(self) -> bool:
        """Most of a heap may fall into grains of one width. Failing that, heaps are neither alike
        nor symmetric, and have many cusps and no thin legs."""
        if self._in_grains > _MOSTLY and self._share_wider_than(_WIDE) < _BULGES:
            return True
        things, steps = self.things, self.steps
        squares = self._pixels * steps.prod() / (2 * self._limb) ** 2
        are_colonies = squares > _COLONY * len(things) and self._in_grains > _SHED
        if (self.are_alike() and not are_colonies) or self.are_symmetric():
            return False
        cusps = sum((notches_of(own, steps, self._limb).turns > _CUSP).sum() for own in things)
        # One or two things cannot show that they are alike, so fewer cusps will do.
        least = _CUSPS / 2 if len(things) < FEWEST else _COLONY_CUSPS if are_colonies else _CUSPS
        return bool(cusps > least * squares and self._share_wider_than(_THIN) > 1 - _LEGS)

    def show_grains(self) -> bool:
        """Whether some fall off at a neck, as the strokes of letters do not."""
        return self._in_grains > _GRAINS

    @cached_property
    def _in_grains(self) -> float:
        pieces = (between_necks(each, self._limb, self.steps) for each in self._depths)
        sums = np.concatenate([moments(each)[1:] for each in pieces])
        sizes = sums[are_beads(sums, self.steps), 0, 0]
        is_grain = sizes * self.steps.prod() > _LEAST_GRAIN * (2 * self._limb) ** 2
        return float(sizes[is_grain].sum() / self._pixels)

    @cached_property
    def _depths(self) -> list[Array]:
        return [ndimage.distance_transform_edt(own, self.steps) for own in self.things]

    @cached_property
    def _limb(self) -> float:
        """The usual depth of their midlines."""
        midlines = [each[skeletonize(each > 0)] for each in self._depths]
        return float(np.quantile(np.concatenate(midlines), 0.6))

    def _share_wider_than(self, limbs: float) -> float:
        """Of their pixels: those that such a disc reaches from within."""
        radius, reached = limbs * self._limb, 0
        for depths in (each for each in self._depths if each.max() >= radius):
            reach = ndimage.distance_transform_edt(depths < radius, self.steps)
            reached += (reach[depths > 0] <= radius + 1).sum()
        return float(reached / self._pixels)
