"""Six eigenvectors of the same sparse matrix, by popout and by its peers; and the hard graphs."""

import importlib.util
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
import scipy.sparse as sp
import skimage
from common import isolated, table, timed
from hard_graphs import dense_values, excess, hard_graph, neighbour_graph, photo_graph

import popout as po
from popout.engine.lanes import WIDTH
from popout.engine.memory import aligned_zeros
from popout.engine.threads import each_chunk

COUNT = 6
HARD_GRAPHS = 450


def photo(side):
    return photo_graph(
        np.asarray(
            PIL.Image.fromarray(skimage.data.astronaut()).resize(
                (side, side), PIL.Image.Resampling.BICUBIC
            )
        )
    )


GRAPHS = {
    "100k-pixel photo": lambda: photo(316),
    "150k-pixel photo": lambda: photo(388),
    "200k points": lambda: neighbour_graph(np.random.default_rng(0).random((200_000, 2)), 10),
    "1M-pixel photo": lambda: photo(1000),
}


def by_popout(graph):
    return po.embed(po.Graph(graph), n=COUNT).vectors


def by_sklearn(graph, solver):
    from sklearn.manifold import spectral_embedding

    return spectral_embedding(graph, n_components=COUNT, eigen_solver=solver, random_state=0)


def by_cholmod(graph):
    from scipy.sparse.linalg import LinearOperator, eigsh
    from sksparse.cholmod import cholesky

    unit = sp.diags_array(graph.sum(axis=1) ** -0.5)
    laplacian = sp.csc_matrix(sp.eye_array(graph.shape[0]) - unit @ graph @ unit)
    inverse = LinearOperator(graph.shape, cholesky(laplacian, beta=1e-9), dtype=float)
    return unit @ eigsh(laplacian, COUNT + 1, sigma=-1e-9, OPinv=inverse, tol=1e-3)[1][:, 1:]


SOLVERS = {
    "scikit-learn arpack": lambda graph: by_sklearn(graph, "arpack"),
    "scikit-learn amg": lambda graph: by_sklearn(graph, "amg"),
    "eigsh over CHOLMOD": by_cholmod,
    "popout": by_popout,
}


def measure(solver, path, small):
    """The median time of up to five runs, after a small one that loads the code."""
    timed(SOLVERS[solver], small)
    graph = sp.csr_array(sp.load_npz(path))
    times = []
    while len(times) < 5 and sum(times) < 8:
        vectors = None  # Freed first, so that the peak is one run's.
        vectors, seconds = timed(SOLVERS[solver], graph)
        times.append(seconds)
    degrees = graph.sum(axis=1)
    return np.sort([1 - y @ (graph @ y) / (y @ (degrees * y)) for y in vectors.T]), float(
        np.median(times)
    )


def speed(data):
    solvers = [
        name for name in SOLVERS if "CHOLMOD" not in name or importlib.util.find_spec("sksparse")
    ]
    rows, own = [], {}
    with tempfile.TemporaryDirectory() as folder:
        for name, build in GRAPHS.items():
            sp.save_npz(path := Path(folder) / "graph.npz", build(), compressed=False)
            runs = {solver: isolated(measure, solver, path, photo(140)) for solver in solvers}
            truth, own[name] = runs["scikit-learn arpack"][0][0], runs["popout"][0][1]
            for solver, ((values, seconds), peak) in runs.items():
                rows.append(
                    [
                        name,
                        solver,
                        seconds,
                        f"{seconds / own[name]:.1f}",
                        f"{peak:.0f}",
                        f"{np.abs(values / truth - 1).max():.0e}",
                    ]
                )
    table(
        "Six eigenvectors",
        ["Graph", "Solver", "Seconds", "Times popout's", "Peak MB", "Eigenvalue error"],
        rows,
    )
    print(
        f"\nTen times the pixels take {own['1M-pixel photo'] / own['100k-pixel photo']:.1f} times "
        "as long."
    )
    if len(solvers) < len(SOLVERS):
        print("CHOLMOD was left out: it needs SuiteSparse and scikit-sparse below 0.5.")


def hard(data):
    found = {}
    for seed in range(HARD_GRAPHS):
        kind, graph = hard_graph(seed)
        found.setdefault(kind, []).append(
            excess(po.embed(po.Graph(graph), n=COUNT).values, dense_values(graph, COUNT))
        )
    rows = [
        [kind, len(errors), sum(error > 1 for error in errors), max(errors)]
        for kind, errors in found.items()
    ]
    table(
        "Hard graphs, against a dense solve",
        ["Kind", "Graphs", "Missed", "Worst error over the allowance"],
        rows,
    )


def limit(data):
    """The cost of a solve in block products, and of a product in bytes moved."""
    size = 50_000_000
    source, target = np.ones(size), np.zeros(size)

    def best(function, *arguments):
        return min(timed(function, *arguments)[1] for _ in range(7))

    def add(start, stop):
        np.add(source[start:stop], target[start:stop], out=target[start:stop])

    bandwidth, rows = 24 * size / best(each_chunk, add, size), []
    for name in ("150k-pixel photo", "1M-pixel photo"):
        level = po.Graph(graph := GRAPHS[name]()).graph.system.operator
        x, out = aligned_zeros((2, level.size, WIDTH), level.precision)
        x += 1
        product, solve = best(level.multiply, x, out), best(by_popout, graph)
        moved = sum(array.nbytes for array in (*level.edges, level.ground, x, out)) / product
        rows.append(
            [
                name,
                1000 * product,
                f"{moved / 1e9:.1f}",
                f"{moved / bandwidth:.0%}",
                f"{solve / product:.0f}",
            ]
        )
    header = ["Graph", "Product, ms", "GB/s", "Of the bandwidth", "A solve, in products"]
    table(f"Distance to the limit: memory moves {bandwidth / 1e9:.1f} GB/s", header, rows)
