"""The level of the pixels near a coarser answer's borders, solved tile by tile."""

import math
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from skimage import measure

from popout.engine.arrays import Array
from popout.fitted.images import FITTED
from popout.levels.nodes import Solve
from popout.levels.sketch import Sketch, spread_over
from popout.levels.thin import Front, follow_thin
from popout.levels.tiled import Tiled, Window
from popout.levels.votes import CANDIDATES, colour_votes, slots_of
from popout.methods.pinned import class_codes
from popout.problem import BareNodes, Outcome, Problem
from popout.scenes.pixel_affinity import PixelScales, pixel_affinity
from popout.scenes.reduction import expanded
from popout.scenes.tiling import Tile, tiles, widened

_SURE = 0.97  # A pixel is not solved for if one class has this share of it and its neighbours.
_OVERLAP = {2: 16, 3: 4}  # Pixels. A tile's edge has all but no say this far in.


class PixelEvidence(Protocol):
    @property
    def strength(self) -> float:
        """Of a sure pixel's link to its class, in degrees."""

    def shares(self, image: Tiled, box: Tile) -> Array:
        """(*box, classes): each class's share of each pixel, which is 1 where that is sure."""


def refine(image: Tiled, sketch: Sketch, solve: Solve, evidence: PixelEvidence | None) -> None:
    """Label every tile. One that a thin structure runs into is done again, with that knowledge."""
    cores = tiles(image.shape)
    lows, highs = (
        np.array([[getattr(span, end) for span in core] for core in cores])
        for end in ("start", "stop")
    )
    arrived: list[dict[tuple[int, ...], Front]] = [{} for _ in cores]
    waiting = set(range(len(cores)))
    while waiting:
        jobs = []
        for k in sorted(waiting):
            box = widened(cores[k], _OVERLAP[len(image.shape)], image.shape)[0]
            jobs.append((cores[k], sketch.around(box), list(arrived[k].values()), solve, evidence))
        waiting = set()
        for fronts in image.map("following pixel edges", _refine_tile, jobs):
            for front in fronts:
                k = int(((lows <= front.place) & (highs > front.place)).all(axis=1).argmax())
                # One front a block is enough, and bounds the number of rounds.
                block = tuple(np.floor_divide(front.place, sketch.sides))
                if arrived[k].setdefault(block, front) is front:
                    waiting.add(k)


def _refine_tile(
    image: Tiled,
    tile: Tile,
    sketch: Sketch,
    arrived: list[Front],
    solve: Solve,
    evidence: PixelEvidence | None,
) -> list[Front]:
    box, inner = widened(tile, _OVERLAP[len(image.shape)], image.shape)
    band = _Band(image, image.read(box), sketch, image.pins(box))
    if evidence is not None and sketch.opened is not None and sketch.opened.any():
        band.open_to(evidence)
    leaving: list[Front] = []
    if band.free.any() or arrived:
        colours = image.colours(band.window)
        nodes = band.settle(colours, solve)
        if sketch.follows_thin and band.shares is None:
            blocks = sketch.labels, sketch.colours, band.along
            expected = band.path_colours(colours, nodes)
            leaving = follow_thin(
                colours, band.labels, band.unpinned, blocks, nodes, expected, arrived, box, inner
            )
    image.write(tile, band.labels[inner], (band.confidence * (band.labels > 0))[inner])
    return leaving


