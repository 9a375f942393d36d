"""What each click means to the segmenter by itself, and the order in which clicks are heard."""

import numpy as np
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array
from popout.evidence.object_model.judges import depths, judged
from popout.evidence.object_model.prompts import Hints, cell, listed
from popout.evidence.object_model.proposals import proposed
from popout.scenes.segmenter import Prompt, Segmenter

_MOST_CLICKS = 40  # That the model is asked about one by one.


def clicked_thing(segmenter: Segmenter, hints: Hints, click: int) -> Array:
    """The logits that the place numbered `click` would give as the only hint."""
    alone = hints.alone(hints.marks[click])
    prompt = Prompt(listed(alone.places))
    return judged(*proposed(segmenter, [prompt]), prompt, alone)


def urgencies(segmenter: Segmenter, hints: Hints) -> Array:
    """Marks have no order, but people mend the largest error first, and last click near edges. So
    each click gets its depth in the thing that it lies on, as far as the other side's marks leave
    room. Strokes come before them, and so does the figure's deepest and most central click."""
    urgency, claims = np.where(hints.is_click, 1, np.inf), np.zeros(len(hints.places))
    clicks = np.flatnonzero(hints.is_click)
    if len(clicks) < 2:
        return urgency
    for click in clicks[:: 1 + len(clicks) // _MOST_CLICKS]:
        within = depths(clicked_thing(segmenter, hints, click) > 0)
        room = cdist(hints.places[[click]], hints.places[hints.signs != hints.signs[click]])
        depth = room.min(initial=within[cell(hints.places[click])])
        urgency[click] += depth
        claims[click] = (hints.signs[click] > 0) * depth**2 / max(within.max(), 1)
    if claims.any():
        urgency[claims.argmax()] = np.inf
    return urgency
