"""The objects that figure marks point at, where nothing was found that would be kept.

Each is the best outline around its mark, among the pixels that no kept object has. So it adds one
to the count, and its neighbours stay as they were.
"""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.methods.objects.basins import cut_at_necks, soft_rises
from popout.methods.objects.outlines import Around
from popout.methods.objects.search import SearchedPatch, searched_patch
from popout.methods.objects.specks import Candidates, on_merit
from popout.methods.objects.traits import Traits, traits_of
from popout.methods.objects.widening import brush_paths, widening_marks
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.scenes.blur import blurred
from popout.scenes.image import connected_parts
from popout.scenes.patch import grain_of, left_by_blur
from popout.scenes.tiling import Tile, corner, widened

_REACH = {2: 5.0, 3: 2.5}  # In typical radii. It lies within a patch's margin.
_FURTHER = 2.5  # A factor on that, for an object that shows no whole outline within it.
_SURE = 0.5  # The least leaning within an outline.
_BARE = 0.6  # A piece with this share under marks is little more than those.
_ONWARD = 0.5  # In typical radii. A mark that goes so far past an outline may enter another.


def with_marked(problem: Problem, found: Outcome | None) -> Outcome:
    """Each figure mark that widened nothing gets an object of its own."""
    assert found is not None and found.saliency is not None
    patch = searched_patch(problem)
    if not (is_marked := problem.pinned_to(FIGURE).reshape(patch.shape)).any():
        return found
    before, is_kept = found.labels.reshape(patch.shape), _are_kept(problem, patch, found)
    labels, leaning = before.copy(), found.saliency.reshape(patch.shape).copy()
    is_free = patch.kept & ~is_kept[before] & ~problem.pinned_to(GROUND).reshape(patch.shape)
    shares = np.bincount(found.labels, is_marked.ravel()) / np.bincount(found.labels).clip(1)
    is_bare = (shares > _BARE)[before]
    waiting = is_marked & is_free & (is_bare | ~widening_marks(problem, is_kept[before]))
    marks = connected_parts(is_marked)
    paths = brush_paths(marks, patch.steps)
    while waiting.any():
        checkpoint("outlining marked objects")
        seeds = np.flatnonzero(waiting & paths if (waiting & paths).any() else waiting)
        seed = np.unravel_index(seeds[patch.smooth.flat[seeds].argmax()], patch.shape)
        box, around, own = _outlined(patch, seed, is_free, labels)
        near = marks[box] * waiting[box]
        if patch.search.split:
            own = _seeds_piece(around, own, near * paths[box], patch.search.uncut_size)
        own = own | _rest_of_marks(around, own, near, paths[box])
        labels[box][own], leaning[box][own] = labels.max() + 1, leaning[box][own].clip(_SURE)
        waiting[box] &= ~own
        is_free[box] &= ~own
    if not patch.search.split:
        clumps = connected_parts((labels > 0) & ~is_free)
        labels = np.where(clumps, labels.max() + clumps, labels)
    return replace(found, labels=labels.ravel(), saliency=leaning.ravel())


def _are_kept(problem: Problem, patch: SearchedPatch, found: Outcome) -> Array:
    """By label."""
    traits = Traits(*(each[1:] for each in traits_of(problem, found)))
    sizes = np.bincount(found.labels)[1:] * patch.block
    candidates = Candidates(traits, sizes, patch.search, patch.is_taught)
    return np.r_[False, on_merit(candidates)[0]]


def _outlined(
    patch: SearchedPatch, seed: tuple[int, ...], is_free: Array, labels: Array
) -> tuple[Tile, Around, Array]:
    """A box, and the seed's object in it. If nothing stands out nearby, the object may be far
    larger than its kind, or sunk in the ground; failing that, it is the seed alone."""
    for factor, sign in ((1, 1), (_FURTHER, 1), (1, -1)):
        reach = np.ceil(factor * _REACH[labels.ndim] / patch.steps).astype(int).tolist()
        box, at = widened(tuple(slice(n, n + 1) for n in seed), reach, patch.shape)
        arounds = [Around(patch, sign * patch.smooth[box], patch.noise, is_free[box], corner(at))]
        if patch.is_taught:  # A model that missed the object may not show it at all.
            arounds.append(_by_colour(arounds[0], patch.pixels[box]))
        earlier = (labels[box] == labels[seed]) & (labels[seed] > 0) & is_free[box]
        around, own = max(
            ((each, each.best(earlier)) for each in arounds),
            key=lambda found: -np.inf if found[1] is None else found[0].score(found[1]),
        )
        if own is not None and (factor > 1 or not _runs_out(own, box, patch.shape)):
            return box, around, own
    return box, around, around.alone


def _by_colour(around: Around, pixels: Array) -> Around:
    """With heights that run from the ground's colour, at 0, to the seed's, at 1."""
    smooth = np.stack(
        [blurred(each, np.ones(each.ndim)) for each in np.moveaxis(pixels, -1, 0)], -1
    )
    own, ground = smooth[around.seed], np.median(smooth[around.is_free], axis=0)
    way = (own - ground) / (np.sum((own - ground) ** 2) + 1e-9)
    noise = left_by_blur(grain_of(pixels @ way), np.ones(around.is_free.ndim))
    return replace(around, heights=np.clip((smooth - ground) @ way, -0.2, 1.2), noise=noise)


def _seeds_piece(around: Around, own: Array, marks: Array, uncut_size: float) -> Array:
    """An outline is cut at its necks. A dip in height may be an object's own texture, so it counts
    only where there are several `marks`."""
    rises = np.ones(own.shape)
    if len(np.setdiff1d(marks[own], 0)) > 1:
        rises = soft_rises(around.patch, around.heights, around.ground)
    pieces = cut_at_necks(around.patch, own, rises, uncut_size)
    return pieces == pieces[around.seed]


def _runs_out(own: Array, box: Tile, shape: tuple[int, ...]) -> bool:
    """Whether it meets a side of the box that is not the patch's."""
    return any(
        (span.start > 0 and own.take(0, axis).any()) or (span.stop < n and own.take(-1, axis).any())
        for axis, (span, n) in enumerate(zip(box, shape, strict=True))
    )


def _rest_of_marks(around: Around, own: Array, marks: Array, paths: Array) -> Array:
    """What the outline leaves of the numbered `marks` that aim at it, unless that is on another
    object, which is then outlined in its turn."""
    aimed = np.r_[marks[around.seed], marks[own & paths]]
    rest = np.isin(marks, aimed[aimed > 0]) & ~own
    if not rest.any() or own.sum() == 1:
        return rest
    is_high = around.heights > np.quantile(around.heights[own], 0.1)
    parts = connected_parts(rest)
    return rest & ~np.isin(parts, parts[rest & paths & is_high & (around.distances(own) > _ONWARD)])
