"""A GPU beside popout's kernels on the same machine."""

import os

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


def row(graph, count):
    (found, on_gpu), (own, on_cores) = (
        min((timed(by_popout, graph, count, device) for _ in range(2)), key=lambda run: run[1])
        for device in ("cuda", "cpu")
    )
    return count, on_gpu, on_cores, f"{on_cores / on_gpu:.1f}", f"{abs(found / own - 1).max():.0e}"


def gpu(data):
    if not torch.cuda.is_available():
        print("gpu was left out: PyTorch sees no GPU.")
        return
    rows = []
    for name, (build, counts) in GRAPHS.items():
        graph = sp.csr_array(build())
        rows += [[name, *row(graph, count)] for count in counts]
    header = ["Graph", "Vectors", "GPU, s", "Kernels, s", "Times the GPU's", "Difference"]
    table(f"{torch.cuda.get_device_name()} beside {os.cpu_count()} cores", header, rows)
