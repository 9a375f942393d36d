"""One patch's work: it is read and reduced with its hints, solved, and written at full size."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.levels.nodes import Solve
from popout.levels.samples import unit_pixels
from popout.levels.tiled import Tiled
from popout.methods.objects.search import Search, SearchedPatch
from popout.methods.objects.traits import Traits, traits_of
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes.patch import patch_of
from popout.scenes.reduction import Reduction, expanded, interpolated
from popout.scenes.tiling import (
    Tile,
    corner,
    in_blocks,
    places_in,
    tile_shape,
    tiles_in,
    widened,
    within,
)

_MARGIN = {2: 7.0, 3: 3.0}  # In typical radii.
_UNDER = 6.0  # In half widths: how far a fibre may be hidden.
_READ = {2: 1024, 3: 128}  # The side of what is read at once.


@dataclass(frozen=True)
class Pieces:
    """What one job found, by its own numbers; row 0 is the ground."""

    traits: Traits
    pixels: Array
    firsts: Array  # Each piece's first pixel, as a flat index.
    faces: dict[tuple[int, ...], Array]  # Along each seam, the pieces that go on past it.
    at_ends: Array  # The piece at each linked pixel, or -1 if that is another job's.


@dataclass(frozen=True)
class PatchJob:
    read: Callable[[Tiled, Tile], tuple[Array, Array]]
    sides: tuple[int, ...]
    radius: float
    faintest: float
    is_taught: bool
    search: Search
    solve: Solve
    leaning: Array | None  # On the image's blocks.
    ends: Array  # The linked pixels, as flat indices.
    marked: Array  # Those of them that have to be on objects.

    def __call__(self, image: Tiled, core: Tile) -> Pieces:
        steps = np.multiply(image.spacing, self.sides) / self.radius
        margins = np.ceil(_MARGIN[len(core)] / steps).astype(int) * self.sides
        box, inner = widened(core, margins.tolist(), image.shape)
        problem = self._posed(image, box, steps)
        found = self.solve(problem, None)
        patch = patch_of(problem)
        assert found.saliency is not None
        labels = found.labels.reshape(patch.shape)
        inner, faces = in_blocks(inner, self.sides), {}
        for axis, span in enumerate(core):
            lines = np.moveaxis(labels[(*inner[:axis], slice(None), *inner[axis + 1 :])], axis, 0)
            first, last = inner[axis].start, inner[axis].stop - 1
            for at, own, past in ((span.start, first, first - 1), (span.stop, last, last + 1)):
                if 0 < at < image.shape[axis]:
                    seam = (axis, *corner(core)[:axis], at, *corner(core)[axis + 1 :])
                    faces[seam] = (lines[own] * (lines[own] == lines[past])).ravel()
                    if fibre := self.search.fibre:
                        reach = round(_UNDER * fibre.limb / steps[axis]) + 1
                        _add_crossings(faces[seam], lines, max(own, past), reach)
        written = self._written(image, core, box, labels, found.saliency.reshape(patch.shape))
        return Pieces(traits_of(problem, found), *written[:2], faces, written[2])

    def _posed(self, image: Tiled, box: Tile, steps: Array) -> Problem:
        blocks = Reduction(tuple(span.stop - span.start for span in box), self.sides)
        shape = tuple(-(-n // side) for n, side in zip(blocks.shape, self.sides, strict=True))
        kept, pins, means = np.zeros(shape, bool), np.zeros(shape, np.uint8), None
        tiles = list(tiles_in(box, [max(_READ[len(box)] // n, 1) * n for n in self.sides]))
        # Only the outlines of marked objects look past a model's chances.
        needs_pixels = self.is_taught and (
            len(self.marked) > 0 or any(image.marks(tile) is not None for tile in tiles)
        )
        for tile in tiles:
            heights, colours = self.read(image, tile)
            part = in_blocks(within(tile, box), self.sides)
            own = replace(blocks, shape=heights.shape)
            planes = [heights[..., None], colours]
            planes += [unit_pixels(image, image.read(tile).pixels)] if needs_pixels else []
            both = own.masked_means(np.concatenate(planes, -1), None)[0]
            means = np.zeros((*shape, both.shape[-1]), np.float32) if means is None else means
            is_open, marks = _open(image, tile), image.marks(tile)
            means[part], kept[part] = both, own.sums(is_open) > 0
            if marks is not None:
                figure, ground = (
                    own.sums(is_open & (marks == each)) > 0 for each in (FIGURE, GROUND)
                )
                pins[part] = np.where(figure, FIGURE, GROUND * ground)
        assert means is not None
        if not image.hints.boxes and 0 < kept.sum() < kept.size:
            # What a mask hides goes with the nearest pixel, so that it makes no edge.
            means = means[tuple(ndimage.distance_transform_edt(~kept, None, False, True))]
        settings = _frame(box, image.shape, shape), steps, self.faintest, self.is_taught
        colours, pixels = means[..., 1 : 1 + colours.shape[-1]], means[..., -planes[-1].shape[-1] :]
        patch = SearchedPatch(
            means[..., 0], colours, kept, *settings, self.search, math.prod(self.sides), pixels
        )

        def nodes(pixels: Array) -> Array:
            is_in, places = places_in(pixels, image.shape, box)
            flat = np.ravel_multi_index(tuple(np.moveaxis(places // self.sides, -1, 0)), shape)
            return np.where(is_in, flat, -1)

        pins.flat[np.setdiff1d(nodes(self.marked), -1)] = FIGURE
        together, apart = (
            pairs[(pairs >= 0).all(axis=1)]
            for pairs in map(nodes, (image.hints.together, image.hints.apart))
        )
        problem = Problem(
            patch, (FIGURE, GROUND), pins.ravel(), None, together, apart=apart, is_figure=True
        )
        if self.leaning is None:
            return problem
        places = [
            (span.start + (np.arange(n) + 0.5) * side) / factor - 0.5
            for span, n, side, factor in zip(
                box, shape, self.sides, image.blocks.factors, strict=True
            )
        ]
        leaning = interpolated(self.leaning, places).ravel()
        return problem.with_preference(np.column_stack([leaning, 0 * leaning]))

    def _written(
        self, image: Tiled, core: Tile, box: Tile, labels: Array, leaning: Array
    ) -> tuple[Array, Array, Array]:
        """Writes the core at full resolution. Returns each piece's pixels and its first one, and
        the pieces at the linked pixels."""
        count, at_ends = labels.max() + 1, np.full(len(self.ends), -1)
        pixels, firsts = np.zeros(count, int), np.full(count, math.prod(image.shape))
        leaning = np.where(labels > 0, np.maximum(leaning, 0.05), np.minimum(leaning, -0.05))
        nearest = np.where(labels > 0, labels, ndimage.maximum_filter(labels, 3))
        for tile in tiles_in(core, tile_shape(image.shape)):
            along = [np.arange(span.start, span.stop) for span in within(tile, box)]
            margins = interpolated(
                leaning, [(a + 0.5) / n - 0.5 for a, n in zip(along, self.sides, strict=True)]
            )
            blocks = [a // n for a, n in zip(along, self.sides, strict=True)]
            chosen, confidence = margins > 0, np.minimum(np.abs(margins), 1)
            is_in, places = places_in(self.ends, image.shape, tile)
            ends = tuple(places[is_in].T)
            chosen[ends] = expanded(labels, blocks)[ends] > 0 if is_in.any() else False
            if (marks := image.marks(tile)) is not None:
                chosen, confidence[marks > 0] = np.where(marks > 0, marks == FIGURE, chosen), 1
            fine = expanded(nearest, blocks) * (chosen & _open(image, tile))
            image.write(tile, fine, confidence)
            at_ends[is_in], on = fine[ends], np.nonzero(fine)
            pixels += np.bincount(fine[on], minlength=count)
            whole = tuple(each + span.start for each, span in zip(on, tile, strict=True))
            np.minimum.at(firsts, fine[on], np.ravel_multi_index(whole, image.shape))
        return pixels, firsts, at_ends


def _add_crossings(face: Array, lines: Array, at: int, reach: int) -> None:
    """A fibre may pass under another just at the seam, before line `at`. It is put on the `face`
    between the places where it comes nearest from each side."""
    sides = lines[max(at - reach, 0) : at][::-1], lines[at : at + reach]
    for label in np.setdiff1d(np.intersect1d(*sides), np.r_[0, face]):
        face[sum(np.argwhere(side == label)[0, 1] for side in sides) // 2] = label


def _frame(box: Tile, whole: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    """Where a patch of this `shape` meets the edge of the `whole` image."""
    frame = np.zeros(shape, bool)
    for axis, span in enumerate(box):
        lines = np.moveaxis(frame, axis, 0)
        lines[0] |= span.start == 0
        lines[-1] |= span.stop == whole[axis]
    return frame


def _open(image: Tiled, tile: Tile) -> Array:
    """Where objects may lie: within the mask and the boxes."""
    kept, fence = image.read(tile).kept, image.fence(tile)
    return kept if fence is None else kept & ~fence
