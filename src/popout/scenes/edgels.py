"""Oriented line elements."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from popout.engine.arrays import Array, Sparse
from popout.engine.sparse import from_entries, from_pairs
from popout.errors import InputError
from popout.problem import Affinity
from popout.scenes.checks import counting, finite, frozen, positive
from popout.scenes.edge_detection import detect_edgels
from popout.scenes.falloff import REACH
from popout.scenes.image import Image
from popout.scenes.neighbours import pairs_within
from popout.scenes.placing import coordinate_array
from popout.scenes.scene import Scene

_NEIGHBOURS = 32
_SPACINGS = 3.0  # The default scale, in typical spacings.


class Edgels(Scene):
    """Positions (n, 2) with angles in radians from +x towards +y, modulo pi.

    The affinity is Perona and Freeman's Eq. 10: high for edgels that are near, aligned, and
    tangent to one circle.

    Parameters
    ----------
    scale : d0. By default three times the typical spacing, among each edgel's 32 nearest.
    collinearity, cocircularity : theta0 and its delta, in radians; by default pi/6 and pi/12.
    neighbours, radius : which pairs are linked; with `scale` alone, all that matter.
    strengths : each edgel's contrast, by which contours are also ranked.
    """

    backdrop: Image | None = None

    def __init__(
        self,
        xy: Any,
        angles: Any,
        *,
        scale: float | None = None,
        collinearity: float | None = None,
        cocircularity: float | None = None,
        neighbours: int | None = None,
        radius: float | None = None,
        strengths: Any = None,
    ) -> None:
        self.coordinates = coordinate_array(xy, "the edgels' positions")
        if self.coordinates.shape[1] != 2:
            raise InputError(f"the edgels' positions must be (n, 2), not {self.coordinates.shape}")
        self.shape = (len(self.coordinates),)
        self.angles = self._one_each(angles, "the angles")
        if np.abs(self.angles).max() > 4 * np.pi:
            raise InputError(
                f"the angles reach {np.abs(self.angles).max():g}, which looks like degrees; give "
                "radians"
            )
        self.strengths = None if strengths is None else self._one_each(strengths, "the strengths")
        if self.strengths is not None and self.strengths.min() <= 0:
            raise InputError("the strengths must be above 0")
        self.scale = positive(scale, "scale")
        self.collinearity = positive(collinearity, "collinearity")
        self.cocircularity = positive(cocircularity, "cocircularity")
        if max(collinearity or 0, cocircularity or 0) > np.pi / 2:
            raise InputError("collinearity and cocircularity are in radians, and at most pi/2")
        self.neighbours = counting(neighbours, "neighbours")
        self.radius = positive(radius, "radius", may_be_infinite=True)

    def _one_each(self, values: Any, what: str) -> Array:
        array = finite(values, what)
        if array.shape != self.shape:
            raise InputError(f"{what} must be {self.size} numbers, not of shape {array.shape}")
        return frozen(array, np.float64)

    @classmethod
    def from_segments(cls, ends: Any, **options: Any) -> "Edgels":
        """From rows of x1, y1, x2, y2: one edgel at the middle of each segment."""
        rows = finite(ends, "the segments").astype(float)
        if rows.shape[1:] not in ((4,), (2, 2)):
            raise InputError(f"the segments must be (n, 4), not {rows.shape}")
        starts, stops = rows.reshape(-1, 2, 2).transpose(1, 0, 2)
        for row in np.flatnonzero((starts == stops).all(axis=1))[:1]:
            raise InputError(f"segment {row} has no length, and so no direction")
        return cls((starts + stops) / 2, np.arctan2(*(stops - starts).T[::-1]), **options)

    @classmethod
    def from_image(cls, image: Any, **options: Any) -> "Edgels":
        """From the edges of a 2-D picture, an `Image` or an array. Positions are in its pixels."""
        picture = image if isinstance(image, Image) else Image(image)
        xy, angles, strengths = detect_edgels(picture)
        edgels = cls(xy, angles, strengths=strengths, **options)
        edgels.backdrop = picture
        return edgels

    @cached_property
    def spacing(self) -> float:
        """The median distance to the second-nearest edgel."""
        places = np.unique(self.coordinates, axis=0)
        probes = places[:: 1 + len(places) // 5000]
        distances = KDTree(places).query(probes, [min(3, len(places))])[0]
        return float(np.median(distances)) or 1.0

    @cached_property
    def pairs(self) -> tuple[Array, Array, Array]:
        """The linked pairs and their squared distances."""
        if self.scale is None and self.radius is None:
            return pairs_within(self.coordinates, math.inf, self.neighbours or _NEIGHBOURS)
        return pairs_within(self.coordinates, self.radius or REACH * self.scale, self.neighbours)

    def bends(self, first: Array, second: Array) -> tuple[Array, Array]:
        """Each pair's angles to its chord, mirrored so that they are equal on a common circle."""
        chords = np.arctan2(*(self.coordinates[second] - self.coordinates[first]).T[::-1])
        return self.angles[first] - chords, chords - self.angles[second]

    def plane(self, what: str) -> tuple[Array, Array]:
        return self.coordinates[:, 0], self.coordinates[:, 1]

    def junctions(self) -> Sparse:
        """An asymmetric affinity for `factorize_directed`: from each edgel to those that it runs
        into at a right angle, as the stem of a T meets its bar."""
        first, second, squares = self.pairs
        stems, bars = np.r_[first, second], np.r_[second, first]
        at_stem, at_bar = self.bends(stems, bars)
        misfit = (2 - np.cos(2 * at_stem) + np.cos(2 * at_bar)) / (
            1 - np.cos(2 * (self.cocircularity or np.pi / 12))
        )
        return from_entries(
            self.size,
            stems,
            bars,
            np.exp(-np.tile(squares, 2) / self.graph.scales["scale"] ** 2 - misfit),
        )

    def _build(self) -> Affinity:
        first, second, squares = self.pairs
        scales = {
            "scale": self.scale or _SPACINGS * self.spacing,
            "collinearity": self.collinearity or np.pi / 6,
            "cocircularity": self.cocircularity or np.pi / 12,
        }
        turns = misalignment(
            *self.bends(first, second), scales["collinearity"], scales["cocircularity"]
        )
        weights = np.exp(-squares / scales["scale"] ** 2 - turns)
        return Affinity(
            from_pairs(self.size, first, second, weights), 1.0 if self.scale else 0.0, scales=scales
        )


def misalignment(one: Array, other: Array, collinearity: float, cocircularity: float) -> Array:
    """The two angular terms in the exponent of Eq. 10."""
    straight = (2 - np.cos(2 * one) - np.cos(2 * other)) / (1 - np.cos(2 * collinearity))
    return straight + (1 - np.cos(2 * (one - other))) / (1 - np.cos(2 * cocircularity))
