"""Marks that go against the segmenter's figure mend it, one at a time and the most urgent first.

Each mends only the part that it lies in, and only towards its own side.
"""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.object_model.changes import Change
from popout.evidence.object_model.clicks import clicked_thing
from popout.evidence.object_model.judges import areas, crispness, to_border
from popout.evidence.object_model.prompts import Hints, cell, listed
from popout.evidence.object_model.proposals import CRISP, proposed
from popout.scenes.segmenter import Prompt, Segmenter

_MOST_PROMPTS, _MOST_MENDS = 12, 60
_SMALL = 0.15  # Of the figure.
_SHARED = 0.1  # Of a separate thing: the most that lies in the figure.


def mended(
    segmenter: Segmenter,
    logits: Array,
    prompt: Prompt,
    spare: tuple[Array, Array],
    hints: Hints,
    urgency: Array,
) -> Array:
    """`prompt` led to `logits`, and `spare` are the proposals that it gave."""
    is_heard, prompt = np.zeros(len(hints.places), bool), replace(prompt, earlier=logits.tobytes())
    is_first = (hints.places[:, None] == np.reshape(prompt.figure, (-1, 2))).all(axis=2).any(axis=1)
    for step in range(_MOST_MENDS):
        shown = logits > 0
        is_wrong = shown[cell(hints.places)] != (hints.signs > 0)
        if not len(wrong := np.flatnonzero(is_wrong & ~is_heard)):
            break
        distances = to_border(shown, hints.places[wrong])
        turn = np.argmax(np.minimum(distances, urgency[wrong]) + 0.1 * distances)
        mark, depth = wrong[turn], float(distances[turn])
        sign, place, is_heard[mark] = int(hints.signs[mark]), hints.places[mark], True
        # Clicks whose turn has not come have no say, so a further one leaves the steps before it.
        known = hints.only(is_heard | is_first | ~hints.is_click)
        change, asked = Change(logits, known, place, sign, depth), _with_place(prompt, place, sign)
        if sign > 0 and change.is_far and hints.is_click[mark]:
            # Asked for two things at once, the model adds what lies between them or is like them.
            thing = clicked_thing(segmenter, hints, mark)[None]
            if _is_separate(thing, shown) and not hints.held_by(thing[0] > 0, -1):
                change.offer(thing, np.ones(1))
        if step < _MOST_PROMPTS and not change.options:
            # The things under the mark; the figure asked for again; and its first proposals.
            change.offer(*proposed(segmenter, [Prompt(listed(place[None]))]))
            figures, expected = proposed(segmenter, [asked])
            change.offer(sign * figures, expected)
            change.offer(sign * spare[0], spare[1], may_collapse=True)
        logits = change.made()
        # Later prompts leave small mends out, so that their order does not matter.
        if np.count_nonzero(shown != (logits > 0)) > _SMALL * shown.sum():
            prompt = replace(asked, earlier=logits.tobytes())
    return logits


def _is_separate(thing: Array, shown: Array) -> bool:
    shared = areas((thing > 0) & shown) / areas(thing > 0)
    return crispness(thing).item() > CRISP and shared.item() < _SHARED


def _with_place(prompt: Prompt, place: Array, sign: int) -> Prompt:
    if sign > 0:
        return replace(prompt, figure=listed(np.array([*prompt.figure, place])))
    return replace(prompt, ground=listed(np.array([*prompt.ground, place])))
