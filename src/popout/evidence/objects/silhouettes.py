"""The shapes that stand out from a plain ground in one view."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from popout.engine.arrays import Array
from popout.evidence.objects.tangles import Fibres, fibres_of
from popout.evidence.objects.views import View
from popout.evidence.objects.votes import OUTSIDE, smoothed
from popout.evidence.objects.wholes import of_all_sizes
from popout.levels.samples import Sample
from popout.methods.objects.limbs import has_limbs, may_have_limbs
from popout.methods.objects.roundness import moments
from popout.scenes.image import connected_parts
from popout.scenes.patch import on_frame
from popout.scenes.shading import Shading

_CROWDED = 0.35  # The most of the image that they cover.
_BOLD = 6.0  # A height, in deviations of the ground.
_FAINT, LOW = 0.1, 0.25  # In contrasts: the least height of other things, and of their own feet.
_CRUMB = 0.1  # A size, over theirs.
_TRIED = 24  # Things.
_MOST = 0.55  # The share of them that need limbs.
_ROOMS, _LIKE_ROOMS = 8, 3.0  # A number, and a ratio of sizes.
_HOLLOW = 1.15  # A ring's size with its hole, over that without.
_HOST = 1.8  # The size of a thing, over that of its highlights or its shadow.


@dataclass
class Silhouettes:
    view: View
    shading: Shading
    sample: Sample

    def __post_init__(self) -> None:
        self.kept = kept = self.sample.marks > OUTSIDE / 2
        self.heights = heights = smoothed(self.view, self.sample, self.shading)[0]
        low, self.ground = np.quantile(heights[kept], [0.16, 0.5]).tolist()
        self.noise = self.ground - low
        # Where things are few and thin, Otsu's threshold would divide the ground's noise.
        least = self.ground + threshold_otsu(
            np.maximum(heights[kept] - self.ground, 2 * self.noise)
        )
        self.chosen = kept & (heights > least)
        tops = heights[self.chosen]
        self.contrast = float(np.quantile(tops, 0.7)) - self.ground if len(tops) else 0.0

    def level(self, share: float) -> float:
        return self.ground + share * self.contrast

    @cached_property
    def parts(self) -> tuple[Array, Array, Array]:
        """Their numbers and sizes, and which of them count. None do unless they lie apart, and are
        bold."""
        if self.contrast <= _BOLD * self.noise or self.chosen.sum() > _CROWDED * self.kept.sum():
            return np.zeros(self.chosen.shape, int), np.ones(1, int), np.zeros(1, bool)
        sizes = np.bincount((parts := connected_parts(self.chosen))[self.chosen])
        least = _CRUMB * np.quantile(sizes, 0.25, weights=sizes, method="inverted_cdf")
        return parts, sizes, sizes > least

    @cached_property
    def is_ragged(self) -> bool:
        """Whether most of their area is in shapes that are."""
        parts, sizes, _ = self.parts
        return bool(sizes @ may_have_limbs(moments(parts), self.sample.steps) > _MOST * sizes.sum())

    @cached_property
    def fibres(self) -> Fibres | None:
        """Long ones run off the frame, so what that cuts counts too."""
        if not self.is_ragged or self.are_a_caption or self._are_walls():
            return None
        parts, sizes, is_thing = self.parts
        some = of_all_sizes(parts, np.flatnonzero(is_thing), sizes, _TRIED)
        return fibres_of([own for _, own in some], self.sample.steps)

    @cached_property
    def things(self) -> list[Array]:
        """Some of them, each within its box."""
        parts, sizes, is_thing = self.parts
        # What the frame cuts has no shape of its own.
        is_thing = is_thing & ~np.isin(np.arange(len(sizes)), on_frame(parts))
        if sizes[ids := np.flatnonzero(is_thing)].sum() < _MOST * sizes.sum():
            return []
        # Nor has what a mask cuts, though a tight box touches the one thing in it.
        clear = np.setdiff1d(ids, parts[ndimage.binary_dilation(~self.kept)])
        ids = clear if 3 * sizes[clear].sum() > sizes[ids].sum() else ids
        return [own for _, own in of_all_sizes(parts, ids, sizes, _TRIED)]

    @cached_property
    def limbed(self) -> list[Array]:
        """Those of the things that have limbs, if most do."""
        things, steps = self.things, self.sample.steps
        sums = np.reshape([moments(own * 1)[1] for own in things], (-1, 3, 3))
        if not things or may_have_limbs(sums, steps).mean() < _MOST or self.are_a_caption:
            return []
        are_limbed = np.array([has_limbs(own, steps) for own in things])
        # An O may be a letter or a bubble, so it has half a say.
        others = compress(things, ~are_limbed)
        rings = sum(ndimage.binary_fill_holes(own).sum() > _HOLLOW * own.sum() for own in others)
        is_most = are_limbed.sum() >= _MOST * (len(things) - rings / 2)
        return list(compress(things, are_limbed & is_most))

    def _are_walls(self) -> bool:
        """Whether they enclose many rooms of like size, as mortar does. Chance leaves all sizes."""
        rooms = ndimage.label(~self.chosen)[0]
        sizes = np.delete(np.bincount(rooms.ravel()), np.r_[0, on_frame(rooms)])
        if len(sizes := sizes[sizes > _CRUMB**2 * sizes.max(initial=0)]) < _ROOMS:
            return False
        low, high = np.quantile(sizes, [0.35, 0.85])
        return bool(high < _LIKE_ROOMS * low and sizes.sum() > self.chosen.sum())

    @cached_property
    def are_a_caption(self) -> bool:
        """Whether fainter things cover more, as the cells beside a scale bar do."""
        least = max(self.ground + _BOLD * self.noise, self.level(_FAINT))
        raised = connected_parts(self.chosen | (self.kept & (self.heights > least)))
        others = (raised > 0).sum() - np.isin(raised, raised[self.chosen]).sum()
        return bool(others > self.chosen.sum())

    def holds(self, chosen: Array) -> bool:
        """Whether the `chosen` are mostly the highlights, rims or shadows of stout things."""
        parts = connected_parts(self.kept & (self.heights > self.level(LOW)))
        held, sizes = np.bincount(parts.ravel(), chosen.ravel()), np.bincount(parts.ravel())
        is_host = (held > 0) & (sizes > _HOST * held)
        is_host[np.r_[0, on_frame(parts)]] = False
        if held[is_host].sum() < (least := (1 - _MOST) * chosen.sum()):
            return False
        ids, boxes = np.flatnonzero(is_host), ndimage.find_objects(parts)
        ids = ids[np.argsort(-held[ids], kind="stable")[:_TRIED]]
        are_stout = [not has_limbs(parts[boxes[id - 1]] == id, self.sample.steps) for id in ids]
        return bool(np.average(are_stout, weights=held[ids]) * held[is_host].sum() > least)
