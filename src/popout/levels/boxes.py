"""Several boxes are solved one at a time, and give one figure each."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.bias.bias import covers
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.levels.sketch import spread_over
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.scenes.image import Image, connected_parts
from popout.scenes.scene import Scene

_SLIVER = 2  # Blocks to each side.
_SPECK = 0.02  # Of a box's figure.
_DECIDED = 20  # More than any two claims differ by.


def by_box(problem: Problem, solve: Callable[[Problem], Outcome]) -> Outcome:
    """A figure mark speaks for the box whose middle is nearest, among those that hold it."""
    if not problem.boxes:
        return solve(problem)
    scene = problem.nodes
    assert isinstance(scene, Scene)
    x, y = scene.node_plane("a box")
    inside = np.array([covers(box, x, y) for box in problem.boxes])
    if len(inside) == 1:
        return solve(replace(problem, fence=~inside[0]).with_pins(~inside[0] * np.uint8(GROUND)))
    nearness = inside * np.array(
        [
            np.exp(
                -(((2 * x - x0 - x1) / (x1 - x0)) ** 2 + ((2 * y - y0 - y1) / (y1 - y0)) ** 2) / 4
            )
            for x0, y0, x1, y1 in problem.boxes
        ]
    )
    found = []
    for place, within in enumerate(inside):
        own = problem.pinned_to(FIGURE) & (nearness.argmax(axis=0) == place)
        pins = np.where(own, FIGURE, GROUND * (problem.pinned_to(GROUND) | ~within))
        alone = replace(problem, pins=pins, fence=~within, selects=bool(own.any()))
        alone = replace(alone, together=problem.together[within[problem.together].all(axis=1)])
        found.append(solve(alone.without_clashes()))
    signs = np.array([np.where(each.labels == FIGURE, 1, -1) for each in found])
    margins = signs * np.array([each.confidence + 1e-9 for each in found])
    # Where two figures overlap, the smaller box and the nearer middle have the say.
    claims = (
        4 * signs
        + 0.1 * margins
        + 2 * nearness
        + 3 * (inside.sum(axis=1, keepdims=True) / inside.sum(axis=1).min()) ** -0.5
    )
    if isinstance(scene, Image) and len(scene.shape) == 2:
        owners = np.where(signs.max(axis=0) > 0, claims.argmax(axis=0) + 1, 0)
        nearest = _without_slivers(scene, signs > 0, owners, problem.pinned_to(FIGURE))
        takes = inside & (nearest == np.arange(len(inside))[:, None] + 1)
        claims += _DECIDED * takes
        margins[:, (owners > 0) & ~takes.any(axis=0)] = -1  # What a box cut off from its thing.
    ends = np.where(signs.max(axis=0) > 0, claims.argmax(axis=0), -1)[problem.together]
    for pair in problem.together[(ends >= 0).all(axis=1) & (ends[:, 0] != ends[:, 1])][:1]:
        raise InputError(
            f"contradictory hints: {problem.listed(pair)} must-linked, but in the "
            "figures of two boxes"
        )
    changes = [each.corrected for each in found if each.corrected is not None]
    return replace(
        Outcome.of_saliency(margins.max(axis=0), 0.0),
        claims=claims.T,
        corrected=np.any(changes, axis=0) if changes else None,
    )


def _without_slivers(scene: Image, figures: Array, owners: Array, is_marked: Array) -> Array:
    """Each block's box, counted from 1. A figure and one that is part of it never quite agree on
    their outline, which leaves the first with slivers and specks along the other. Those go to the
    nearest figure, as does the ground, since the borders will still move."""
    grid, marked = scene.scatter(owners), scene.scatter(is_marked)
    kept = grid.copy()
    for box in np.unique(owners[owners > 0]):
        own = grid == box
        beside = spread_over(_stout(scene.scatter(figures[box - 1]) & ~own), 2 * _SLIVER)
        parts = connected_parts(own & (_stout(own) | ~beside))
        is_lost = np.bincount(parts.ravel()) < _SPECK * np.count_nonzero(own)
        is_lost &= np.bincount(parts[beside], minlength=len(is_lost)) > 0
        is_lost[parts[marked]], is_lost[0] = False, True
        # A figure that is thin all over is no sliver.
        if np.count_nonzero(lost := own & is_lost[parts] & ~marked) < np.count_nonzero(own) / 2:
            kept[lost] = 0
    nearest = ndimage.distance_transform_edt(kept == 0, return_distances=False, return_indices=True)
    return scene.gather(kept[tuple(nearest)], "the boxes")


def _stout(mask: Array) -> Array:
    return spread_over(spread_over(mask, _SLIVER, np.minimum), _SLIVER)
