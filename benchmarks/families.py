"""Generated networks and points, with their truth, and structureless ones."""

import networkx as nx
import numpy as np
import scipy.sparse as sp
from sklearn import datasets


def from_ends(size, first, second):
    edges = sp.csr_array((np.ones(len(first), bool), (first, second)), (size, size))
    edges.setdiag(False)
    edges.eliminate_zeros()
    return (edges + edges.T).astype(float)


def block_model(size, blocks, within=12, between=4, seed=0):
    """`within` and `between` are mean degrees. The nodes are shuffled."""
    random = np.random.default_rng(seed)
    first = random.integers(size, size=int(size * (within + between) / 2), dtype=np.int32)
    steps = random.integers(1, max(blocks, 2), len(first))
    steps[: int(size * within / 2)] = 0
    second = random.integers(size // blocks, size=len(first)) * blocks + (first + steps) % blocks
    order = random.permutation(size).astype(np.int32)
    return from_ends(size, order[first], order[second]), np.argsort(order) % blocks


def lfr(mixing, seed=0, size=2000):
    """Degrees and sizes under power laws (Lancichinetti, Fortunato and Radicchi, 2008).

    Each node sends the share `mixing` of its edges anywhere outside its community.
    """
    random = np.random.default_rng(seed)

    def power_law(low, high, exponent, count):
        values = np.arange(low, high + 1.0)
        return random.choice(values, count, p=values**-exponent / (values**-exponent).sum())

    ends = power_law(40, 200, 1.5, size).cumsum()
    truth, degrees = (
        np.searchsorted(ends[ends < size - 40], np.arange(size), "right"),
        power_law(9, 50, 2.5, size),
    )
    inner = random.binomial(degrees.astype(int), 1 - mixing)
    stubs = np.repeat(np.arange(size), inner)
    stubs = stubs[np.lexsort((random.random(len(stubs)), truth[stubs]))]
    loose = random.permutation(np.repeat(np.arange(size), degrees.astype(int) - inner))
    pairs = np.concatenate([each[: len(each) // 2 * 2].reshape(-1, 2) for each in (stubs, loose)])
    return from_ends(size, *pairs.T), truth


def factions(size, count, degree=30, noise=0.05, seed=0):
    """Friends within, enemies between, and a share `noise` of the signs turned."""
    random, truth = np.random.default_rng(seed), np.arange(size) % count
    first, second = random.integers(size, size=(2, size * degree // 2))
    second[: 2 * size] = (first[: 2 * size] + count * second[: 2 * size]) % size
    is_friendly = (truth[first] == truth[second]) ^ (random.random(len(first)) < noise)
    signs = sp.csr_array(
        ((2.0 * is_friendly - 1) * (first != second), (first, second)), (size,) * 2
    )
    return signs + signs.T, truth


def flows(size, count, spread=2.0, seed=0):
    """Counts that grow with both nodes' lognormal sizes, and are four times as high within."""
    random, truth = np.random.default_rng(seed), np.arange(size) % count
    sizes, noise = random.lognormal(0, spread, size), random.lognormal(0, 0.5, (size, size))
    means = np.outer(sizes, sizes) * noise * (3 + 9 * (truth[:, None] == truth))
    upper = np.triu(random.poisson(means), 1)
    return sp.csr_array(upper + upper.T, dtype=float), truth


def blobs(centres, each, seed=0):
    """Of unit deviation."""
    truth = np.repeat(np.arange(len(centres)), each)
    centres = np.asarray(centres, float)
    return centres[truth] + np.random.default_rng(seed).normal(size=centres[truth].shape), truth


def grid(side, each, apart=5, seed=0):
    return blobs(np.indices((side, side)).reshape(2, -1).T * apart, each, seed)


def simplex(count, dimensions, each, apart, seed=0):
    """Blobs that are all equally far apart, turned at random."""
    axes = np.linalg.qr(np.random.default_rng(seed).normal(size=(dimensions, dimensions)))[0]
    return blobs(axes[:count] * apart / 2**0.5, each, seed)


def with_repeats(points, truth, times, noise, share=1.0, seed=0):
    """A `share` of the rows is measured several `times`."""
    random = np.random.default_rng([seed, 1])
    counts = np.where(random.random(len(points)) < share, times, 1)
    return random.normal(np.repeat(points, counts, axis=0), noise), np.repeat(truth, counts)


def correlations(sizes, unrelated, length, loadings=(0.6, 0.9), shared=0.0, seed=0):
    """Of series in modules, whose factors have the correlation `shared`. The `unrelated` series
    come last, as a group of their own."""
    random, count = np.random.default_rng(seed), len(sizes)
    truth = np.repeat(np.arange(count + 1), [*sizes, unrelated])
    factors = random.normal(size=(count + 1, length))
    factors = (1 - shared) ** 0.5 * factors + shared**0.5 * factors[count]
    own = (random.uniform(*loadings, len(truth)) * (truth < count))[:, None]
    noise = random.normal(size=(len(truth), length))
    return np.corrcoef(own * factors[truth] + np.sqrt(1 - own**2) * noise), truth


def spirals(arms, size, noise, seed, turns=1.0):
    """The arms are 1 apart."""
    random = np.random.default_rng(seed)
    truth, along = random.integers(arms, size=size), np.sqrt(random.uniform(0.05, 1, size))
    places = arms * turns * along * np.exp(2j * np.pi * (turns * along + truth / arms))
    return random.normal(np.c_[places.real, places.imag], noise), truth


def dashes(count, each, gap, noise, seed, axes=2):
    """Stretches of one wavy curve, 1 long, with a `gap` after each."""
    random = np.random.default_rng(seed)
    truth = np.arange(count).repeat(each)
    along = truth * (1 + gap) + random.random(len(truth))
    places = np.pad(np.c_[along, 0.4 * np.sin(along)], ((0, 0), (0, axes - 2)))
    return random.normal(places, noise), truth


def with_blob(points, truth, centre, seed):
    blob = np.random.default_rng(seed).normal(centre, 0.25, (len(points) // 3, 2))
    return np.r_[points, blob], np.r_[truth, np.full(len(blob), truth.max() + 1)]


def stout_curves(size, noise, random):
    """An arc, a ring and an S, whose bends have the radius 1."""
    along = random.uniform(-1, 1, size)
    bent = np.sign(along) * (np.exp(4.5j * along).real - 1) + 1j * np.sin(4.5 * along)
    curves = np.exp(2j * along), np.exp(1j * np.pi * along), bent
    return [random.normal(np.c_[each.real, each.imag], noise) for each in curves]


def point_families(seed):
    skewed, truth = datasets.make_blobs(
        1500, centers=[(-9, -5), (-4.5, 0), (2, 0.5)], random_state=seed
    )
    return {
        "Grids of 16 to 64 blobs, 5 deviations apart": [
            grid(side, each, seed=seed) for side, each in ((4, 50), (6, 100), (8, 60))
        ],
        "Blobs 4 deviations apart, in 2 to 5 dimensions": [
            simplex(k, k, 200, 4, seed) for k in (2, 3, 5)
        ],
        "Three blobs 3.5 deviations apart": [blobs([(0, 0), (3.5, 0), (1.75, 3)], 300, seed)],
        "Blobs in 20 to 100 dimensions": [
            simplex(*each, seed) for each in ((5, 20, 100, 6), (20, 30, 100, 7), (4, 100, 100, 8))
        ],
        "Six groups of ten in 64 dimensions": [simplex(6, 64, 10, 16, seed)],
        "Moons and rings": [
            make(size, noise=noise * share, random_state=seed, **more)
            for size, noise in ((300, 0.05), (1000, 0.1))
            for make, share, more in (
                (datasets.make_moons, 1, {}),
                (datasets.make_circles, 0.5, {"factor": 0.5}),
            )
        ],
        "Noisy moons, rings and spirals": [
            *(
                datasets.make_moons(size, noise=noise, random_state=seed)
                for size, noise in ((300, 0.1), (300, 0.13), (1000, 0.12), (1000, 0.16))
            ),
            datasets.make_circles(800, noise=0.09, factor=0.5, random_state=seed),
            spirals(2, 1000, 0.18, seed),
        ],
        "Moons that overlap": [
            datasets.make_moons(size, noise=noise, random_state=seed)
            for size, noise in ((150, 0.15), (400, 0.2), (2000, 0.2), (1000, 0.25))
        ],
        "Moons that are unequal, or beside a blob": [
            *(
                datasets.make_moons(sizes, noise=0.16, random_state=seed)
                for sizes in ((100, 300), (750, 200))
            ),
            *(
                with_blob(*datasets.make_moons(size, noise=0.18, random_state=seed), centre, seed)
                for size, centre in ((400, (3, -1.5)), (1000, (-4, 3)))
            ),
        ],
        "Few points on unequal moons": [
            datasets.make_moons(sizes, noise=noise, random_state=seed)
            for sizes in ((120, 40), (50, 200))
            for noise in (0.07, 0.1, 0.14)
        ],
        "Rings that overlap": [
            datasets.make_circles(size, noise=noise, factor=factor, random_state=seed)
            for size, noise, factor in (
                (200, 0.1, 0.5),
                (500, 0.15, 0.3),
                ((600, 300), 0.07, 0.7),
                (2000, 0.125, 0.5),
            )
        ],
        "Stretches of one curve": [
            dashes(*each, seed, axes)
            for *each, axes in (
                (2, 100, 0.15, 0.02, 2),
                (3, 30, 0.5, 0.03, 2),
                (4, 200, 0.2, 0.04, 3),
                (8, 40, 0.25, 0.02, 2),
                (3, 150, 0.3, 0.03, 10),
            )
        ],
        "Long and unequal blobs": [
            (skewed @ [[0.6, -0.6], [-0.4, 0.8]], truth),
            blobs([(0, 0), (8, 0), (0, 8)], [1000, 100, 30], seed),
        ],
        "Groups of four to six points, 10 deviations apart": [
            *(simplex(k, axes, 4, 10, seed) for k in (2, 3) for axes in (3, 8)),
            *(grid(side, each, 10, seed) for side, each in ((2, 6), (3, 5), (6, 4))),
        ],
    }


def structureless_points(seed):
    random = np.random.default_rng(seed)
    sizes = (8, 20, 60, 150, 500, 2000)
    shapes = [(size, axes) for size in sizes for axes in (1, 2, 3, 5, 10, 50)]
    draws = {
        "Gaussian": lambda shape: random.normal(size=shape) * random.uniform(0.3, 1, shape[1]),
        "Uniform": random.random,
        "Exponential": lambda shape: random.exponential(size=shape),
        "Student's t": lambda shape: random.standard_t(4, shape),
        "Lognormal": lambda shape: random.lognormal(0, 1, shape),
        "Gaussian, rounded": lambda shape: random.normal(0, 2, shape).round(),
        "Answers from 1 to 5": lambda shape: random.integers(1, 6, shape),
    }
    bent = [
        spirals(1, size, noise, seed, turns)[0]
        for size in (200, 500, 2000)
        for turns, noise in ((0.6, 0.05), (1, 0.1), (2, 0.05), (2, 0.1))
    ]
    clouds = {name: [draw(shape) for shape in shapes] for name, draw in draws.items()}
    curves = [
        dashes(length, each, 0, noise, seed, axes)[0]
        for length, each in ((3, 30), (8, 30), (5, 200))
        for noise, axes in ((0.02, 2), (0.1, 2), (0.05, 3), (0.03, 10))
    ]
    stout = [
        each
        for size, noise in ((150, 0.12), (300, 0.17), (600, 0.2), (1500, 0.25))
        for each in stout_curves(size, noise, random)
    ]
    return clouds | {"One noisy spiral": bent, "One noisy curve": curves, "One stout curve": stout}


def structureless_networks(seed):
    random, sizes = np.random.default_rng(seed), (30, 100, 300, 1000)

    def weighted(size, draw):
        upper = sp.triu(block_model(size, 1, 8, 0, seed)[0]).tocsr()
        upper.data = draw(upper.nnz)
        return upper + upper.T

    makers = {
        "Random": lambda size, step: block_model(size, 1, 4 * step, 0, seed)[0],
        "Regular": lambda size, step: nx.random_regular_graph(2 + step, size, seed),
        "Preferential attachment": lambda size, step: nx.barabasi_albert_graph(size, step, seed),
        "Random weights": lambda size, step: weighted(
            size, lambda n: random.lognormal(0, step / 2, n)
        ),
        "Random signs": lambda size, step: weighted(
            size, lambda n: random.choice([-1.0] + [1] * step, n)
        ),
        "Flows": lambda size, step: flows(size, 1, 0.7 * step, seed)[0],
        "Lattices": lambda size, step: nx.grid_graph([round(size ** (1 / step)) + seed % 3] * step),
    }
    return {
        name: [make(size, step) for size in sizes for step in (1, 2, 3)]
        for name, make in makers.items()
    }
