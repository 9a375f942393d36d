"""A GPU beside popout's kernels on the same machine, and beside CuPy's Lanczos on that GPU."""

import importlib.util
import os

import numpy as np
import scipy.sparse as sp
import torch
from common import table, timed
from eigenvectors import photo
from networks import block_model, factions, power_law

import popout as po

# Each graph, and how many vectors.
GRAPHS = {
    "150k pixels": (lambda: photo(388), (6, 50)),
    "1M pixels": (lambda: photo(1000), (6, 50)),
    "10 blocks, 200k nodes": (lambda: block_model(200_000, 10), (9,)),
    "50 blocks, 100k nodes": (lambda: block_model(100_000, 50), (49,)),
    "A power law, 100k nodes": (lambda: power_law(100_000), (10,)),
    "5 signed factions, 50k nodes": (lambda: factions(50_000, 5), (4,)),
}


def by_popout(graph, count, device):
    return po.embed(po.Graph(graph), n=count, device=device).values


def by_cupy(graph, count):
    """The operator of `graph_kinds.normalised`, built on the GPU."""
    import cupy
    from cupyx.scipy import sparse
    from cupyx.scipy.sparse.linalg import LinearOperator, eigsh

    matrix, ones = sparse.csr_matrix(sp.csr_matrix(graph)), cupy.ones(graph.shape[0])
    degrees, trivial = abs(matrix) @ ones, 1
    if bool((matrix.data < 0).any()):
        matrix, trivial = matrix + sparse.diags((degrees - matrix @ ones) / 2, format="csr"), 0
    matrix.data /= cupy.sqrt(degrees[matrix.tocoo().row] * degrees[matrix.indices])
    constant = cupy.sqrt(degrees / degrees.sum())

    def free(x):
        return x - constant * (constant @ x)

    projected = LinearOperator(graph.shape, lambda x: free(matrix @ free(x)), dtype=float)
    found = eigsh(matrix if trivial else projected, count + trivial, which="LA", tol=1e-4)
    return np.sort(1 - found[0].get())[trivial:]


def quickest(solver, *arguments):
    return min((timed(solver, *arguments) for _ in range(3)), key=lambda run: run[1])


def row(graph, count):
    (found, on_gpu), (own, on_cores) = (
        quickest(by_popout, graph, count, device) for device in ("cuda", "cpu")
    )
    cells = [
        count,
        on_gpu,
        on_cores,
        f"{on_cores / on_gpu:.1f}",
        f"{abs(found / own - 1).max():.0e}",
    ]
    if graph.shape[0] >= 10**6 or not importlib.util.find_spec("cupy"):
        return [*cells, "", ""]
    values, seconds = quickest(by_cupy, graph, count)
    return [*cells, seconds, f"{abs(values / own - 1).max():.0e}"]


def gpu(data):
    if not torch.cuda.is_available():
        print("gpu was left out: PyTorch sees no GPU.")
        return
    rows = []
    for name, (build, counts) in GRAPHS.items():
        graph = sp.csr_array(build())
        rows += [[name, *row(graph, count)] for count in counts]
    header = ["Graph", "Vectors", "GPU, s", "Kernels, s", "Times the GPU's", "Difference"]
    header += ["CuPy, s", "Difference"]
    table(f"{torch.cuda.get_device_name()} beside {os.cpu_count()} cores", header, rows)
