"""What every kind of scene shares."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from popout.engine.arrays import Array, Sparse
from popout.engine.ordering import breadth_first
from popout.engine.sparse import submatrix
from popout.errors import InputError
from popout.problem import Affinity, Nodes
from popout.scenes.description import Description


@dataclass(frozen=True)
class Source(Description):
    """What a file held beside the scene, kept so that results can be written back like it."""

    path: Path
    table: Any = None  # The rows of a table, as text.
    notes: tuple[str, ...] = ()  # How the file was read, where there was a choice.


class Scene(Nodes):
    """Elements and their affinities. A scene does not change, and keeps what it has built.

    Elements are laid out in `shape`. Those that are not masked out are the graph's nodes.
    """

    shape: tuple[int, ...]
    mask: Array | None = None
    outside_mask = "outside the mask"  # Where an element that is no node lies, for messages.
    names: tuple[Any, ...] | None = None
    source: Source | None = None
    notes: tuple[str, ...] = ()  # What was decided about the data, for every report.

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dict__:
            raise AttributeError(f"a scene does not change: make a new one to alter {name!r}")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {' x '.join(map(str, self.shape))} elements>"

    @abstractmethod
    def _build(self) -> Affinity: ...

    @cached_property
    def graph(self) -> Affinity:
        return self._build()

    @cached_property
    def size(self) -> int:
        """The number of nodes."""
        return math.prod(self.shape) if self.mask is None else int(np.count_nonzero(self.mask))

    @property
    def twins(self) -> Array | None:
        """For each node, the first that is an exact copy of it; None if there are no copies."""
        return None

    @property
    def is_featureless(self) -> bool:
        """Whether nothing in the data tells any element from another."""
        return not self.graph.attraction.nnz and self.graph.repulsion is None

    def affinity(self) -> Sparse:
        """A copy of the matrix, attraction minus repulsion, with a row for each node."""
        graph = self.graph
        if (matrix := graph.whole_directed()) is None:
            matrix = graph.whole_attraction()
        return matrix.copy() if graph.repulsion is None else matrix - graph.whole_repulsion()

    def gather(self, values: Array, what: str) -> Array:
        """The nodes' rows of an array whose leading axes are shaped like the scene."""
        if values.shape[: len(self.shape)] != self.shape:
            raise InputError(f"{what}: shape {values.shape}, but the scene's is {self.shape}")
        if self.mask is None:
            return values.reshape(self.size, *values.shape[len(self.shape) :])
        return np.asarray(values[self.mask])

    def scatter(self, values: Array) -> Array:
        """The reverse of `gather`. Masked elements get 0."""
        if self.mask is None:
            return values.reshape(*self.shape, *values.shape[1:])
        whole = np.zeros((*self.shape, *values.shape[1:]), values.dtype)
        whole[self.mask] = values
        return whole

    def pooled(self, values: Array) -> Array:
        """Values for the full-size image, as their means on this scene's blocks if it has any."""
        return values

    def parts(self, chosen: Array) -> Array:
        """For each chosen node, its connected part among the chosen; -1 for the others."""
        parts = np.full(self.size, -1)
        if chosen.any():
            parts[chosen] = breadth_first(submatrix(self.graph.attraction, chosen))[1]
        return parts

    def plane(self, what: str) -> tuple[Array, Array]:
        """The elements' x and y, in shapes that broadcast to the scene's."""
        raise InputError(f"{what} needs a scene with x and y: an image, points or edgels")

    def node_plane(self, what: str) -> tuple[Array, Array]:
        """Each node's x and y."""
        x, y = (self.gather(np.broadcast_to(each, self.shape), what) for each in self.plane(what))
        return x, y

    def name(self, node: int) -> str:
        flat = node if self.mask is None else np.flatnonzero(self.mask)[node]
        if self.names is not None:
            return f"node {self.names[flat]!r}"
        if len(self.shape) == 1:
            return f"element {flat}"
        return f"pixel {tuple(int(k) for k in np.unravel_index(flat, self.shape))}"
