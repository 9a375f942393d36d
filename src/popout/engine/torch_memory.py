"""What lies on a PyTorch device. A matrix is sent once, and stays for as long as its owner."""

import threading
import warnings
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse
import torch

from popout.engine.arrays import Array
from popout.engine.coarsening import Transfer
from popout.engine.devices import Vectors
from popout.engine.laplacian import Laplacian
from popout.engine.system import System

_memories: dict[Any, "Memory"] = {}
_opening = threading.Lock()


@dataclass(frozen=True)
class Level:
    """A Laplacian whose every diagonal entry is stored, with its diagonal and masses as columns."""

    matrix: Vectors
    diagonal: Vectors
    mass: Vectors


class Memory:
    """The host sends its arrays as they are: it would take longer to convert them than to solve."""

    def __init__(self, place: Any) -> None:
        self.place = place
        self._levels: WeakKeyDictionary[Laplacian | System, Level] = WeakKeyDictionary()
        self._transfers: WeakKeyDictionary[Laplacian, tuple[Vectors, Vectors]] = WeakKeyDictionary()

    def put(self, matrix: Any) -> Vectors:
        if not scipy.sparse.issparse(matrix):
            # Widened on arrival, so that float32 travels at half the size.
            return self._sent(matrix).double()
        rows = scipy.sparse.csr_array(matrix, dtype=float, copy=True)
        rows.sum_duplicates()
        starts, columns, values = map(self._sent, (rows.indptr, rows.indices, rows.data))
        return sparse_rows(starts, columns, values, rows.shape)

    def get(self, vectors: Vectors) -> Array:
        return vectors.cpu().numpy()

    def noise(self, size: int, width: int) -> Vectors:
        """White and repeatable. It leaves PyTorch's own generator alone."""
        generator = torch.Generator(self.place).manual_seed(0)
        return torch.randn(size, width, generator=generator, dtype=torch.float64, device=self.place)

    def level(self, operator: Laplacian) -> Level:
        if operator not in self._levels:
            parts, columns, weights = operator.edges
            rows = parts[::3].view(np.int32), columns.view(np.int32), weights
            self._levels[operator] = self._assembled(*rows, operator.ground, operator.mass)
        return self._levels[operator]

    def whole(self, system: System) -> Level:
        """A system in its caller's order and units, for which no hierarchy is built."""
        if system not in self._levels:
            links = system.signed_links()
            rows = links.indptr, links.indices, links.data
            self._levels[system] = self._assembled(*rows, system.whole_ground, system.mass)
        return self._levels[system]

    def transfer(self, fine: Laplacian, transfer: Transfer) -> tuple[Vectors, Vectors]:
        """The sums over the aggregates of `fine`, and their transpose."""
        if fine not in self._transfers:
            count, given = len(transfer.offsets) - 1, int(transfer.offsets[-1])
            lists = transfer.offsets, transfer.members[:given], transfer.parents
            offsets, members, parents = (self._sent(each.view(np.int32)) for each in lists)
            ones = torch.ones_like(members, dtype=torch.float64)
            has_one = parents < count
            starts = torch.nn.functional.pad(has_one.cumsum(0, dtype=torch.int32), (1, 0))
            self._transfers[fine] = (
                sparse_rows(offsets, members, ones, (count, fine.size)),
                sparse_rows(starts, parents[has_one.nonzero()[:, 0]], ones, (fine.size, count)),
            )
        return self._transfers[fine]

    def _sent(self, array: Array) -> Vectors:
        return torch.tensor(np.ascontiguousarray(array), device=self.place)

    def _assembled(
        self, starts: Array, columns: Array, weights: Array, ground: Array, mass: Array
    ) -> Level:
        """From rows of weights, whose loops are padding."""
        size, counts = len(mass), self._sent(starts).diff().long()
        ends, links = self._sent(columns), self.put(weights)
        diagonal = self.put(ground) + torch.segment_reduce(
            links, "sum", lengths=counts, unsafe=True
        )
        rows = torch.repeat_interleave(counts, output_size=len(ends))
        real, nodes = (rows != ends).nonzero()[:, 0], torch.arange(size + 1, device=self.place)
        keys, order = torch.cat([(rows * size + ends)[real], nodes[:-1] * (size + 1)]).sort()
        matrix = sparse_rows(
            torch.searchsorted(keys, nodes * size, out_int32=True),
            (keys % size).int(),
            torch.cat([-links[real], diagonal])[order],
            (size, size),
        )
        return Level(matrix, diagonal[:, None], self.put(mass[:, None]))


def memory_of(place: Any) -> Memory:
    """One for each place, since every call of a verb opens its device anew."""
    with _opening:
        if place not in _memories:
            _try_out(memory := Memory(place))
            _memories[place] = memory
        return _memories[place]


def _try_out(memory: Memory) -> None:
    """PyTorch warns of sparse tensors once, and fails if two threads load its solvers at once."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
        one = memory.put(scipy.sparse.eye_array(1)) @ memory.put(np.ones((1, 1)))
    memory.get(torch.linalg.cholesky_ex(one)[0])


def side_by_side(panels: Vectors) -> Vectors:
    """A view of a block as one matrix. A device keeps each node's columns together."""
    return panels.transpose(0, 1).view(panels.shape[1], panels.numel() // panels.shape[1])


def as_panels(matrix: Vectors, width: int) -> Vectors:
    """The reverse view."""
    return matrix.view(len(matrix), -1, width).transpose(0, 1)


def sparse_rows(starts: Vectors, columns: Vectors, values: Vectors, shape: Any) -> Vectors:
    return torch.sparse_csr_tensor(
        starts, columns, values, shape, device=values.device, check_invariants=False
    )


def rows_of(matrix: Vectors) -> Vectors:
    """The row of each stored entry."""
    counts = matrix.crow_indices().diff()
    return torch.repeat_interleave(counts, output_size=len(matrix.col_indices()))


def holding(matrix: Vectors, values: Vectors) -> Vectors:
    return sparse_rows(matrix.crow_indices(), matrix.col_indices(), values, matrix.shape)
