"""The level of an image's patches, and that of the candidates for objects that they find.

Each job labels its own tiles with its own numbers. Pieces on two sides of a seam are one candidate
if both jobs, each of which sees past the seam, took them for one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from popout.engine.arrays import Array
from popout.levels.nodes import Solve
from popout.levels.patch_job import PatchJob, Pieces
from popout.levels.tiled import Tiled
from popout.methods.objects.search import Search
from popout.methods.objects.second_look import SecondLook, second_look
from popout.methods.objects.specks import Candidates
from popout.methods.objects.traits import Traits
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.rounding.figures import joined
from popout.rounding.moves import by_group
from popout.scenes.image import Image
from popout.scenes.tiling import Tile, tile_shape, tiles, tiles_in

_DEPTH = {2: 9.0, 3: 5.0}  # In a patch's pixels: from this to twice as much.
_SEEN = 0.08  # In contrasts. What is fainter, such as a JPEG's ripples, is not worth a note.


@dataclass
class Patches:
    """`read(image, box)` gives heights and colours. The next are those of `SearchedPatch`."""

    image: Tiled
    read: Callable[[Tiled, Tile], tuple[Array, Array]]
    radius: float
    depth: float  # Half an object's width, in radii.
    faintest: float
    is_taught: bool
    search: Search
    found: list[Pieces] = field(default_factory=list)
    ids: list[tuple[Tile, Array]] = field(default_factory=list)  # From a tile's numbers to ids.
    colours: Array = field(init=False)  # Each object's mean, in the order of their ids.
    left_out: int = 0  # The candidates that were neither objects nor noise.
    second_look: SecondLook | None = None

    def __post_init__(self) -> None:
        image, depth = self.image, self.depth * self.radius
        sides = np.maximum(depth / _DEPTH[len(image.shape)] // np.array(image.spacing), 1)
        self.sides = tuple(sides.astype(int).tolist())
        # Whole tiles, so that no two jobs write to one chunk.
        self.cores = tiles(image.shape, np.multiply(tile_shape(image.shape), self.sides).tolist())
        self.ends = np.unique(np.r_[image.hints.together, image.hints.apart])

    def on_patches(self, problem: Problem, _: Outcome | None, solve: Solve) -> Outcome:
        """Writes the jobs' numbers to the image. A link that an end on the ground breaks makes that
        end a figure mark."""
        coarse = problem.nodes
        assert isinstance(coarse, Image)
        leaning = None if problem.preference is None else coarse.scatter(problem.leaning)
        settings = self.read, self.sides, self.radius, self.faintest, self.is_taught
        job = PatchJob(*settings, self.search, solve, leaning, self.ends, self.ends[:0])
        self.found = self.image.map("finding objects", job, [(core,) for core in self.cores])
        is_ground = np.max([each.at_ends for each in self.found], axis=0) == 0
        together, apart = self._links()
        needy = np.r_[together[is_ground[together].sum(1) == 1], apart[is_ground[apart].all(1)]]
        if len(needy):
            job = replace(job, marked=self.ends[needy.ravel()])
            self.found = self.image.map("finding objects", job, [(core,) for core in self.cores])
        return Outcome(np.zeros(0, int), np.zeros(0))

    def _links(self) -> list[Array]:
        hints = self.image.hints
        return [np.searchsorted(self.ends, pairs) for pairs in (hints.together, hints.apart)]

    def on_candidates(self, problem: Problem, _: Outcome | None, solve: Solve) -> Outcome:
        """Sets `ids`, which follow the objects' first pixels."""
        starts = np.cumsum([0, *(len(each.pixels) for each in self.found)])
        hosts, real, candidates = self._candidates(starts)
        outcome = solve(Problem(candidates, problem.class_ids, is_figure=True), None)
        earliest = np.full(hosts.max() + 1, math.prod(self.image.shape))
        np.minimum.at(earliest, hosts, np.concatenate([each.firsts for each in self.found]))
        kept = np.flatnonzero(outcome.labels == FIGURE)
        kept = kept[np.argsort(earliest[real[kept]])]
        ids = np.zeros(len(earliest), np.int32)
        ids[real[kept]] = np.arange(1, len(kept) + 1)
        self.colours = candidates.traits.colour[kept]
        self.second_look = second_look(candidates.traits, outcome.labels == FIGURE)
        is_seen = ~candidates.traits.is_noise & (candidates.traits.rise > _SEEN)
        self.left_out = int((is_seen & (outcome.labels != FIGURE)).sum())
        for core, table in zip(self.cores, np.split(ids[hosts], starts[1:-1]), strict=True):
            self.ids += [(tile, table) for tile in tiles_in(core, tile_shape(self.image.shape))]
        return outcome

    def _candidates(self, starts: Array) -> tuple[Array, Array, Candidates]:
        """Each piece's set, as seams and must-links join them; the sets that have pixels; and
        those as candidates. `starts` are the jobs' first pieces."""
        found, (together, apart) = self.found, self._links()
        traits = Traits(*map(np.concatenate, zip(*(each.traits for each in found), strict=True)))
        pixels = np.concatenate([each.pixels for each in found])
        ends = np.array([each.at_ends for each in found])
        at_ends = np.where(ends > 0, ends + starts[:-1, None], -1).max(axis=0)
        count, hosts = joined(len(pixels), np.r_[_seams(found, starts), at_ends[together]])
        # A link would break if the objects at its ends were dropped.
        linked = np.r_[at_ends[together], at_ends[apart]]
        needed = linked[(linked >= 0).all(axis=1)].ravel()
        side = np.zeros(count, int)
        side[hosts[traits.side == GROUND]] = GROUND
        side[hosts[np.r_[np.flatnonzero(traits.side == FIGURE), needed]]] = FIGURE
        sizes, order = np.bincount(hosts, pixels), np.argsort(pixels, kind="stable")
        real = np.flatnonzero(sizes > 0)
        # The job that holds most of a candidate saw it best.
        speakers = by_group(order, hosts[order])[real]
        own = Traits(*(each[speakers] for each in traits))._replace(side=side[real])
        return hosts, real, Candidates(own, sizes[real], self.search, self.is_taught)


def _seams(found: list[Pieces], starts: Array) -> Array:
    """The pairs of pieces that are one."""
    sides: dict[tuple[int, ...], list[Array]] = {}
    for start, pieces in zip(starts, found, strict=False):
        for seam, face in pieces.faces.items():
            sides.setdefault(seam, []).append(np.where(face > 0, face + start, -1))
    pairs = [np.unique(np.column_stack(both), axis=0) for both in sides.values()]
    return np.concatenate([np.zeros((0, 2), int), *pairs])
