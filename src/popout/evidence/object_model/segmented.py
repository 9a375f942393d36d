"""What an `ObjectModel` makes of the hints, as a preference for every block of a photo."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import PIL.Image
from scipy import ndimage

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.evidence.object_model.backdrops import is_wide, subject
from popout.evidence.object_model.clicks import urgencies
from popout.evidence.object_model.judges import bounds, judged
from popout.evidence.object_model.mending import mended
from popout.evidence.object_model.prompts import Grid, Hints, cell, corners
from popout.evidence.object_model.proposals import SURE, first_prompts, proposed, redrawn
from popout.evidence.object_model.rivals import rival
from popout.evidence.object_model.strikes import struck_out
from popout.evidence.term import Term, for_figure
from popout.levels.blocks import survey
from popout.levels.sketch import spread_over
from popout.levels.tiled import Tiled
from popout.problem import FIGURE, Outcome, Problem
from popout.scenes.image import Image, connected_parts
from popout.scenes.reduction import Reduction
from popout.scenes.segmenter import Segmenter

UNTOLD = (
    "an ObjectModel has to be told what is meant: give a box, or a mark or a preference for the "
    "figure or for each group"
)
_SHOWN_PIXELS = 2048**2  # A larger photo is reduced tile by tile, to no less than a SAM reads.
_PREFERRED = 20.0  # Logits a degree: from a weight of 3, a dense preference outvotes a sure model.
_SPECK = 0.02  # Of the figure.
_SEAM = 2  # Cells to each side.


def segmenter_of(name: str, image: Tiled, coarse: Image) -> Segmenter:
    """The scene keeps it for the next call."""
    kept = coarse.remembered(_segmenters)
    if name not in kept:
        kept[name] = Segmenter(name, lambda: _picture(image, coarse))
    return kept[name]


def _segmenters(scene: Image) -> dict[str, Segmenter]:
    return {}


def _picture(image: Tiled, coarse: Image) -> PIL.Image.Image:
    if coarse.reduced_from is None:
        return PIL.Image.fromarray(coarse.picture())
    finer = survey(image, Reduction.to_fit(image.shape, image.spacing, _SHOWN_PIXELS))
    vars(finer)["levels"] = image.levels
    return PIL.Image.fromarray(finer.picture())


class Segmented(Term):
    """The other preferences are weighed into it, so it takes their place. `by_colour` gives the
    blocks that are the subject without any model or hint."""

    def __init__(
        self,
        segmenter: Segmenter,
        by_colour: Callable[[], Array],
        problem: Problem,
        found: Outcome | None,
    ) -> None:
        assert isinstance(problem.nodes, Image)
        grid = Grid(problem.nodes, segmenter.shape)
        labels = [FIGURE] if problem.is_figure else range(1, len(problem.class_ids) + 1)
        logits = [
            _logits(segmenter, Hints.of(problem, label, grid), lambda: grid.on_cells(by_colour()))
            for label in labels
        ]
        if problem.is_figure:
            self.evidence = for_figure(grid.on_blocks(logits[0]) / SURE)
        else:
            self.evidence = grid.on_blocks(_shared_out(np.dstack(logits))) / SURE

    def apply(self, problem: Problem, last: Outcome | None) -> Problem:
        return replace(problem, preference=self.evidence)


def _logits(segmenter: Segmenter, hints: Hints, by_colour: Callable[[], Array]) -> Array:
    urgency = urgencies(segmenter, hints)
    if not (prompts := first_prompts(hints, urgency)):
        raise InputError(UNTOLD)
    prompt, proposals = prompts[0], proposed(segmenter, prompts)
    logits = redrawn(segmenter, judged(*proposals, prompt, hints), prompt)
    if is_wide(hints):
        logits, prompt = subject(segmenter, logits, prompt, hints, by_colour() > 0.5)
        proposals = proposed(segmenter, [prompt])
    rest = struck_out(segmenter, logits, hints)
    if (other := rival(segmenter, logits, rest, hints)) is not None:
        rest, prompt = other, replace(prompt, box=corners(bounds(other > 0)))
        proposals = other[None], np.ones(1)
    logits = _without_specks(rest, hints)
    logits = mended(segmenter, logits, prompt, proposals, hints, urgency)
    return _without_specks(logits, hints) + _PREFERRED * hints.leaning


def _without_specks(logits: Array, hints: Hints) -> Array:
    """Islands and holes that hold no mark are the model's noise if they are tiny, and so are holes
    of which it is nowhere sure, such as a strap on a coat."""
    least = _SPECK * np.count_nonzero(logits > 0)
    for sign, share in ((1, 1), (-1, 0.25)):
        parts = connected_parts(sign * logits > 0)
        is_speck = np.bincount(parts.ravel()) < share * least
        if sign < 0:
            is_ground = _with_frame(logits < -SURE / 2)
            is_speck |= np.bincount(parts[is_ground], minlength=len(is_speck)) == 0
        is_speck[np.r_[0, parts[cell(hints.places[hints.signs == sign])]]] = False
        logits = np.where(is_speck[parts], -logits, logits)
    return logits


def _shared_out(logits: Array) -> Array:
    """What several classes claim goes to the smallest, which is in front. What none claims goes to
    the nearest of those that reach the frame most, such as sky and floor; but a seam, or what the
    others enclose, goes to the nearest of all."""
    claims = logits > 0
    if not (is_present := claims.any(axis=(0, 1))).any():
        return logits
    framing = claims[[0, -1]].sum(axis=(0, 1)) + claims[:, [0, -1]].sum(axis=(0, 1))
    is_backdrop = is_present & (framing >= framing.max() / 4)
    wide = spread_over(spread_over(~claims.max(axis=2), _SEAM, np.minimum), _SEAM)
    leftovers = connected_parts(wide)
    outside = _with_frame(spread_over(claims[..., is_backdrop].max(axis=2), 1))
    is_open = spread_over(wide & np.isin(leftovers, leftovers[outside]), _SEAM)
    for label in np.flatnonzero(is_present):
        distances = ndimage.distance_transform_edt(~claims[..., label]) / max(logits.shape)
        reaches = (is_backdrop[label] | ~is_open) & ~claims[..., label]
        logits[..., label][reaches] = -distances[reaches]
    ranks = np.argsort(np.argsort(-claims.sum(axis=(0, 1)), kind="stable"))
    return logits * np.where(claims, 1 + ranks / len(ranks), 1).astype(np.float32)


def _with_frame(mask: Array) -> Array:
    framed = mask.copy()
    framed[[0, -1]] = framed[:, [0, -1]] = True
    return framed
