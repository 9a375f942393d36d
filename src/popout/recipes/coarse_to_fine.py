"""A large image is grouped on its blocks, and then its borders are placed on its pixels."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.methods.outcome import Outcome
from popout.problem import Problem
from popout.recipes.refine import Sketch, refine
from popout.recipes.tiled import InMemory
from popout.scenes.image import Image
from popout.scenes.reduction import show_hidden


def coarse_to_fine(
    scene: Image, problem: Problem, recipe: Callable[[Image, Problem], Outcome]
) -> Outcome:
    return on_pixels(scene, problem, recipe(scene.coarse, on_blocks(scene, problem)))


def on_blocks(scene: Image, problem: Problem) -> Problem:
    """The hints, carried to `scene.coarse`."""
    coarse, blocks = scene.coarse, scene.blocks
    if coarse is scene:
        return problem
    numbers = coarse.scatter(np.arange(coarse.size))

    def block_of(nodes: Array) -> Array:
        flat = nodes if scene.mask is None or not nodes.size else np.flatnonzero(scene.mask)[nodes]
        places = np.unravel_index(flat, scene.shape)
        return numbers[
            tuple(place // side for place, side in zip(places, blocks.factors, strict=True))
        ]

    def means(rows: Array) -> Array:
        return coarse.gather(blocks.masked_means(scene.scatter(rows), scene.mask)[0], "hints")

    together, apart = (
        pairs[pairs[:, 0] != pairs[:, 1]]
        for pairs in map(block_of, (problem.together, problem.apart))
    )
    reduced = Problem(
        coarse,
        problem.class_ids,
        preference=None if problem.preference is None else means(problem.preference),
        attention=None if problem.attention is None else means(problem.attention[:, None])[:, 0],
        together=together,
    )
    # Blocks can join what a cannot-link parts; such a link is met on the pixels alone.
    parted = np.diff(reduced.owners[apart])[:, 0] != 0
    if problem.pins is None:
        return replace(reduced, apart=apart[parted])
    marks = blocks.marks(fine := scene.scatter(problem.pins))
    hidden = set(range(1, len(problem.class_ids) + 1)) - set(np.unique(marks).tolist())
    firsts = {id: np.argwhere(fine == id)[:1] // blocks.factors for id in hidden}
    homes = {id: tuple(first[0]) for id, first in firsts.items() if len(first)}
    show_hidden(marks, coarse.scatter(np.ones(coarse.size, bool)), homes)
    pins = coarse.gather(marks, "marks")
    parted &= (np.diff(pins[apart])[:, 0] != 0) | (pins[apart[:, 0]] == 0)
    return replace(reduced, pins=pins, apart=apart[parted])


def on_pixels(scene: Image, problem: Problem, found: Outcome, are_regions: bool = False) -> Outcome:
    """What was found on `scene.coarse`, at full resolution."""
    coarse = scene.coarse
    if coarse is scene:
        return found
    image = InMemory(scene, problem)
    refine(
        image,
        Sketch.of(
            image,
            coarse,
            coarse.scatter(found.labels),
            coarse.scatter(found.confidence),
            are_regions,
        ),
    )
    return image.outcome()
