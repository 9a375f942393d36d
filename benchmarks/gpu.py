"""A GPU beside popout's kernels on the same machine, and beside CuPy's Lanczos."""

import importlib.util
import os
from unittest import mock

import numpy as np
import scipy.sparse as sp
import torch
from common import table, timed
from eigenvectors import photo
from graph_kinds import TOLERANCE, normalised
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


def by_popout(graph, count, device=None):
    return po.embed(po.Graph(graph), n=count, device=device).values


def by_cupy(matrix, count):
    from cupyx.scipy.sparse import csr_matrix
    from cupyx.scipy.sparse.linalg import eigsh

    values = eigsh(csr_matrix(sp.csr_matrix(matrix)), count + 1, which="LA", tol=TOLERANCE)[0]
    return np.sort(1 - values.get())[1:]


def median_run(*call):
    """Of up to five."""
    runs = [timed(*call)]
    while len(runs) < 5 and sum(seconds for _, seconds in runs) < 1.5:
        runs.append(timed(*call))
    return runs[0][0], float(np.median([seconds for _, seconds in runs]))


def on_cores(graph, count):
    """The quicker of all the cores and half of them."""
    runs = []
    for threads in (os.cpu_count(), max(os.cpu_count() // 2, 1)):
        with mock.patch.dict(os.environ, POPOUT_THREADS=str(threads)):
            runs.append(median_run(by_popout, graph, count))
    return min(runs, key=lambda run: run[1])


def row(graph, count, has_cupy):
    torch.cuda.reset_peak_memory_stats()
    values, seconds = median_run(by_popout, graph, count, "cuda")
    peak, peers = torch.cuda.max_memory_allocated() / 1e9, [on_cores(graph, count)]
    if has_cupy and graph.min() >= 0:
        peers.append(median_run(by_cupy, normalised(graph)[0], count))
    cells = [
        f"{took:.3g} s, {took / seconds:.1f} times, {np.abs(found / values - 1).max():.0e}"
        for found, took in peers
    ]
    return [count, seconds, f"{peak:.2f}", *cells, *[""] * (2 - len(cells))]


def gpu(data):
    if not torch.cuda.is_available():
        print("gpu was left out: PyTorch sees no GPU.")
        return
    has_cupy = bool(importlib.util.find_spec("cupy"))
    for small in (photo(200), factions(20_000, 5), block_model(20_000, 10)):  # They load the code.
        by_popout(small, 6), by_popout(small, 6, "cuda")
    if has_cupy:
        by_cupy(normalised(small)[0], 6)
    rows = []
    for name, (build, counts) in GRAPHS.items():
        graph = sp.csr_array(build())
        rows += [[name, *row(graph, count, has_cupy)] for count in counts]
    table(
        f"{torch.cuda.get_device_name()} beside {os.cpu_count()} cores: seconds, "
        "times the GPU's, and the values' worst difference",
        ["Graph", "n", "GPU, s", "GB on it", "The kernels", "CuPy's Lanczos"],
        rows,
    )
