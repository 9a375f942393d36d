"""Several boxes are solved one at a time, and give one figure each."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from popout.bias.bias import covers
from popout.errors import InputError
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.scenes.scene import Scene


def by_box(problem: Problem, solve: Callable[[Problem], Outcome]) -> Outcome:
    """A figure mark speaks for the box whose middle is nearest, among those that hold it."""
    if not problem.boxes:
        return solve(problem)
    scene = problem.nodes
    assert isinstance(scene, Scene)
    x, y = (scene.gather(np.broadcast_to(each, scene.shape), "x") for each in scene.plane("a box"))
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
