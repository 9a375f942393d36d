"""A graph, and all that the biases ask of its grouping."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.sparse.csgraph import connected_components

from popout.engine.arrays import Array, Sparse
from popout.engine.sparse import from_entries, membership
from popout.errors import InputError
from popout.problem.affinity import Affinity

FIGURE, GROUND = 1, 2


class Nodes(Protocol):
    """What a problem needs of its scene. The graph is built only when a method asks for it."""

    @property
    def size(self) -> int: ...

    @property
    def graph(self) -> Affinity: ...

    def name(self, node: int) -> str: ...


@dataclass(frozen=True)
class BareNodes:
    """The nodes of a graph that no scene stands behind."""

    graph: Affinity

    @property
    def size(self) -> int:
        return self.graph.size

    def name(self, node: int) -> str:
        return f"node {node}"


def _no_pairs() -> Array:
    return np.empty((0, 2), np.int64)


@dataclass(frozen=True, eq=False)
class Problem:
    """Classes count from 1; class c is column c - 1, and its id is `class_ids[c - 1]`."""

    nodes: Nodes
    class_ids: tuple[int, ...] = ()
    pins: Array | None = None  # Each node's class, or 0.
    # Links to one dummy node a class, in units of a typical degree. Negative links repel.
    preference: Array | None = None
    together: Array = field(default_factory=_no_pairs)
    copies: Array = field(default_factory=_no_pairs)  # Tied like `together`, as the data is equal.
    apart: Array = field(default_factory=_no_pairs)
    constraints: Sparse | None = None  # M'y = 0.
    subspace: Array | Sparse | None = None  # y = Qz.
    # Psi(y) = 0: each function gives the values at y and their gradients, one a column.
    nonlinear: tuple[Callable[[Array], tuple[Array, Sparse]], ...] = ()
    attention: Array | None = None  # Each node's exponent.

    @property
    def size(self) -> int:
        return self.nodes.size

    @property
    def is_labelled(self) -> bool:
        """Whether any hint names a class."""
        return self.pins is not None or self.preference is not None

    @property
    def has_links(self) -> bool:
        return self.has_ties or bool(len(self.apart))

    @property
    def has_ties(self) -> bool:
        return bool(len(self.together) or len(self.copies))

    @property
    def has_model(self) -> bool:
        """Whether the solution is confined in a way that only the eigenproblem can honour."""
        return self.constraints is not None or self.subspace is not None or bool(self.nonlinear)

    @cached_property
    def graph(self) -> Affinity:
        base = self.nodes.graph
        return base if self.attention is None else base.modulated(self.attention)

    @cached_property
    def owners(self) -> Array:
        """Each node's must-link set, counted from 0; a node without links is its own set."""
        if not self.has_ties:
            return np.arange(self.size)
        first, second = np.r_[self.together, self.copies].T
        links = from_entries(self.size, first, second, 1.0)
        return np.asarray(connected_components(links, directed=False)[1])

    @cached_property
    def tied_graph(self) -> Affinity:
        """The graph with one node for each must-link set."""
        return self.graph.contracted(self.owners) if self.has_ties else self.graph

    def with_pins(self, pins: Array) -> "Problem":
        if self.pins is not None:
            clashes = np.flatnonzero((self.pins != pins) & (self.pins > 0) & (pins > 0))
            if len(clashes):
                raise InputError(
                    f"contradictory hints: {self.listed(clashes)} pinned to two classes "
                    "(two marks, or a figure mark outside the box)"
                )
            pins = np.maximum(pins, self.pins)
        return replace(self, pins=pins if pins.any() else None)

    def with_preference(self, links: Array) -> "Problem":
        total = links if self.preference is None else self.preference + links
        return replace(self, preference=total if total.any() else None)

    def on(self, nodes: Nodes, owners: Array) -> "Problem":
        """The hints carried over to other nodes: node i becomes `owners[i]`, or is left out at -1.

        Nodes that become one pool their soft hints. Constraints and subspaces do not carry over.
        """
        size, pins, preference, attention = nodes.size, None, None, None
        if self.pins is not None:
            marked = np.flatnonzero((owners >= 0) & (self.pins > 0))
            pins = np.zeros(size, self.pins.dtype)
            pins[owners[marked]] = self.pins[marked]
        if self.preference is not None or self.attention is not None:
            kept = np.flatnonzero(owners >= 0)
            sums = membership(owners[kept], size)
            means = sums / np.maximum(sums.sum(axis=1), 1)[:, None]
            preference = None if self.preference is None else means @ self.preference[kept]
            attention = None if self.attention is None else means @ self.attention[kept]
        together, copies, apart = (
            pairs[(pairs >= 0).all(axis=1) & (pairs[:, 0] != pairs[:, 1])]
            for pairs in (owners[self.together], owners[self.copies], owners[self.apart])
        )
        return Problem(
            nodes, self.class_ids, pins, preference, together, copies, apart, attention=attention
        )

    def reconciled(self) -> "Problem":
        """Spread pins over their must-link sets, and name any hard hints that clash outright."""
        if not self.has_links:
            return self
        owners, pins = self.owners, self.pins
        first, second = self.apart.T
        joined = owners[first] == owners[second]
        if pins is not None:
            marked = np.flatnonzero(pins)
            speaker = np.full(owners.max() + 1, -1)
            speaker[owners[marked]] = marked
            for node in marked[pins[marked] != pins[speaker[owners[marked]]]][:1]:
                pair = self.listed([node, speaker[owners[node]]])
                raise InputError(f"contradictory hints: {pair} must-linked, but marked differently")
            pins = np.where(speaker >= 0, pins[speaker], 0).astype(pins.dtype)[owners]
            joined |= (pins[first] == pins[second]) & (pins[first] > 0)
        if joined.any():
            raise InputError(
                f"contradictory hints: {self.listed(self.apart[joined][0])} cannot-linked, "
                "but must-links or marks put them in one group"
            )
        return replace(self, pins=pins)

    def listed(self, nodes: Array | list[int]) -> str:
        """Some nodes by name, with the verb that fits their number."""
        names = ", ".join(self.nodes.name(int(node)) for node in nodes[:6])
        more = f" and {len(nodes) - 6:,} more" if len(nodes) > 6 else ""
        return f"{names}{more} {'is' if len(nodes) == 1 else 'are'}"
