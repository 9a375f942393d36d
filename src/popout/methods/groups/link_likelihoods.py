"""How likely a division into groups makes the links."""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.sparse import membership
from popout.fitted.groups import LINK_ODDS
from popout.problem import Problem

UNLIKELIEST = 3e-4  # The least chance of any node to be in any group.
_CORRECTIVE = (0, 0.5, 0.95)  # The shares of the links that may be corrections.
_HARD_TO_FIND = 0.025  # A share of the pairs. A user seldom comes upon errors that are rarer.
_MOST_OVERLAP = 0.3


def link_likelihoods(problem: Problem, shown: Array, labels: Array, shares: Array) -> Array:
    """The log likelihood of the links as any true pairs; and if some may be corrections, picked
    because the shown groups get them wrong. A broken link is then no surprise, and speaks for a
    change only if its ends do not look like exceptions."""
    together, apart = problem.together, problem.apart
    if not len(pairs := np.r_[together, apart]):
        return np.zeros(2)
    is_apart = np.arange(len(pairs)) >= len(together)

    def chances(shares: Array) -> Array:
        same = (shares[pairs[:, 0]] * shares[pairs[:, 1]]).sum(axis=1)
        return np.where(is_apart, 1 - same + UNLIKELIEST**2, same)

    # Each link beside its chance between any two nodes, or one group would explain all.
    usual = [(np.bincount(each) ** 2.0).sum() / len(each) ** 2 for each in (labels, shown)]
    as_any = chances(shares) / np.where(is_apart, 1 - min(usual) + UNLIKELIEST, max(usual))
    is_broken = (shown[pairs[:, 0]] == shown[pairs[:, 1]]) == is_apart
    # Among many groups even one in two halves is few of all pairs, and yet plain to see.
    rare = np.where(is_apart, 1, min(LINK_ODDS.rare * usual[1] ** 1.5, 1)) * _HARD_TO_FIND
    # One exception explains all the broken links that end at it.
    shared = np.bincount(pairs[is_broken].ravel(), minlength=len(shown))[pairs].max(axis=1)
    says = np.where(is_broken, 1 / np.maximum(shared, 1), 1)

    def as_corrections(strays: float) -> float:
        mixed = (1 - strays) * shares + strays * shares.mean(axis=0)
        # Of all pairs, those that the shown groups wrongly join, or else wrongly part.
        sums = membership(shown, int(shown.max()) + 1) @ mixed / len(shown)
        errors = np.where(is_apart, usual[1], (sums.sum(axis=0) ** 2).sum()) - (sums**2).sum()
        picked = is_broken * chances(mixed) * errors / (errors + rare) ** 2
        return float(max(says @ np.log(as_any + s * (picked - as_any)) for s in _CORRECTIVE))

    # Where groups overlap much, some exceptions lie deep within them too.
    overlap = min(1 - shares.max(axis=1).mean(), _MOST_OVERLAP)
    fit = as_corrections(overlap)
    # Otherwise a merge or a new border could be found for each stray.
    if overlap < LINK_ODDS.strays:
        odds = LINK_ODDS.straying
        if is_apart[is_broken].all():
            odds += LINK_ODDS.dividing / max(is_broken.sum(), 1) ** 2
        fit = max(fit, as_corrections(LINK_ODDS.strays) - odds)
    return np.array([says @ np.log(as_any), fit])