@dataclass
class _Band:
    """One window's labels, of which those that are `free` are solved for."""

    image: Tiled
    window: Window
    sketch: Sketch
    pins: Array | None

    def __post_init__(self) -> None:
        sketch, pins, self.along = self.sketch, self.pins, self.sketch.blocks_in(self.window.box)
        self.labels, self.confidence = (
            expanded(each, self.along) for each in (sketch.labels, sketch.confidence)
        )
        self.unpinned = self.window.kept if pins is None else self.window.kept & (pins == 0)
        self.shares: Array | None = None
        if self.window.mask is not None:
            self.labels *= self.window.mask
        if pins is not None:
            self._heed(self.window.kept & (pins > 0) & (pins != self.labels), pins)
        self.free = expanded(self.sketch.band, self.along) & (self.labels > 0)

    def _heed(self, overruled: Array, pins: Array) -> None:
        """Marks that the sketch goes against enter it, and the band widens around them."""
        np.copyto(self.labels, pins, where=overruled, casting="unsafe")
        if (fence := self.image.fence(self.window.box)) is not None:
            overruled &= ~fence
        if not overruled.any():
            return
        sketch, blocks = self.sketch, tuple(self._blocks(np.flatnonzero(overruled)).T)
        labels, tints, disputed = (
            sketch.labels.copy(),
            sketch.tints.copy(),
            np.zeros_like(sketch.band),
        )
        labels[blocks], tints[blocks] = pins[overruled], self.image.colours(self.window)[overruled]
        disputed[blocks] = True
        self.sketch = replace(
            sketch,
            labels=labels,
            tints=tints,
            band=sketch.band | spread_over(disputed, sketch.reach),
        )

    def _blocks(self, nodes: Array) -> Array:
        places = np.unravel_index(nodes, self.labels.shape)
        return np.column_stack(
            [each[place] for each, place in zip(self.along, places, strict=True)]
        )

    def open_to(self, evidence: PixelEvidence) -> None:
        assert self.sketch.opened is not None
        self.shares, self.strength = evidence.shares(self.image, self.window.box), evidence.strength
        self.opened = expanded(self.sketch.opened, self.along) & self.unpinned
        planes = np.moveaxis(self.shares, -1, 0)
        # Only pixels near a doubtful one can change.
        is_sure = np.any([~spread_over(plane < _SURE, 1) for plane in planes], axis=0)
        self.labels[self.opened] = (planes.argmax(axis=0) + 1)[self.opened]
        self.confidence[self.opened] = 1
        self.free = np.where(self.opened, ~is_sure, self.free)

    def settle(self, colours: Array, solve: Solve) -> Array:
        """Solve for the free pixels. Returns them and their rim, as flat indices."""
        kept = spread_over(self.free, 1) & (self.labels > 0)
        nodes, before = np.flatnonzero(kept), self.labels[kept]
        if not len(nodes):
            return nodes
        classes, links = self._evidence(nodes, colours.reshape(kept.size, -1).take(nodes, axis=0))
        is_free = (self.free & self.unpinned)[kept]
        # A pixel that is held needs only its own class, which its block may not have.
        classes[~is_free], links[~is_free] = 0, 0
        classes[~is_free, 0] = before[~is_free]
        slots = slots_of(classes)
        if (count := int(slots.max())) < 2:
            return nodes
        columns, rows = slots[classes], np.arange(len(nodes))[:, None]
        preference = np.zeros((len(nodes), count + 1))
        preference[rows, columns] = links
        scales = PixelScales(self.image.scales.value_scale, floor=self.image.scales.floor)
        values = self.window.pixels.astype(float) if scales.value_scale else colours
        graph = pixel_affinity(values, kept, np.array(self.image.spacing), scales)
        problem = Problem(
            BareNodes(graph), (0,) * count, columns[:, 0] * ~is_free, preference[:, 1:]
        )
        start = (
            preference[:, 1:]
            / (preference[:, 1:].sum(axis=1, keepdims=True) + 1e-30)
            @ class_codes(count)
        )
        fine = solve(problem, Outcome(before, self.confidence[kept], warm=start))
        assert fine.scores is not None
        best = np.where(classes > 0, fine.scores[rows, columns - 1], -np.inf).argmax(axis=1)
        after = classes[rows[:, 0], best]
        self.labels[kept], self.confidence[kept] = (
            after,
            np.minimum(fine.confidence, self.confidence[kept]),
        )
        if (least := math.prod(self.sketch.sides)) > 1:
            # Noise breaks off islands that are smaller than a block.
            islands = measure.label(self.labels * kept)[kept]
            held = ~is_free if self.shares is None else ~is_free | self.opened[kept]
            self.labels[kept] = np.where(
                (np.bincount(islands, 1 + least * held) < least)[islands], before, after
            )
        return nodes

    def _evidence(self, nodes: Array, colours: Array) -> tuple[Array, Array]:
        """Each pixel's candidate classes, and its links to them in degrees."""
        sketch, blocks, shape = self.sketch, self._blocks(nodes), (len(nodes), CANDIDATES)
        classes, links = np.zeros(shape, np.int32), np.zeros(shape)
        voting: Array | slice = slice(None)
        if self.shares is not None:
            shares, voting = (
                self.shares.reshape(self.labels.size, -1)[nodes],
                ~self.opened.ravel()[nodes],
            )
            likeliest = np.argsort(-shares, axis=1)[:, :CANDIDATES]
            shares = np.take_along_axis(shares, likeliest, 1)
            classes[:, : shares.shape[1]] = likeliest + 1
            links[:, : shares.shape[1]] = self.strength * (shares - shares[:, -1:])
        classes[voting], votes = colour_votes(sketch, blocks[voting], colours[voting])
        # An enlarged image is smoothed like its original.
        links[voting] = (
            votes * FITTED.border_colour / math.prod(sketch.sides) ** (1 / len(sketch.sides))
        )
        if sketch.preference is not None:
            known = (classes > 0) & (classes <= sketch.preference.shape[-1])
            links += known * sketch.preference[(*blocks.T[..., None], (classes - 1) * known)]
        return classes, links

    def path_colours(self, colours: Array, nodes: Array) -> Array:
        """The colour with which a thin part would set out from each pixel: that of its class in
        the blocks nearby, undiluted by them. A mark speaks for itself."""
        own, labels = (
            colours.reshape(self.labels.size, -1).take(nodes, axis=0),
            self.labels.flat[nodes],
        )
        places = self._blocks(nodes) // (2 * self.sketch.reach + 1)
        keys = np.ravel_multi_index(
            (*places.T, labels), (*self.sketch.labels.shape, labels.max(initial=0) + 1)
        )
        patches = np.unique(keys, return_inverse=True)[1]
        means = np.transpose(
            [np.bincount(patches, plane) / np.bincount(patches) for plane in own.T]
        )
        return np.where(self.unpinned.flat[nodes][:, None], means[patches], own).astype(np.float32)
