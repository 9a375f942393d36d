"""COCO's run lengths: down the columns, beginning with a run of zeros."""

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError


def encoded(mask: Array, corner: tuple[int, int], shape: tuple[int, ...]) -> str:
    """For a mask whose first pixel is at `corner`, (x, y), of an image.

    Runs are written in signed groups of five bits; from the fourth on, as run[i] - run[i - 2].
    """
    x, y = np.nonzero(np.diff(mask.T, prepend=False, append=False))
    changes, counts = np.unique((x + corner[0]) * shape[0] + y + corner[1], return_counts=True)
    # A run may end at the foot of one column and go on at the head of the next.
    runs = np.diff(np.union1d(changes[counts == 1], shape[0] * shape[1]), prepend=0).tolist()
    letters = []
    for place, run in enumerate(runs):
        value = run - runs[place - 2] if place > 2 else run
        while not -16 <= value < 16:
            letters.append(48 + 32 + value % 32)
            value >>= 5
        letters.append(48 + value % 32)
    return bytes(letters).decode()


def decoded(counts: str | list[int], shape: tuple[int, ...]) -> Array:
    runs = _runs(counts) if isinstance(counts, str) else counts
    if sum(runs) != shape[0] * shape[1]:
        raise InputError("a mask's run lengths do not add up to the picture's size")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(shape, order="F")


def _runs(letters: str) -> list[int]:
    runs: list[int] = []
    value = shift = 0
    for code in (letter - 48 for letter in letters.encode()):
        value, shift = value | (code & 31) << shift, shift + 5
        if code < 32:
            value -= (code >= 16) << shift
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value = shift = 0
    return runs
