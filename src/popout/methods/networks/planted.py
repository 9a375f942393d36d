"""How well a planted partition explains a network: edges fall between nodes by their degrees, at
one rate between groups, and within them at another or at one for each (Zhang and Peixoto, 2020)."""

import numpy as np
from scipy.special import gammaln, kl_div

from popout.engine.arrays import Array
from popout.methods.groups.agglomeration import Agglomeration
from popout.rounding.moves import Network

_STRONGEST = 14.0  # The largest coupling that is tried.


def coupling(inner: Array | float, chance: Array | float, balance: float) -> Array:
    """The likeliest log of the rate within groups over that between. A repelling edge has the
    opposite. `inner` is the signed share of the weight within groups; `chance` is of pairs."""
    odds = (1 - chance) / np.maximum(chance, 1e-12) + 1e-12
    attraction, repulsion = (1 + balance) / 2, (1 - balance) / 2
    low, high = np.zeros(np.shape(inner)), np.full(np.shape(inner), _STRONGEST)
    for _ in range(24):
        ratio = np.exp(middle := (low + high) / 2)
        is_under = attraction * ratio / (ratio + odds) - repulsion / (ratio * odds + 1) < inner
        low, high = np.where(is_under, middle, low), np.where(is_under, high, middle)
    return high


def likeliest_resolution(groups: Network) -> float:
    """The one at which raising the modularity raises the likelihood (Newman, 2016)."""
    strength = float(coupling(groups.modularity(0), chance := groups.chance, groups.balance))
    rises = np.expm1([strength, -strength])
    shares = np.array([1 + groups.balance, 1 - groups.balance]) / 2
    return float(max(shares @ (rises / (1 + rises * chance)) / strength, 0))


def edge_unit(network: Network) -> float:
    """The weight that counts as one edge: the variance of the pairs' weights over their mean."""
    total, shares = network.total, network.volumes / network.total
    squares = (shares @ shares) ** 2 - (shares**4).sum()
    products = shares @ (network.edges @ shares) / total
    variance = network.squares - max(products, 0) ** 2 / (squares + 1e-300)
    return float(total * max(variance, 1e-3 * network.squares))


def savings(tree: Agglomeration, unit: float) -> Array:
    """Before each merge and after the last: the nats by which the groups shorten a description of
    the network, their own description paid for. Chance alone all but never saves any."""
    network, (inner, chance) = tree.network, tree.shares()
    strength = coupling(inner, chance, network.balance)
    gains = strength * inner
    for sign in (1, -1):
        gains -= (1 + sign * network.balance) / 2 * np.log1p(chance * np.expm1(sign * strength))
    size, counts = network.sizes.sum(), np.arange(network.size, 0, -1)
    joined = gammaln(tree.sizes.sum(axis=1) + 1) - gammaln(tree.sizes + 1).sum(axis=1)
    labelling = gammaln(size + 1) - gammaln(network.sizes + 1).sum() - np.r_[0, joined.cumsum()]
    sizes = gammaln(size) - gammaln(counts) - gammaln(size - counts + 1)
    edges = network.total / unit / 2
    if network.balance == 1:
        own = _with_own_rates(tree, inner, chance) - counts * np.log1p(edges / counts) / edges
        gains = np.maximum(gains, own)
    return edges * gains - labelling - sizes + gammaln(counts + 1) - np.log1p(edges)


def _with_own_rates(tree: Agglomeration, inner: Array, chance: Array) -> Array:
    """The gain for each edge. A large sparse group beside small dense ones needs this. The rates
    are free, so a group that is held at chance gives the others nothing."""
    network = tree.network

    def gain(inside: Array, volumes: Array) -> Array:
        expected = (volumes / network.total) ** 2 + 1e-300
        return kl_div(np.maximum(inside / network.total, expected), expected)

    insides = tree.volumes - tree.cuts
    joined = gain(insides.sum(axis=1) + 2 * tree.bonds, tree.volumes.sum(axis=1))
    steps = joined - gain(insides, tree.volumes).sum(axis=1)
    within = gain(network.inner, network.volumes).sum() + np.r_[0, steps.cumsum()]
    between = kl_div(np.maximum(1 - inner, 0), np.maximum(1 - chance, 1e-12))
    return (within + between) * (inner > chance)
