"""A ground stroke through a box's figure says that another thing in the box was meant."""

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.object_model.judges import (
    along_sides,
    areas,
    centrality,
    crispness,
    depths,
    obedience,
    voted,
    within,
)
from popout.evidence.object_model.prompts import Hints, listed
from popout.evidence.object_model.proposals import CRISP, SURE, proposed
from popout.scenes.segmenter import Prompt, Segmenter

_GUTTED = 1 / 3  # Of the first figure: a stroke that takes less only trims it.
_CENTRAL = 0.5  # Of a figure's depth: so does one that stays nearer to its outline.
_SIZEABLE = 0.15  # Of the first figure: the least that a rival has.
_BOXED = 0.8  # Of a rival. What lies behind the things runs on past their box.
_LOOKS = 6


def rival(segmenter: Segmenter, first: Array, rest: Array, hints: Hints) -> Array | None:
    """The logits of the best thing in the box, if the strokes left too little of the `first` figure
    to trust. The `rest` may be scraps of the struck thing, but stands in the vote."""
    box, strokes = hints.box, hints.strokes(-1)
    if box is None or not len(strokes) or len(hints.strokes(1)):
        return None
    struck, area = (first > 0) & (rest <= 0), np.count_nonzero(first > 0)
    if np.count_nonzero(struck) <= _GUTTED * area:
        if centrality(first > 0, strokes) < _CENTRAL or not hints.held_by(rest > 0, -1):
            return None
        struck = first > 0  # The model knows no part of it under the stroke.
    things = _things_in(segmenter, box, struck, rest > 0)
    masks = things > 0
    is_rival = (crispness(things) > CRISP) & (areas(masks) > _SIZEABLE * area)
    is_rival &= areas(within(box, masks & ~struck)) > _BOXED * areas(masks)
    is_rival &= [not hints.held_by(mask, -1) for mask in masks]
    if not is_rival.any():
        return None
    options = np.concatenate([rest[None], things[is_rival]])
    masks = options > 0
    traits = {
        "distinct": crispness(options),
        "large": np.log(areas(masks)),
        "edges": -along_sides(within(box, masks)).mean(axis=0),
    }
    chosen = voted(options, traits | obedience(masks, hints), True)
    return chosen if (chosen > 0).any() else None


def _things_in(segmenter: Segmenter, box: Array, struck: Array, rest: Array) -> Array:
    """Each look goes to the middle of what no other has explained, and first to the `rest`."""
    unseen, found = np.zeros_like(struck), [np.full((1, *struck.shape), -SURE, np.float32)]
    within(box, unseen)[:] = ~within(box, struck)
    for look in range(_LOOKS):
        if (room := depths(unseen & (rest | (look > 0)))).any():
            place = np.argwhere(room == room.max())[:1]
            things, expected = proposed(segmenter, [Prompt(listed(place))])
            unseen &= (things[expected.argmax()] <= 0) & (room < room.max() - 1)
            found.append(things)
    return np.concatenate(found)
