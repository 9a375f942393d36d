"""Points in any dimension."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse
from scipy.spatial.distance import pdist

from popout.engine.arrays import Array
from popout.engine.limits import check_edges
from popout.engine.sparse import from_pairs, permuted
from popout.errors import InputError
from popout.problem import Affinity
from popout.scenes.checks import counting, positive
from popout.scenes.falloff import REACH, REPULSION_RATIO, mexican_hat
from popout.scenes.metrics import METRICS
from popout.scenes.neighbourhoods import Neighbourhoods
from popout.scenes.neighbours import first_copies, pairs_within, spatial_order
from popout.scenes.placing import placed, placed_sparse
from popout.scenes.scene import Scene

_NEIGHBOURS = 20
MANY_POINTS = 50_000  # More are sorted in memory, and their groups are sought in a sample.
_NEIGHBOURS_OF_MANY = 12  # The further ones carry little weight, and only bridge sparse samples.


class Points(Scene):
    """An (n, d) array, DataFrame or sparse matrix. A row with a gap (NaN) gets the label 0, and a
    DataFrame's columns of text are categories.

    By default each point's scale is the spacing around it, so units and density do not matter.

    Parameters
    ----------
    metric : "euclidean"; "cosine"; or "haversine", for latitude and longitude, which is the default
        for two columns so named.
    standardise : whether each column is scaled to one range. By default they are if their units
        seem unlike, and the report says so.
    neighbours : how many nearest points each is linked to; 20, or fewer in a small set, and 12
        past 50,000 points.
    scale : d0 of Perona and Freeman's Eq. 1, which then gives the affinity exactly.
    radius : with `scale`, how far apart linked points may be; `math.inf` joins every pair.
    repulsion, repulsion_scale : use the Mexican hat, in which points a little way off repel.
    names : of the rows, for messages and files.
    """

    outside_mask = "on a row with a gap"
    is_ordered = False  # True for the `in_order` of many points.

    def __init__(
        self,
        X: Any,
        *,
        metric: str | None = None,
        standardise: bool | None = None,
        neighbours: int | None = None,
        scale: float | None = None,
        radius: float | None = None,
        repulsion: bool = False,
        repulsion_scale: float | None = None,
        names: Sequence[Any] | None = None,
    ) -> None:
        if metric not in (None, *METRICS):
            raise InputError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}")
        if standardise is None and (scale or radius or repulsion_scale):
            standardise = False  # Those are lengths in the columns' own units.
        place = placed_sparse if scipy.sparse.issparse(X) else placed
        # `coordinates` are as given. `positions` have a row for each node, and Euclidean distances.
        found = place(X, metric, standardise)
        self.coordinates, self.mask, self.positions, self.notes, self.chart, self.measures = found
        self.shape = (self.coordinates.shape[0],)
        if names is not None and len(names) != self.shape[0]:
            raise InputError(f"{len(names)} names for {self.shape[0]} points")
        self.names = None if names is None else tuple(names)
        self.neighbours = counting(neighbours, "neighbours")
        self.scale = positive(scale, "scale")
        self.radius = positive(radius, "radius", may_be_infinite=True)
        self.repulsion_scale = positive(repulsion_scale, "repulsion_scale")
        self.repulsion = bool(repulsion) or repulsion_scale is not None
        if radius is not None and (
            neighbours is not None or (scale is None and not self.repulsion)
        ):
            raise InputError("radius goes with scale or repulsion, and in place of neighbours")

    @cached_property
    def twins(self) -> Array | None:
        firsts = first_copies(self.positions)
        return None if (firsts == np.arange(self.size)).all() else firsts

    @cached_property
    def distinct(self) -> tuple[Array, Array]:
        """The first node at each distinct place, and each node's place."""
        if self.twins is None:
            return np.arange(self.size), np.arange(self.size)
        firsts, places = np.unique(self.twins, return_inverse=True)
        return firsts, places

    @property
    def is_featureless(self) -> bool:
        return len(self.distinct[0]) == 1

    @cached_property
    def neighbourhoods(self) -> Neighbourhoods:
        """Of the distinct places, of which there have to be two."""
        places = self.positions if self.twins is None else self.positions[self.distinct[0]]
        usual = _NEIGHBOURS_OF_MANY if self.is_ordered else _NEIGHBOURS
        count = min(self.neighbours or min(usual, max(3, len(places) // 4)), len(places) - 1)
        check_edges(2 * count * len(places), "use fewer neighbours")
        return Neighbourhoods(places, count)

    @cached_property
    def in_order(self) -> tuple["Points", Array]:
        """The points sorted so that neighbours are close in memory, and each one's place there."""
        order = spatial_order(self.positions)
        places = np.empty(self.size, np.int32)
        places[order] = np.arange(self.size)
        ordered = self.like(self.positions.take(order, axis=0))
        ordered.is_ordered = True
        return ordered, places

    def like(self, positions: Array) -> "Points":
        """Other positions, under the same affinity."""
        options = {"neighbours": self.neighbours, "scale": self.scale, "radius": self.radius}
        return Points(positions, standardise=False, **options)

    def plane(self, what: str) -> tuple[Array, Array]:
        if self.coordinates.shape[1] < 2 or scipy.sparse.issparse(self.coordinates):
            return super().plane(what)
        return self.coordinates[:, 0], self.coordinates[:, 1]

    def _build(self) -> Affinity:
        if self.is_featureless:
            return Affinity(from_pairs(self.size, *self._copy_links(), 1.0))
        if self.scale is not None or self.repulsion:
            return self._by_formula()
        if self.size > MANY_POINTS and not self.is_ordered:
            ordered, places = self.in_order
            return replace(ordered.graph, attraction=permuted(ordered.graph.attraction, places))
        near = self.neighbourhoods
        graph = near.graph()
        if self.twins is not None:
            firsts, edges = self.distinct[0], graph.tocoo()
            links = from_pairs(self.size, firsts[edges.row], firsts[edges.col], edges.data / 2)
            graph = links + from_pairs(self.size, *self._copy_links(), 2.0)
        return Affinity(
            graph, scales={"neighbours": near.count, "spacing": float(np.median(near.spacing))}
        )

    def _copy_links(self) -> tuple[Array, Array]:
        firsts, places = self.distinct
        copies = np.flatnonzero(firsts[places] != np.arange(self.size))
        return copies, firsts[places[copies]]

    def _hat_scale(self) -> float:
        """A group has to fit within the hat's crown, or its own parts would repel each other."""
        if self.repulsion_scale is not None:
            return self.repulsion_scale / REPULSION_RATIO
        if self.radius or self.neighbours:
            return 2 * float(np.median(self.neighbourhoods.spacing))
        distinct = np.unique(self.positions, axis=0)
        return float(np.median(pdist(distinct[:: 1 + len(distinct) // 2000]))) / 2

    def _by_formula(self) -> Affinity:
        near = self.scale or self._hat_scale()
        far = self.repulsion_scale or REPULSION_RATIO * near
        if far <= near:
            raise InputError(f"repulsion_scale ({far:g}) must be above scale ({near:g})")
        radius = self.radius or (2.5 * far if self.repulsion else REACH * near)
        first, second, squares = pairs_within(self.positions, radius, self.neighbours)
        if not self.repulsion:
            return Affinity(
                from_pairs(self.size, first, second, np.exp(-squares / near**2)),
                1.0,
                scales={"scale": near},
            )
        signed = Affinity.signed(
            from_pairs(self.size, first, second, mexican_hat(squares, near, far))
        )
        return replace(signed, loops=1 - near / far, scales={"scale": near, "repulsion_scale": far})
