"""Independent answers, and small graphs to ask about."""

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from hard_graphs import from_edges, grid_edges
from sklearn.metrics import adjusted_rand_score

from popout.engine.threads import single_threaded_blas


@single_threaded_blas()  # On busy cores, its threads wait for each other.
def dense_spectrum(signed, constraints=None, basis=None):
    """The slides' definition, solved in an explicit basis of the feasible space."""
    signed = signed.toarray() if sp.issparse(signed) else signed
    attraction, repulsion = np.maximum(signed, 0), np.maximum(-signed, 0)
    weights = attraction - repulsion + np.diag(repulsion.sum(axis=1))
    degrees = np.abs(signed).sum(axis=1)
    rules = np.column_stack([degrees, *([] if constraints is None else [constraints])])
    basis = np.eye(len(degrees)) if basis is None else scipy.linalg.orth(basis)
    free = basis @ scipy.linalg.null_space(rules.T @ basis)
    values, z = scipy.linalg.eigh(
        free.T @ (np.diag(degrees) - weights) @ free, free.T * degrees @ free
    )
    return values, free @ z


def rough_grid(rows, columns, seed=0, spread=1.0):
    first, second = grid_edges((rows, columns), [(0, 1), (1, 0)])
    return from_edges(
        rows * columns,
        first,
        second,
        np.exp(spread * np.random.default_rng(seed).normal(size=len(first))),
    )


def cliques(*sizes, link=0.0):
    """Each clique's last node is tied to the next one's first by `link`."""
    graph = scipy.linalg.block_diag(*(1 - np.eye(size) for size in sizes))
    for end in np.cumsum(sizes)[:-1]:
        graph[end - 1, end] = graph[end, end - 1] = link
    return graph


def agreement(a, b):
    return adjusted_rand_score(np.ravel(a), np.ravel(b))


def marks_at(shape, *places):
    """Class 1 at the first index expression, class 2 at the second, and so on."""
    marks = np.zeros(shape, int)
    for label, place in enumerate(places, 1):
        marks[place] = label
    return marks
