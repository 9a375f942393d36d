"""Curves in so much noise that no one place shows whether they part or go on."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from popout.engine.arrays import Array
from popout.fitted.groups import THRESHOLDS
from popout.methods.points.arcs import hooked_arcs
from popout.methods.points.curves import FEW, Curves
from popout.methods.points.islands import Island
from popout.methods.points.lone_curves import LoneCurve, lone_curve
from popout.methods.points.loops import nested_loops

_SURE = 40.0  # In nats: a lead that no lone curve would beat.
_DOUBT = 8.0  # In nats: the most that small curves pay, as they could be sought in many places.


class _Found(NamedTuple):
    lead: float
    members: Array
    groups: Array


class StoutCurves:
    def __init__(self, islands: list[Island], size: int) -> None:
        self._islands, self._size = islands, size
        self._lone_curves: dict[Island, LoneCurve | None] = {}

    def side_by_side(self, least_lead: float) -> Array:
        """The groups of curves that explain their points better than anything else, by so many
        nats; and -1 for the other points."""
        groups = np.full(self._size, -1)
        for each in self._found:
            if each.lead > least_lead and (groups[each.members] < 0).all():
                groups[each.members] = groups.max() + 1 + each.groups
        return groups

    def along(self, groups: Array, ends: Array) -> Array | None:
        """The places of the points on one curve that is all of an island, from a contact at which
        two `groups` follow each other."""
        if (self.side_by_side(0)[ends] >= 0).any():
            return None
        for island in self._islands:
            if not np.isin(ends, island.members).all():
                continue
            if len(island.members) >= FEW and island.is_of_blobs:
                continue
            if (curve := self._lone(island)) and curve.lead > THRESHOLDS.lone_curve:
                return curve.from_contact(
                    groups[island.members], np.searchsorted(island.members, ends)
                )
        return None

    @cached_property
    def _found(self) -> list[_Found]:
        return [
            found
            for island in self._islands
            for found in _side_by_side(island)
            if found.lead > 0 and not self._is_one(island, found.lead)
        ]

    def _lone(self, island: Island) -> LoneCurve | None:
        if island not in self._lone_curves:
            self._lone_curves[island] = lone_curve(island)
        return self._lone_curves[island]

    def _is_one(self, island: Island, lead: float) -> bool:
        curve = self._lone(island) if lead < _SURE else None
        return curve is not None and curve.lead > lead + THRESHOLDS.lone_curve


def _doubt(island: Island, fit: Curves) -> float:
    return _DOUBT * (1 - island.share * len(fit.shares) * float(fit.shares.min()))


def _side_by_side(island: Island) -> list[_Found]:
    some = island.some
    fits = [] if island.is_of_blobs else [hooked_arcs(some)]
    # Rings that were taken for one group are as round as a blob.
    if island.count == 1 or not island.is_of_blobs:
        fits.append(nested_loops(some))
    found = [
        _Found(fit.lead(some) - _doubt(island, fit), island.members, fit.groups(island.near))
        for fit in fits
        if fit and island.is_all_of(fit)
    ]
    return sorted(found, key=lambda each: -each.lead)
