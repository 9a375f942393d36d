"""Six eigenvectors of the same sparse matrix, by popout and by its peers; and the hard graphs."""

import importlib.util
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
import scipy.sparse as sp
import skimage
from common import isolated, table, timed
from hard_graphs import dense_values, excess, hard_graph, neighbour_graph, photo_graph
from threadpoolctl import threadpool_limits

import popout as po
from popout.engine.lanes import WIDTH
from popout.engine.memory import aligned_zeros
from popout.engine.threads import each_chunk

COUNT = 6
HARD_GRAPHS, HARD_COUNTS = 450, (6, 14)


def photo(side):
    return photo_graph(
        np.asarray(
            PIL.Image.fromarray(skimage.data.astronaut()).resize(
                (side, side), PIL.Image.Resampling.BICUBIC
            )
        )
    )


# Each graph, and how many vectors.
GRAPHS = {
    "150k-pixel photo": (lambda: photo(388), 6),
    "200k points": (lambda: neighbour_graph(np.random.default_rng(0).random((200_000, 2)), 10), 6),
    "1M-pixel photo": (lambda: photo(1000), 6),
    "150k pixels, 50 vectors": (lambda: photo(388), 50),
}


def by_popout(graph, count=COUNT):
    return po.embed(po.Graph(graph), n=count).vectors


def by_sklearn(graph, count, **options):
    from sklearn.manifold import spectral_embedding

    return spectral_embedding(graph, n_components=count, random_state=0, **options)


def by_cholmod(graph, count):
    from scipy.sparse.linalg import LinearOperator, eigsh
    from sksparse.cholmod import cholesky

    unit = sp.diags_array(graph.sum(axis=1) ** -0.5)
    laplacian = sp.csc_matrix(sp.eye_array(graph.shape[0]) - unit @ graph @ unit)
    with threadpool_limits(1):  # With more, its BLAS and SciPy's fight, and it takes twice as long.
        inverse = LinearOperator(graph.shape, cholesky(laplacian, beta=1e-9), dtype=float)
        return unit @ eigsh(laplacian, count + 1, sigma=-1e-9, OPinv=inverse, tol=1e-3)[1][:, 1:]


SOLVERS = {
    "popout": by_popout,
    "eigsh over CHOLMOD": by_cholmod,
    "scikit-learn arpack": by_sklearn,
    "scikit-learn arpack, 1e-4": partial(by_sklearn, eigen_tol=1e-4),
    "scikit-learn amg": partial(by_sklearn, eigen_solver="amg"),
}


def measure(solver, path, count, small):
    """The values, the first time and the median of up to five, after a small run loads the code."""
    timed(SOLVERS[solver], small, COUNT)
    graph = sp.csr_array(sp.load_npz(path))
    times = []
    while len(times) < 5 and sum(times) < 5:
        vectors = None  # Freed first, so that the peak is one run's.
        vectors, seconds = timed(SOLVERS[solver], graph, count)
        times.append(seconds)
    degrees = graph.sum(axis=1)
    values = np.sort([1 - y @ (graph @ y) / (y @ (degrees * y)) for y in vectors.T])
    return values, times[0], float(np.median(times))


def speed(data):
    solvers = [
        name for name in SOLVERS if "CHOLMOD" not in name or importlib.util.find_spec("sksparse")
    ]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (build, count) in GRAPHS.items():
            sp.save_npz(path := Path(folder) / "graph.npz", build(), compressed=False)
            own = [each for each in solvers if count == COUNT or "amg" not in each]
            runs = {solver: isolated(measure, solver, path, count, photo(140)) for solver in own}
            truth, ours = runs["scikit-learn arpack"][0][0], runs["popout"][0][2]
            for solver, ((values, first, seconds), peak) in runs.items():
                error = f"{np.abs(values / truth - 1).max():.0e}"
                rows.append(
                    [name, solver, seconds, first, f"{seconds / ours:.1f}", f"{peak:.0f}", error]
                )
    header = ["Graph", "Solver", "Seconds", "First call", "Times popout's", "Peak MB", "Error"]
    table("Eigenvectors of pictures and of points in a plane", header, rows)
    if len(solvers) < len(SOLVERS):
        print("CHOLMOD was left out: it needs SuiteSparse and scikit-sparse below 0.5.")


def hard(data):
    found = {}
    for seed in range(HARD_GRAPHS):
        kind, graph = hard_graph(seed)
        truth = dense_values(graph, max(HARD_COUNTS))
        found.setdefault(kind, []).extend(
            excess(po.embed(po.Graph(graph), n=n).values, truth[:n]) for n in HARD_COUNTS
        )
    rows = [
        [kind, len(errors), sum(error > 1 for error in errors), max(errors)]
        for kind, errors in found.items()
    ]
    table(
        "Hard graphs, against a dense solve",
        ["Kind", "Solves", "Missed", "Worst error over the allowance"],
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
        level = po.Graph(graph := GRAPHS[name][0]()).graph.system.operator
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
