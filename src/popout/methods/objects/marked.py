"""The objects that figure marks point at, where nothing was found that would be kept.

Each is the best level set around its mark, among the pixels that no kept object has. So it adds one
to the count, and its neighbours stay as they were.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.methods.objects.roundness import moments, roundness, typical_size
from popout.methods.objects.specks import Candidates, on_merit
from popout.methods.objects.traits import Traits, traits_of
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.scenes.image import connected_parts
from popout.scenes.patch import Patch, free_borders, patch_of
from popout.scenes.tiling import corner, widened

_REACH = {2: 5.0, 3: 2.5}  # In typical radii. It lies within a patch's margin.
_LONG = 3.5  # The length of a mark, in typical radii.
_LEVELS = 14
_LIMB = 0.6  # What is thinner than this share of the body is cut off, as a neighbour's halo is.
_RING = 0.65  # A roundness. What has less runs round a neighbour.
_LARGE = 2.0  # In typical objects. Beyond this, size counts against an outline.
_SURE = 0.5  # The least leaning within an outline.


def widening_marks(problem: Problem, found: Array) -> Array:
    """The figure marks that widen clumps, which are then cut as usual: those that lie partly on
    what was `found`, and those that are long enough to cross several objects."""
    if not (is_marked := problem.pinned_to(FIGURE).reshape(found.shape)).any():
        return is_marked
    marks, steps = connected_parts(is_marked), patch_of(problem).steps
    sides = np.array([[s.stop - s.start for s in box] for box in ndimage.find_objects(marks)])
    long = np.flatnonzero(np.linalg.norm(sides * steps, axis=1) > _LONG) + 1
    return np.isin(marks, np.r_[long, marks[is_marked & found]])


def with_marked(problem: Problem, found: Outcome | None) -> Outcome:
    """Each of the other figure marks gets an object of its own."""
    assert found is not None and found.saliency is not None
    patch = patch_of(problem)
    if not (is_marked := problem.pinned_to(FIGURE).reshape(patch.shape)).any():
        return found
    labels, leaning = (each.reshape(patch.shape).copy() for each in (found.labels, found.saliency))
    marks, is_taken = connected_parts(is_marked), _are_kept(problem, found)[labels]
    is_free = patch.kept & ~is_taken & ~problem.pinned_to(GROUND).reshape(patch.shape)
    waiting = is_marked & is_free & ~widening_marks(problem, is_taken)
    reach = np.ceil(_REACH[labels.ndim] / patch.steps).astype(int).tolist()
    while waiting.any():
        checkpoint("outlining marked objects")
        seed = np.unravel_index(np.where(waiting, patch.smooth, -np.inf).argmax(), patch.shape)
        box, at = widened(tuple(slice(n, n + 1) for n in seed), reach, patch.shape)
        around = _Around(patch, patch.smooth[box], is_free[box], corner(at))
        dropped = (labels[box] == labels[seed]) & (labels[seed] > 0) & is_free[box]
        own = max(dropped, *around.outlines(), key=around.score)
        own |= (marks[box] == marks[seed]) & waiting[box]
        labels[box][own], leaning[box][own] = labels.max() + 1, leaning[box][own].clip(_SURE)
        waiting[box] &= ~own
        is_free[box] &= ~own
    return replace(found, labels=labels.ravel(), saliency=leaning.ravel())


def _are_kept(problem: Problem, found: Outcome) -> Array:
    """By label."""
    traits = Traits(*(each[1:] for each in traits_of(problem, found)))
    sizes = np.bincount(found.labels)[1:]
    return np.r_[False, on_merit(Candidates(traits, sizes, None, patch_of(problem).is_taught))[0]]


def _roundness(region: Array) -> float:
    return roundness(moments(region * 1))[1]


@dataclass(frozen=True)
class _Around:
    """The pixels near a `seed`."""

    patch: Patch
    heights: Array
    is_free: Array
    seed: tuple[int, ...]

    def _distances(self, region: Array) -> Array:
        return ndimage.distance_transform_edt(~region, self.patch.steps)

    def outlines(self) -> Iterator[Array]:
        """The seed alone, and the level sets that hold it, without their holes and thin limbs."""
        alone = np.zeros_like(self.is_free)
        alone[self.seed] = True
        yield alone
        to_seed, ground = self._distances(alone), np.quantile(self.heights[self.is_free], 0.2)
        for level in np.linspace(ground, self.heights[self.seed], _LEVELS + 2)[1:-1]:
            parts = ndimage.label((self.heights > level) & self.is_free)[0]
            own = ndimage.binary_fill_holes(parts == parts[self.seed]) & self.is_free
            if not parts[self.seed] or own.all():
                continue
            # The body is the largest ball that holds the seed.
            depths = self._distances(~own)
            centre = (depths * (to_seed <= depths)).argmax()
            cores = ndimage.label(depths > (width := _LIMB * depths.flat[centre]))[0]
            own &= (
                self._distances(cores == cores.flat[centre]) <= width + self.patch.steps.min() / 2
            )
            if own[self.seed] and _roundness(own) > _RING:
                yield own

    def score(self, own: Array) -> float:
        """High for a long, steep and round border on the ground."""
        if not own.any():
            return -np.inf
        sides = np.where(own, 1, 2 * ~self.is_free)
        faces, free, fall = (each[1] for each in free_borders(sides, self.heights))
        size = own.sum() / typical_size(self.patch)
        border = fall * np.sqrt(free / max(faces, 1) * size ** (1 / own.ndim))
        return float(border * _roundness(own) ** 4 / max(size / _LARGE, 1))
