"""What each click means to the segmenter by itself, and the order in which clicks are heard."""

import numpy as np
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array
from popout.evidence.object_model.judges import depths, judged, scores, to_border
from popout.evidence.object_model.prompts import Hints, cell, listed
from popout.evidence.object_model.proposals import proposed
from popout.scenes.segmenter import Prompt, Segmenter

_MOST_CLICKS = 40  # That the model is asked about one by one.
_JUDGES = ("middle", "apart", "remote")


def clicked_thing(segmenter: Segmenter, hints: Hints, click: int) -> Array:
    """The logits that the place numbered `click` would give as the only hint."""
    alone = hints.alone(hints.marks[click])
    prompt = Prompt(listed(alone.places))
    return judged(*proposed(segmenter, [prompt]), prompt, alone)


def urgencies(segmenter: Segmenter, hints: Hints) -> Array:
    """Marks have no order, but people mend the largest error first, and last click near edges. So
    each click gets its depth in the thing that it lies on, as far as the other side's marks leave
    room. Strokes come before them, and so does the click that named the figure."""
    urgency, things = np.where(hints.is_click, 1, np.inf), {}
    clicks = np.flatnonzero(hints.is_click)
    if len(clicks) < 2:
        return urgency
    for click in clicks[:: 1 + len(clicks) // _MOST_CLICKS]:
        within = depths(clicked_thing(segmenter, hints, click) > 0)
        room = cdist(hints.places[[click]], hints.places[hints.signs != hints.signs[click]])
        urgency[click] += room.min(initial=within[cell(hints.places[click])])
        if hints.signs[click] > 0:
            things[click] = within
    if things:
        urgency[_opening(things, hints, urgency)] = np.inf
    return urgency


def _opening(things: dict[int, Array], hints: Hints, urgency: Array) -> int:
    """The click that lies by itself in the middle of its thing, with the others near that thing's
    outline. Depth alone would choose a late click that slipped off a toy onto the lawn."""
    rows = []
    for click, within in things.items():
        others = hints.places[hints.is_click & (np.arange(len(urgency)) != click)]
        rows.append(
            (
                np.log(urgency[click] / (within.max() + 1)),
                np.log1p(cdist(hints.places[[click]], others).min()),
                -np.log1p(to_border(within > 0, others) / urgency[click]).sum(),
            )
        )
    return list(things)[scores(dict(zip(_JUDGES, np.transpose(rows), strict=True))).argmax()]
