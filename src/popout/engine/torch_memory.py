"""What lies on a PyTorch device. A matrix is sent once, and stays for as long as its owner."""

import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse
import torch

from popout.engine.coarsening import Transfer
from popout.engine.devices import Vectors
from popout.engine.laplacian import Laplacian


@dataclass(frozen=True)
class Level:
    """A Laplacian whose every diagonal entry is stored, with its diagonal and masses as columns."""

    matrix: Vectors
    diagonal: Vectors
    mass: Vectors


class Memory:
    def __init__(self, place: Any) -> None:
        self._place = place
        self._levels: WeakKeyDictionary[Laplacian, Level] = WeakKeyDictionary()
        self._transfers: WeakKeyDictionary[Laplacian, tuple[Vectors, Vectors]] = WeakKeyDictionary()

    def put(self, matrix: Any) -> Vectors:
        if not scipy.sparse.issparse(matrix):
            # Widened on arrival, so that float32 travels at half the size.
            return torch.tensor(np.ascontiguousarray(matrix), device=self._place).double()
        rows = scipy.sparse.csr_array(matrix, dtype=float, copy=True)
        rows.sum_duplicates()
        parts = (rows.indptr, rows.indices, rows.data)
        starts, columns, values = (torch.from_numpy(each).to(self._place) for each in parts)
        return sparse_rows(starts, columns, values, rows.shape)

    def level(self, operator: Laplacian) -> Level:
        if operator not in self._levels:
            matrix = operator.matrix()
            diagonal = matrix.diagonal()
            if not diagonal.all():
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore", scipy.sparse.SparseEfficiencyWarning)
                    matrix.setdiag(diagonal)
            sent = map(self.put, (matrix, diagonal[:, None], operator.mass[:, None]))
            self._levels[operator] = Level(*sent)
        return self._levels[operator]

    def transfer(self, fine: Laplacian, transfer: Transfer) -> tuple[Vectors, Vectors]:
        """The sums over the aggregates of `fine`, and their transpose."""
        if fine not in self._transfers:
            sums = transfer.matrix()
            self._transfers[fine] = self.put(sums), self.put(sums.T)
        return self._transfers[fine]


@cache
def memory_of(place: Any) -> Memory:
    """One for each place, since every call of a verb opens its device anew."""
    return Memory(place)


def sparse_rows(starts: Vectors, columns: Vectors, values: Vectors, shape: Any) -> Vectors:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        return torch.sparse_csr_tensor(
            starts, columns, values, shape, device=values.device, check_invariants=False
        )
