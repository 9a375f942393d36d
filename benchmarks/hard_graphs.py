"""Seeded graphs on which multilevel eigensolvers miss eigenvectors, and a dense judge."""

import numpy as np
import scipy.linalg
import scipy.sparse as sp
import skimage

from popout.engine.threads import single_threaded_blas


def from_edges(size, first, second, weights):
    ends = np.int32(first), np.int32(second)  # scikit-learn takes no wider indices.
    half = sp.coo_array((weights, ends), shape=(size, size)).tocsr()
    half.setdiag(0)
    graph = (half + half.T).tocsr()
    graph.eliminate_zeros()
    return graph


def grid_edges(shape, offsets):
    index = np.arange(np.prod(shape)).reshape(shape)
    first, second = [], []
    for offset in offsets:
        here = tuple(slice(max(-o, 0), n - max(o, 0)) for o, n in zip(offset, shape, strict=True))
        there = tuple(slice(max(o, 0), n - max(-o, 0)) for o, n in zip(offset, shape, strict=True))
        first.append(index[here].ravel())
        second.append(index[there].ravel())
    return np.concatenate(first), np.concatenate(second)


def photo_graph(photo, floor=1e-3, sharpness=1.0):
    """8 neighbours, with weights exp(-sharpness |dLab|^2 / mean) + floor."""
    lab = skimage.color.rgb2lab(photo).reshape(-1, 3)
    first, second = grid_edges(photo.shape[:2], [(0, 1), (1, -1), (1, 0), (1, 1)])
    squares = ((lab[first] - lab[second]) ** 2).sum(axis=1)
    weights = np.exp(-sharpness * squares / (squares.mean() + 1e-300)) + floor
    return from_edges(len(lab), first, second, weights)


def neighbour_graph(points, count):
    from sklearn.neighbors import kneighbors_graph  # Kept out of the processes that are measured.

    links = kneighbors_graph(points, count).tocoo()
    return from_edges(len(points), links.row, links.col, links.data / 2)


def photo_crop(rng):
    photos = [
        skimage.data.astronaut,
        skimage.data.coffee,
        skimage.data.chelsea,
        skimage.data.rocket,
    ]
    step = rng.integers(1, 5)
    photo = photos[rng.integers(4)]()[::step, ::step]
    height, width = rng.integers(25, 56, 2)
    top, left = rng.integers(photo.shape[0] - height), rng.integers(photo.shape[1] - width)
    crop = photo[top : top + height, left : left + width]
    return photo_graph(
        crop, rng.choice([1e-2, 1e-4, 1e-6, 1e-9, 1e-12, 1e-30]), rng.choice([0.3, 1, 4])
    )


def pieces(rng):
    parts = [
        neighbour_graph(rng.random((rng.integers(8, 500), 2)), 6) * 10 ** rng.uniform(-8, 2)
        for _ in range(rng.integers(2, 10))
    ]
    graph = sp.block_diag(parts, format="csr")
    size, bridges = graph.shape[0], rng.integers(0, 15)
    ends = rng.integers(size, size=(2, bridges))
    return graph + from_edges(size, *ends, 10 ** rng.uniform(-16, -2, bridges))


def hubs(rng):
    size = rng.integers(600, 2200)
    if rng.random() < 0.5:
        children = np.repeat(np.arange(1, size), rng.integers(1, 4))
        parents = (children * rng.random(len(children)) ** rng.uniform(2, 8)).astype(int)
        return from_edges(size, children, parents, rng.uniform(0.1, 1, len(children)))
    spokes = np.flatnonzero(rng.random(size) < rng.uniform(0.05, 1))
    centres = rng.integers(rng.integers(1, 5), size=len(spokes))
    strength = np.full(len(spokes), 10 ** rng.uniform(-5, 1))
    return neighbour_graph(rng.random((size, 2)), 7) + from_edges(size, spokes, centres, strength)


def path(rng):
    size = rng.integers(400, 2200)
    weights = 10 ** rng.uniform(-rng.choice([0, 2, 8]), 0, size)
    weights[rng.integers(size, size=rng.integers(0, 25))] = 10 ** rng.uniform(-14, -2)
    nodes = np.arange(size - rng.integers(2))
    return from_edges(size, nodes, (nodes + 1) % size, weights[nodes])


def volume(rng):
    shape = rng.integers(7, 14, 3) if rng.random() < 0.6 else np.repeat(rng.integers(8, 14), 3)
    first, second = grid_edges(shape, np.eye(3, dtype=int))
    weights = np.exp(rng.choice([0, 0, 1, 5]) * rng.normal(size=len(first)))
    weights[second - first == 1] *= rng.choice([1, 1, 1e-3])
    return from_edges(shape.prod(), first, second, weights)


def high_dimensional(rng):
    size, dimensions = rng.integers(600, 2200), rng.choice([8, 30, 100])
    centres = rng.normal(size=(rng.integers(1, 12), dimensions)) * rng.uniform(0, 1.5)
    points = centres[rng.integers(len(centres), size=size)] + rng.normal(size=(size, dimensions))
    return neighbour_graph(points, rng.integers(5, 20))


def pendants(rng):
    """A grid with small clusters hung on it, whose eigenvalues lie among the grid's own."""
    side, count = rng.integers(25, 45), rng.integers(4, 40)
    first, second = grid_edges((side, side), [(0, 1), (1, 0)])
    heads = side**2 + 2 * np.arange(count)
    hangers = 10 ** rng.uniform(0.5, 2, count) / side**2
    first = np.r_[first, heads, heads]
    second = np.r_[second, heads + 1, rng.integers(side**2, size=count)]
    return from_edges(heads[-1] + 2, first, second, np.r_[np.ones(len(first) - count), hangers])


KINDS = [photo_crop, pieces, hubs, photo_crop, path, volume, photo_crop, high_dimensional, pendants]


def hard_graph(seed):
    kind = KINDS[seed % len(KINDS)]
    return kind.__name__, sp.csr_array(kind(np.random.default_rng(seed)))


def dense_values(graph, count):
    root = np.sqrt(graph.sum(axis=1))
    normalised = np.eye(len(root)) - graph.toarray() / root / root[:, None]
    with single_threaded_blas():  # On busy cores, its threads wait for each other.
        return scipy.linalg.eigh(normalised, eigvals_only=True, subset_by_index=(1, count))


def excess(values, truth):
    """The worst error over its allowance, 1e-3 |mu| + 1e-12. Above 1 is a miss."""
    return float(np.max(np.abs(values - truth) / (1e-3 * np.abs(truth) + 1e-12)))
