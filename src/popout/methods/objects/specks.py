"""Which of the things that stand out are objects, and which are specks or clutter."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from popout.engine.arrays import Array
from popout.fitted.objects import FITTED
from popout.methods.objects.search import Search
from popout.methods.objects.traits import SLENDER, Traits
from popout.problem import FIGURE, GROUND, Outcome, Places, Problem

_SHARP = 0.5  # Steepness over rise, in typical radii. A swell in the light has far less.
_PLAIN = 8.0  # The rise, over the clutter around, that neither helps nor harms the score.
_LIFT = 0.2  # Of the rise. The ground between dark letters rises too, but only to its own level.
_ROUND, _FULL_SIZE = 0.96, 0.7  # An object like this is typical in all but its height.
_STOUT, _SOLID = 2.0, 0.94  # The length over the width, and the solidity, of a compact kind.
_COMPACT, _RAGGED = 0.9, 0.79  # A roundness; and a share of the kind's.
_RODS = 4  # Fewer slender things than this are fibres.
_HAIR = 0.45  # A girth, over that of grains.
_NETWORK = 20.0  # A clump's size over that of a scrap of it.
_GLARING = 1.8  # Lettering is drawn in the purest white or black, far bolder than the objects.
_CUT_OFF = 3.0  # An object on the frame may be this many times as large as it looks.
# A mean preference; a dense one at weight 1 has 0.1. It rejects, or else adds to the score.
_DISLIKED, _LIKING = -0.03, 15.0
_BRIGHT = 0.5  # A clear object with this rise is bold.
_LEEWAY = 4  # How many times smaller than a speck a bold thing may always be.
_GAP = 2.2  # A ratio of sizes that parts two kinds.
# Two looks are 1 apart if they differ by so much in log size, log rise, roundness or a channel's
# share of the colour.
_UNLIKE = (1.4, 1.1, 0.25, 0.2)
_ALIKE = 0.5  # A figure mark brings back the dropped candidates within this distance.
_SORTED = 0.85  # Of the kept candidates: "nearly all".


@dataclass(eq=False)
class Candidates(Places):
    traits: Traits
    pixels: Array
    search: Search
    is_taught: bool

    def __post_init__(self) -> None:
        super().__init__(len(self.pixels))


def without_specks(problem: Problem, _: Outcome | None) -> Outcome:
    """FIGURE for the candidates that are objects."""
    if not problem.size:
        return Outcome(np.zeros(0, int), np.zeros(0))
    nodes = problem.nodes
    assert isinstance(nodes, Candidates)
    traits, (kept, is_large) = nodes.traits, on_merit(nodes)
    kept = _like_examples(traits, kept) & (is_large | (nodes.search.min_size is None))
    labels = np.where(traits.side > 0, traits.side, np.where(kept, FIGURE, GROUND))
    return Outcome(labels, np.ones(len(labels)))


def on_merit(nodes: Candidates) -> tuple[Array, Array]:
    """Which are kept, whatever the marks say; and which are large enough."""
    traits, min_size = nodes.traits, nodes.search.min_size
    # Glaring ones among compact objects are arrows.
    has_limbs = traits.has_limbs & (traits.has_limbs.all() | (traits.rise < _GLARING))
    sizes = np.where(
        traits.is_cut, np.maximum(np.minimum(_CUT_OFF * traits.size, 1), traits.size), traits.size
    )
    score = (
        FITTED.keep
        + FITTED.standing * np.clip(traits.standing, -1, 1)
        + FITTED.steep * np.log(np.maximum(traits.steepness, 1e-3))
        + FITTED.plain * np.log(np.clip(traits.rise / traits.clutter / _PLAIN, 0.25, 2))
        + _LIKING * np.maximum(traits.leaning - np.median(traits.leaning).clip(0), 0)
        - FITTED.ragged * (1 - traits.roundness) * ~has_limbs
        + FITTED.small * np.log(np.minimum(sizes, 1)) * (min_size is None)
        - FITTED.large * np.log(np.maximum(sizes, 1))
    )
    is_sharp = traits.steepness > _SHARP * traits.rise
    is_typical = (traits.roundness > _ROUND) & (sizes > _FULL_SIZE)
    bars = np.where(is_typical, FITTED.clear_if_typical, FITTED.clear) * traits.clutter
    is_clear = nodes.is_taught | (is_sharp & (traits.rise > bars))
    kept = ((score > 0) | is_clear) & ~traits.is_noise & (traits.leaning > _DISLIKED)
    if not nodes.is_taught:
        kept &= ~traits.is_beyond & (traits.lift > _LIFT * traits.rise)
        kept &= has_limbs | ~(_are_drawn(traits, kept, score < 0) | _are_hairs(traits, kept))
    is_bold = is_clear & (traits.rise > _BRIGHT) & (not nodes.is_taught)
    is_large = _are_large(sizes, is_bold) if min_size is None else nodes.pixels >= min_size
    return kept & is_large, is_large


def _are_drawn(traits: Traits, kept: Array, is_weak: Array) -> Array:
    """Fibres, rims, outlines and lettering, among objects that are stout and solid."""
    of_kind = kept & (traits.size > 0.5) & (traits.rise > _BRIGHT)
    of_kind = of_kind if of_kind.any() else kept
    if not of_kind.any() or np.median(traits.aspect[of_kind]) > _STOUT:
        return np.zeros_like(kept)
    roundness, solidity = (np.median(each[of_kind]) for each in (traits.roundness, traits.solidity))
    is_ragged = (traits.roundness < _RAGGED * roundness) | (traits.aspect > (_STOUT + SLENDER) / 2)
    is_ragged &= is_weak & (roundness > _COMPACT)
    is_scrap = (traits.whole > _NETWORK * traits.size) & (traits.aspect > 1.25 * _STOUT)
    is_odd = (traits.solidity < _COMPACT) | ((traits.rise > _GLARING) & (traits.size < _FULL_SIZE))
    is_letter = (traits.lettering > _GLARING) & is_odd
    is_slender = traits.aspect > SLENDER
    # Several that lie apart, and are as bold and as large as the rest, are rods and not fibres.
    is_rod = is_slender & kept & (traits.rise > _BRIGHT) & (traits.whole < 1.1 * traits.size)
    is_rod &= (traits.size > 0.15) & (traits.size < 3)
    is_rod &= is_rod.sum() >= max(_RODS, kept.sum() / 20)
    return (is_slender | is_ragged | ((solidity > _SOLID) & (is_scrap | is_letter))) & ~is_rod


def _are_hairs(traits: Traits, kept: Array) -> Array:
    """Long things that are far thinner than grains or rods, if those cover more."""
    is_grain = (
        kept & (traits.size > 0.5) & (traits.roundness > _COMPACT) & (traits.aspect < SLENDER)
    )
    if is_grain.sum() < _RODS or np.median(traits.aspect[is_grain]) <= _STOUT:
        return np.zeros_like(kept)
    is_hair = kept & (traits.girth < _HAIR * np.median(traits.girth[is_grain]))
    is_hair &= (traits.aspect > SLENDER) | (traits.roundness < _RAGGED)
    return is_hair & (traits.size[is_hair].sum() < traits.size[kept & ~is_hair].sum())


def _are_large(sizes: Array, is_bold: Array) -> Array:
    """Bold things may be smaller than a speck: a little, or as far down as their sizes go with no
    gap."""
    falling = np.sort(np.r_[_LEEWAY * FITTED.speck, sizes[is_bold & (sizes < 1)], 0])[::-1]
    is_end = (falling[:-1] > _GAP * falling[1:]) & (falling[:-1] <= _LEEWAY * FITTED.speck)
    least = min(falling[is_end.argmax()], FITTED.speck / _LEEWAY)
    return sizes >= np.where(is_bold, least, FITTED.speck)


def _like_examples(traits: Traits, kept: Array) -> Array:
    """A mark that goes against the verdict turns the candidates that look like its own. It may be
    a lone exception, so it drops others only if the marks sort nearly all into two clear kinds."""
    shares = traits.colour / (traits.colour.sum(axis=1, keepdims=True) + 1e-9)
    looks = np.column_stack([np.log(traits.size), np.log(traits.rise), traits.roundness, shares])
    looks /= np.r_[_UNLIKE[:3], _UNLIKE[3:] * shares.shape[1]]

    def distances(examples: Array) -> Array:
        return KDTree(looks[examples]).query(looks)[0] if examples.any() else np.inf + 0 * kept

    wanted, unwanted = traits.side == FIGURE, traits.side == GROUND
    to_wanted = distances(wanted)
    to_rejected = distances(unwanted & kept & (to_wanted > 1) & wanted.any())
    nearer, further = np.sort([to_wanted, to_rejected], axis=0)
    is_sorted = (nearer < 1) & (further > np.maximum(2 * nearer, 1))
    is_dropped = (to_rejected < np.minimum(to_wanted, 1)) & (
        is_sorted[kept].sum() > _SORTED * kept.sum()
    )
    is_added = distances(wanted & ~kept) < np.minimum(distances(unwanted), _ALIKE)
    # Clutter comes in every look, so ragged and tiny things resemble a marked one by chance.
    is_added &= (traits.roundness > _ROUND) & (traits.size > _LEEWAY * FITTED.speck)
    return (kept | is_added) & ~is_dropped
