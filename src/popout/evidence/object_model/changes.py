"""What one contradicted mark changes: a part that the segmenter proposes, or a disc around it."""

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array
from popout.evidence.object_model.judges import centrality, voted
from popout.evidence.object_model.prompts import Hints, cell
from popout.evidence.object_model.proposals import CLEAR, COLLAPSE, SURE
from popout.fitted.object_model import FITTED
from popout.levels.sketch import spread_over

_RIM = 2.5  # Cells. A deeper mark does not mean the thin rims by which two proposals differ.
_WIDEST = 0.35  # Of the figure's radius: the most that a mark turns without the model.
_WHOLE = 0.3  # Of the figure: a gain this large is another view of it, with its separate parts.
# Asked to drop a part, the model may keep only a speck. So what a collapse leaves has to be a first
# proposal, of which it expects this IoU.
_THING = 0.5
_FAINT = 0.15  # A change with a smaller share of clear cells is no thing of its own.
_RAGGED = 0.5  # Of the clearest change's share: one with less is a patch of the model's doubt.
_JUDGES = ("trusted", "aimed", "clear", "doubt")


class Change:
    """For a mark that lies `depth` cells on the wrong side of the figure's `logits`.

    Within it, logits are signed so that the mark's side is positive.
    """

    def __init__(self, logits: Array, hints: Hints, mark: Array, sign: int, depth: float) -> None:
        self.own, self.hints, self.mark, self.sign = sign * logits, hints, mark, sign
        self.depth, self.area = depth, int(np.count_nonzero(logits > 0)) + 1
        self.is_far = depth > _widest(self.area)
        self.options: list[Array] = []
        self.traits: list[tuple[float, ...]] = []

    def offer(self, proposals: Array, expected: Array, may_collapse: bool = False) -> None:
        """Add each proposal's part around the mark, unless it turns a mark of the other side."""
        hints, own, place = self.hints, self.own, cell(self.mark)
        for proposal, iou in zip(proposals, expected, strict=True):
            turned = core = (proposal > 0) & (own <= 0)
            if self.depth > _RIM:
                core = spread_over(spread_over(turned, 1, np.minimum), 1)
            if not core[place]:
                continue
            parts = ndimage.label(core)[0]
            part = parts == parts[place]
            is_whole = self.sign > 0 and np.count_nonzero(part) > _WHOLE * self.area
            turned = turned & (near := spread_over(core if is_whole else part, 2))
            collapses = self.sign < 0 and np.count_nonzero(turned) > COLLAPSE * self.area
            if collapses and not (may_collapse and iou > _THING):
                continue
            clear = np.mean(proposal[turned] > CLEAR)
            if not hints.held_by(turned, -self.sign) and not (self.is_far and clear < _FAINT):
                aim = np.log(centrality(turned, self.mark[None]))
                self.options.append(np.where(near, np.maximum(own, proposal), own))
                self.traits.append((iou, aim, clear, -1))

    def made(self) -> Array:
        """The figure's new logits. A mark far from the border means a thing or a part of its own,
        so it gets a disc only if the model has none to offer."""
        clear = np.array([each[_JUDGES.index("clear")] for each in self.traits])
        kept = np.flatnonzero(clear >= _RAGGED * clear.max(initial=0))
        options = [self.options[each] for each in kept]
        traits = [self.traits[each] for each in kept]
        if not (self.is_far and options):
            options, traits = [self._with_disc(self.own), *options], [(0, 0, 0, 0), *traits]
        changed = voted(
            np.array(options), dict(zip(_JUDGES, np.transpose(traits), strict=True)), self.own <= 0
        )
        if not self.is_far:
            changed = np.maximum(changed, self._with_disc(changed))
        return self.sign * changed

    def _with_disc(self, changed: Array) -> Array:
        """A mark is about as far from the true border as from the one that it contradicts."""
        own, place = self.own, cell(self.mark)
        others = cdist([self.mark], self.hints.places[self.hints.signs != self.sign])
        area = max(self.area, int(np.count_nonzero(self.sign * changed > 0)))
        radius = min(self.depth, others.min(initial=np.inf) / 2, _widest(area)) + 0.5
        rows, columns = np.ogrid[: len(own), : own.shape[1]]
        distances = np.hypot(rows - self.mark[0], columns - self.mark[1], dtype=np.float32)
        if changed[place] > 0:
            radius = min(radius, 2 * distances.min(initial=np.inf, where=changed <= 0))
        falloff = np.exp(-((distances / (FITTED.reach * radius)) ** 2))
        moved = own + 2 * np.maximum(-own[place], 0.5) * falloff
        disc = np.minimum(FITTED.disc * radius - distances, SURE / 2)
        return np.clip(np.maximum(moved, disc), -SURE, SURE).astype(np.float32)


def _widest(area: float) -> float:
    return _WIDEST * np.sqrt(area / np.pi)
