"""The classes that a pixel near a border may take, and how well each one's colours suit it."""

import itertools

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.engine.sparse import from_pairs
from popout.engine.threads import each_chunk
from popout.levels.sketch import Sketch

CANDIDATES = 4  # The most classes that one pixel chooses among.


def colour_votes(sketch: Sketch, blocks: Array, colours: Array) -> tuple[Array, Array]:
    """For pixels in these `blocks`, (pixels, axes): up to four classes nearby, or 0, and their
    shares of 1 / distance^2 to the nearest tint that each has there."""
    ndim = sketch.labels.ndim
    ways = np.array(
        [
            way
            for way in itertools.product((-1, 0, 1), repeat=ndim)
            if 0 < np.abs(way).sum() <= 4 - ndim
        ]
    )
    lengths = {1, sketch.reach, 2 * sketch.reach, 4 * sketch.reach}
    offsets = np.pad(
        np.concatenate([0 * ways[:1], *(n * ways for n in sorted(lengths))]),
        ((0, 0), (3 - ndim, 0)),
    )
    lift = (None,) * (3 - ndim)
    grids = (np.ascontiguousarray(each[lift]) for each in (sketch.labels, sketch.tints))
    classes, votes = (
        np.zeros((len(blocks), CANDIDATES), np.int32),
        np.zeros((len(blocks), CANDIDATES)),
    )
    places = np.ascontiguousarray(np.pad(blocks, ((0, 0), (3 - ndim, 0))))
    each_chunk(_vote, len(blocks), colours, places, offsets, *grids, classes, votes)
    return classes, votes


def slots_of(classes: Array) -> Array:
    """A column, from 1, for each class, such that no pixel has two candidates in one column.

    So a few columns serve any number of classes.
    """
    slots = np.zeros(classes.max() + 1, np.int32)
    present = np.flatnonzero(np.bincount(classes.ravel())[1:]) + 1
    if len(present) <= 8:
        slots[present] = np.arange(len(present)) + 1
        return slots
    pairs = np.concatenate(
        [classes[:, pair] for pair in itertools.combinations(range(CANDIDATES), 2)]
    )
    one, other = pairs[pairs.all(axis=1)].T
    meetings = from_pairs(len(slots), one, other, 1.0)
    for each in present:
        taken = set(slots[meetings.indices[meetings.indptr[each] : meetings.indptr[each + 1]]])
        slots[each] = next(slot for slot in itertools.count(1) if slot not in taken)
    return slots


@kernel
def _vote(
    start: int,
    stop: int,
    colours: Array,
    places: Array,
    offsets: Array,
    labels: Array,
    tints: Array,
    classes: Array,
    votes: Array,
) -> None:
    depth, height, width = labels.shape
    for i in range(start, stop):
        for k in range(len(offsets)):
            z = min(max(places[i, 0] + offsets[k, 0], 0), depth - 1)
            y = min(max(places[i, 1] + offsets[k, 1], 0), height - 1)
            x = min(max(places[i, 2] + offsets[k, 2], 0), width - 1)
            label, slot = labels[z, y, x], 0
            while slot < CANDIDATES and classes[i, slot] != 0 and classes[i, slot] != label:
                slot += 1
            if label and slot < CANDIDATES:
                square = 1e-6
                for channel in range(colours.shape[1]):
                    square += (colours[i, channel] - tints[z, y, x, channel]) ** 2
                classes[i, slot], votes[i, slot] = (
                    label,
                    max(votes[i, slot], (1 if k else 2) / square),
                )
        total = 1e-300
        for slot in range(CANDIDATES):
            total += votes[i, slot]
        for slot in range(CANDIDATES):
            votes[i, slot] /= total
