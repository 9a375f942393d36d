"""From classes to numbered groups of a least size."""

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.problem import Problem


def group_ids(sizes: Array, firsts: Array, named: tuple[int, ...]) -> Array:
    """Each class's id: its own if it has one, else the lowest free, by size and then position.

    `sizes` and `firsts` have an entry for label 0 and for each class.
    """
    ids = np.zeros(len(sizes), np.int32 if max(named, default=0) < 2**31 else np.int64)
    ids[1 : len(named) + 1] = named
    others = np.arange(len(named) + 1, len(sizes))
    ranked = others[np.lexsort((firsts[others], -sizes[others]))]
    ids[ranked] = np.setdiff1d(np.arange(1, len(sizes)), named)[: len(ranked)]
    return ids


def sizes_and_firsts(labels: Array, k: int) -> tuple[Array, Array]:
    """Each label's count, and where it first comes."""
    firsts = np.full(k + 1, len(labels))
    firsts[labels[::-1]] = np.arange(len(labels))[::-1]
    return np.bincount(labels, minlength=k + 1), firsts


def grow_small_groups(problem: Problem, labels: Array, min_size: int) -> Array:
    """Groups that are still too small take the nearest free nodes that others can spare."""
    movable = np.ones(problem.size, bool) if problem.pins is None else problem.pins == 0
    movable[np.r_[problem.together, problem.copies, problem.apart]] = False
    while True:
        sizes = np.bincount(labels)
        short = 1 + np.flatnonzero((sizes[1:] > 0) & (sizes[1:] < min_size))
        if not len(short):
            return labels
        label = short[sizes[short].argmin()]
        spare = np.where(np.arange(len(sizes)) > 0, sizes - min_size, 0)
        offered = np.flatnonzero(movable & (spare[labels] > 0))
        if not len(offered):
            raise InputError(
                f"found no {len(sizes) - 1} groups of {min_size} or more that obey the hints"
            )
        pulls = (problem.graph.attraction @ (labels == label) / problem.graph.degrees)[offered]
        donor = labels[offered[pulls.argmax()]]
        pulls, offered = pulls[labels[offered] == donor], offered[labels[offered] == donor]
        taken = min(
            min_size - sizes[label], spare[donor], max(1, np.count_nonzero(pulls > pulls.max() / 2))
        )
        labels[offered[np.argsort(-pulls, kind="stable")[:taken]]] = label


def named(labels: Array, names: dict[int, str]) -> Array:
    """Each label's name, or else its number, as "group 3" if some names are numbers too."""
    ids, places = np.unique(labels, return_inverse=True)
    prefix = "group " * any(map(str.isdigit, names.values()))
    texts = [names.get(id, f"{prefix}{id}" if id else "") for id in ids.tolist()]
    return np.array(texts, object)[places]
