"""Networks and graphs of many dimensions beside Lanczos and PRIMME; and dense graphs' memory."""

import importlib.util

import numpy as np
import scipy.sparse as sp
from common import isolated, table, timed
from hard_graphs import neighbour_graph
from networks import block_model, factions, power_law
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_limits

import popout as po

TOLERANCE = 1e-4


def mnist(data):
    return neighbour_graph(np.load(data / "vectors" / "mnist.npz")["X"].astype("f4"), 10).sign()


GRAPHS = {
    "MNIST's 10 neighbours": (mnist, (10, 50)),
    "10 blocks, 200k nodes": (lambda _: block_model(200_000, 10), (9,)),
    "50 blocks, 100k nodes": (lambda _: block_model(100_000, 50), (49,)),
    "10 blocks, 20k nodes": (lambda _: block_model(20_000, 10), (20,)),
    "Power law, 100k nodes": (lambda _: power_law(100_000), (10,)),
    "5 signed factions, 50k nodes": (lambda _: factions(50_000, 5), (4,)),
}


def normalised(graph):
    """The operator whose largest eigenvalues are 1 - mu, and how many of them are trivial. With
    repulsion, the constant vector has to be projected out."""
    degrees = abs(graph).sum(axis=1)
    unit, repelled = sp.diags_array(degrees**-0.5), (degrees - graph.sum(axis=1)) / 2
    if not repelled.any():
        return sp.csr_array(unit @ graph @ unit), 1
    matrix = sp.csr_array(unit @ (graph + sp.diags_array(repelled)) @ unit)
    constant = np.sqrt(degrees / degrees.sum())

    def free(x):
        return x - np.multiply.outer(constant, constant @ x)

    def product(x):
        return free(matrix @ free(x))

    return LinearOperator(graph.shape, product, matmat=product, dtype=float), 0


def by_lanczos(graph, count, tolerance=TOLERANCE):
    operator, trivial = normalised(graph)
    start = np.random.default_rng(0).normal(size=graph.shape[0])
    values = eigsh(operator, count + trivial, which="LA", tol=tolerance, v0=start)[0]
    return np.sort(1 - values)[trivial:]


def by_primme(graph, count):
    import primme

    operator, trivial = normalised(graph)
    return np.sort(1 - primme.eigsh(operator, count + trivial, which="LA", tol=TOLERANCE)[0])[
        trivial:
    ]


def by_popout(graph, count):
    return po.embed(po.Graph(graph), n=count).values


def median_run(solver, graph, count, threads=None):
    """Of up to five."""
    with threadpool_limits(threads):
        runs = [timed(solver, graph, count)]
        while len(runs) < 5 and sum(seconds for _, seconds in runs) < 3:
            runs.append(timed(solver, graph, count))
    return runs[0][0], float(np.median([seconds for _, seconds in runs]))


def best_run(solver, graph, count):
    """A peer may be quicker with one thread of BLAS than with all."""
    choices = [None] if solver is by_popout else [None, 1]
    return min((median_run(solver, graph, count, each) for each in choices), key=lambda run: run[1])


def graph_kinds(data):
    solvers, rows = {"popout": by_popout, "Lanczos": by_lanczos}, []
    if importlib.util.find_spec("primme"):
        solvers["PRIMME"] = by_primme
    for name, (build, counts) in GRAPHS.items():
        graph = sp.csr_array(build(data))
        for count in counts:
            by_popout(graph, count)  # It compiles.
            truth = by_lanczos(graph, count, 1e-8)
            runs = [best_run(solver, graph, count) for solver in solvers.values()]
            cells = [
                f"{seconds:.3g} s, {seconds / runs[0][1]:.1f} times, "
                f"{np.abs(values / truth - 1).max():.0e}"
                for values, seconds in runs
            ]
            rows.append([name, count, *cells])
    table("Seconds, times popout's, and the worst value's error", ["Graph", "n", *solvers], rows)


DENSE_CALLS = {
    "embed": lambda S: po.embed(po.Graph(S)),
    "groups": lambda S: po.groups(po.Graph(S)),
    "figure": lambda S: po.figure(po.Graph(S)),
    "factorize": lambda S: po.factorize(S),
}


def kernel_matrix(size):
    points = make_blobs(size, 8, centers=4, cluster_std=2, random_state=0)[0]
    squares = cdist(points, points, "sqeuclidean")
    squares *= -0.02
    return np.exp(squares, out=squares)


def dense_matrix(kind, size):
    matrix = kernel_matrix(size)
    if kind == "directed":
        matrix *= np.random.default_rng(0).uniform(0.8, 1.2, size)
    elif kind == "outlying":
        matrix[0, 1] = matrix[1, 0] = 1e6
    elif kind == "signed":
        matrix -= matrix.mean()
    return matrix


def dense_call(name, kind, size, is_run):
    DENSE_CALLS[name](dense_matrix(kind, 600))
    matrix = dense_matrix(kind, size)
    return timed(DENSE_CALLS[name], matrix)[1] if is_run else 0.0


def dense(data, size=6000):
    rows = []
    calls = [(name, "plain") for name in DENSE_CALLS]
    for name, kind in calls + [("groups", kind) for kind in ("directed", "outlying", "signed")]:
        before = min(isolated(dense_call, name, kind, size, False)[1] for _ in range(2))
        seconds, peak = isolated(dense_call, name, kind, size, True)
        rows.append([name, kind, seconds, f"{(peak - before) / (8e-6 * size**2):.2f}"])
    columns = ["Call", "Matrix", "Seconds", "Further copies"]
    table(f"A dense affinity of {size:,} nodes", columns, rows)
