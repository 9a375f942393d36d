"""A graph, and all that the biases ask of its grouping."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from popout.engine.arrays import Array, Sparse
from popout.engine.sparse import components_of_pairs, from_entries
from popout.errors import InputError
from popout.problem.affinity import Affinity

FIGURE, GROUND = 1, 2
_FAINTEST_VOTE = 0.002  # A fiftieth of a dense preference at weight 1.


class Nodes(ABC):
    """What a problem needs of its scene. The graph is built only when a method asks for it."""

    @property
    @abstractmethod
    def size(self) -> int: ...

    @property
    @abstractmethod
    def graph(self) -> Affinity: ...

    @property
    def element_counts(self) -> Array:
        """How many of the scene's elements each node stands for."""
        return np.ones(self.size)

    def name(self, node: int) -> str:
        return f"node {node}"


class BareNodes(Nodes):
    """The nodes of a graph that no scene stands behind."""

    def __init__(self, graph: Affinity) -> None:
        self._graph = graph

    @property
    def graph(self) -> Affinity:
        return self._graph

    @property
    def size(self) -> int:
        return self._graph.size


class Places(Nodes):
    """Nodes whose hints are wanted, and whose graph is not."""

    def __init__(self, size: int, names: Sequence[str] = ()) -> None:
        self._size, self._names = size, names

    @property
    def size(self) -> int:
        return self._size

    @property
    def graph(self) -> Affinity:
        return Affinity(from_entries(self.size, _no_pairs()[:, 0], _no_pairs()[:, 1], 1.0))

    def name(self, node: int) -> str:
        return self._names[node]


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
    boxes: tuple[Array, ...] = ()  # x0, y0, x1, y1. What lies outside them all is pinned as well.
    fence: Array | None = None  # The nodes outside the one box that is being solved.
    is_figure: bool = False  # Whether the classes are FIGURE and GROUND.
    selects: bool = False  # Whether figure marks say which things are meant.
    models: tuple[Any, ...] = ()  # Biases that are fitted to the image at the level that solves.
    examples: Array | None = None  # (nodes, classes): where evidence expects each class.

    @property
    def size(self) -> int:
        return self.nodes.size

    @property
    def is_labelled(self) -> bool:
        """Whether any hint names a class."""
        return self.pins is not None or self.preference is not None

    @property
    def leaning(self) -> Array:
        """How much each node is preferred as figure rather than as ground."""
        return np.zeros(self.size) if self.preference is None else -np.diff(self.preference)[:, 0]

    def pinned_to(self, label: int) -> Array:
        return np.zeros(self.size, bool) if self.pins is None else self.pins == label

    @property
    def has_links(self) -> bool:
        return self.has_ties or bool(len(self.apart))

    @property
    def has_ties(self) -> bool:
        return bool(len(self.together) or len(self.copies))

    @property
    def is_constrained(self) -> bool:
        """Whether constraints or a subspace confine the solution."""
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
        return components_of_pairs(self.size, np.r_[self.together, self.copies])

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

    def with_examples(self, examples: Array) -> "Problem":
        """Each class's column counts as much as any that was given before."""
        shares = examples / (examples.sum(axis=0) + 1e-300)
        return replace(self, examples=shares if self.examples is None else self.examples + shares)

    def unsteered(self) -> "Problem":
        """With only what says where to look: the fence and attention."""
        pins = None if self.fence is None else self.fence * np.uint8(GROUND)
        return replace(self.without_links(), pins=pins, preference=None, selects=False)

    def with_classes(self, count: int) -> "Problem":
        """With further classes, of which no hint speaks, up to `count`."""
        more = ((0, 0), (0, max(count - len(self.class_ids), 0)))
        preference = None if self.preference is None else np.pad(self.preference, more)
        return replace(self, class_ids=(*self.class_ids, *[0] * more[1][1]), preference=preference)

    def votes(self) -> tuple[Array, Array, Array]:
        """Each hinted node, the class that it asks for, and how firmly: a mark counts 1."""
        classes, firmness = np.zeros(self.size, int), np.zeros(self.size)
        if self.preference is not None and self.preference.shape[1] > 1:
            second, best = np.partition(self.preference, -2, axis=1)[:, -2:].T
            classes, firmness = self.preference.argmax(axis=1) + 1, np.minimum(best - second, 1)
        if self.pins is not None:
            classes, firmness = (
                np.where(self.pins, self.pins, classes),
                np.maximum(firmness, self.pins > 0),
            )
        nodes = np.flatnonzero(firmness > _FAINTEST_VOTE)
        return nodes, classes[nodes], firmness[nodes]

    def broken_links(self, labels: Array) -> Array:
        """The pairs that `labels` go against."""
        parted, joined = (labels[p[:, 0]] != labels[p[:, 1]] for p in (self.together, self.apart))
        return np.r_[self.together[parted], self.apart[~joined]]

    def without_links(self) -> "Problem":
        return replace(self, together=_no_pairs(), apart=_no_pairs())

    def on(self, nodes: Nodes, owners: Array) -> "Problem":
        """The hints carried over to other nodes: node i becomes `owners[i]`, or is left out at -1.

        Nodes that become one pool their soft hints, and take the pin of the rarest class among
        them. Constraints and subspaces do not carry over.
        """
        size, pins = nodes.size, None
        if self.pins is not None:
            marked = np.flatnonzero((owners >= 0) & (self.pins > 0))
            ranked = np.r_[0, np.argsort(-np.bincount(self.pins[marked])[1:], kind="stable") + 1]
            ranks = np.zeros(size, np.intp)
            np.maximum.at(ranks, owners[marked], np.argsort(ranked)[self.pins[marked]])
            pins = ranked.astype(self.pins.dtype)[ranks] if len(marked) else None

        def pooled(values: Array) -> Array:
            counts = np.maximum(np.bincount(owners + 1, minlength=size + 1), 1)
            means = [np.bincount(owners + 1, column, size + 1) / counts for column in values.T]
            return np.column_stack(means)[1:].astype(values.dtype)

        together, copies, apart = (
            pairs[(pairs >= 0).all(axis=1) & (pairs[:, 0] != pairs[:, 1])]
            for pairs in (owners[self.together], owners[self.copies], owners[self.apart])
        )
        return replace(
            Problem(nodes, self.class_ids, pins, None, together, copies, apart),
            preference=None if self.preference is None else pooled(self.preference),
            attention=None if self.attention is None else pooled(self.attention[:, None])[:, 0],
            boxes=self.boxes,
            is_figure=self.is_figure,
            selects=self.selects,
            models=self.models,
        )

    def without_clashes(self) -> "Problem":
        """Less the links that pooled nodes can no longer meet. The rounding still meets them."""
        if not self.has_links:
            return self
        pins = np.zeros(self.size, int) if self.pins is None else self.pins
        lowest, highest = np.full(self.size, len(self.class_ids) + 1), np.zeros(self.size, int)
        np.minimum.at(lowest, self.owners[pins > 0], pins[pins > 0])
        np.maximum.at(highest, self.owners, pins)
        is_sound = (lowest >= highest)[self.owners[self.together[:, 0]]]
        tied = replace(self.without_links(), together=self.together[is_sound]).reconciled()
        sets, classes = (
            tied.owners[self.apart],
            (pins if tied.pins is None else tied.pins)[self.apart],
        )
        is_open = (classes[:, 0] != classes[:, 1]) | (classes[:, 0] == 0)
        return replace(tied, apart=self.apart[(sets[:, 0] != sets[:, 1]) & is_open])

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
