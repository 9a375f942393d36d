"""The regions of an image: a hierarchy from local colour and texture and from the eigenvectors'
boundaries, in the manner of gPb (Arbelaez, Maire, Fowlkes and Malik, 2011)."""

from dataclasses import dataclass, replace

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.eigen import eigenpairs
from popout.engine.sparse import from_pairs
from popout.engine.system import System
from popout.errors import InputError
from popout.methods.hierarchy import Hierarchy, build_hierarchy
from popout.methods.outcome import Outcome
from popout.problem import Problem
from popout.recipes.band import near_borders
from popout.recipes.cell_hints import CellHints
from popout.scenes import cues
from popout.scenes.image import Image

_EIGENVECTORS = 14


@dataclass(frozen=True)
class _Weights:
    # The local boundary: the step across it; lightness and chroma, each at two blurs; features.
    gradients: tuple[float, ...]
    gradient_power: float
    feature_step: float
    # The graph whose eigenvectors complete the boundaries.
    colour_cut: float
    texture_cut: float
    sharpness: float
    damping: float
    # A merge's level: along the border, and between the regions beside their colour words.
    local: float
    spectral: float
    spectral_power: float
    lightness: float
    chroma: float
    embedding: float
    texture: float
    features: float
    size_power: float
    wrap_power: float
    unit: float  # The level at which the hierarchy is cut when k is not given.


_COLOUR = _Weights(
    gradients=(0.55, 0.61, 0.7, 0.73, 0.43),
    gradient_power=0.68,
    feature_step=0.0,
    colour_cut=0.66,
    texture_cut=0.38,
    sharpness=1.5,
    damping=0.036,
    local=0.32,
    spectral=0.44,
    spectral_power=0.75,
    lightness=0.057,
    chroma=0.66,
    embedding=0.032,
    texture=0.73,
    features=0.0,
    size_power=0.19,
    wrap_power=0.037,
    unit=1.13,
)
_FEATURES = _Weights(
    gradients=(0.54, 0.43, 0.67, 0.63, 0.46),
    gradient_power=0.7,
    feature_step=0.9,
    colour_cut=0.57,
    texture_cut=0.32,
    sharpness=2.1,
    damping=0.029,
    local=0.34,
    spectral=0.35,
    spectral_power=0.62,
    lightness=0.061,
    chroma=0.42,
    embedding=0.029,
    texture=0.59,
    features=2.1,
    size_power=0.15,
    wrap_power=0.032,
    unit=1.8,
)


class RegionCutter:
    """Levels are scaled so that 1 is the default."""

    def __init__(self, scene: Image, problem: Problem) -> None:
        self._scene, self._hints = scene, CellHints.of(scene, problem, has_ground=False)
        self._hierarchy = _hierarchy(scene, self._hints)

    def count(self, level: float = 1.0) -> int:
        return self._hierarchy.count(level)

    def level(self, k: int) -> float:
        levels = self._hierarchy.levels
        return float(levels[-k]) if k <= len(levels) else 0.0

    def cut(self, k: int) -> Outcome:
        cells = self._scene.cells
        if k > cells.count:
            raise InputError(
                f"the hierarchy has {cells.count} regions at most; method='ncut' can make more"
            )
        labels = (self._hierarchy.regions(k) + 1)[self._hints.owners]
        edge = self._scene.gather(near_borders(self._scene.scatter(labels), 1), "the borders")
        return Outcome(labels, np.where(edge, np.float32(0.5), np.float32(1)))


def _hierarchy(scene: Image, hints: CellHints) -> Hierarchy:
    cells, features = scene.cells, scene.cell_features
    weights = _COLOUR if features is None else _FEATURES
    borders, relative = cells.borders, cells.borders.relative
    a, b = borders.first, borders.second
    if not len(a):
        return Hierarchy(
            np.column_stack([np.zeros(cells.count - 1, int), np.arange(1, cells.count)]),
            np.full(cells.count - 1, np.inf),
        )
    checkpoint("colour and texture")
    colours, textures = cues.colour_words(cells), cues.texture_words(cells)
    steps = np.column_stack([relative(borders.contrasts), cues.gradients(cells)])
    local = relative(steps**weights.gradient_power @ weights.gradients)
    if features is not None:
        features = _leading_axes(features)
        local = relative(
            local
            + weights.feature_step * relative(np.linalg.norm(features[a] - features[b], axis=1))
        )
    if (attention := hints.soft.attention) is not None:
        local = relative(local * (attention[a] + attention[b]))

    def unlike(words: Array) -> Array:
        return relative(((words[a] - words[b]) ** 2 / (words[a] + words[b] + 1e-12)).sum(axis=1))

    edges = relative(
        local + weights.colour_cut * unlike(colours) + weights.texture_cut * unlike(textures)
    )
    graph = from_pairs(
        cells.count, a, b, borders.lengths * (np.exp(-weights.sharpness * edges) + 1e-5)
    )
    found = eigenpairs(System(graph, 4 * graph.sum() * cells.areas), _EIGENVECTORS, tolerance=1e-2)
    embedding = found.vectors / np.sqrt(found.values + weights.damping * found.values[-1] + 1e-12)
    embedding /= np.sqrt(cells.areas @ (embedding**2).sum(axis=1))
    spectral = relative(np.linalg.norm(embedding[a] - embedding[b], axis=1))

    checkpoint("merging regions")
    tints = (
        cells.colours * [weights.lightness, *[weights.chroma] * (cells.colours.shape[1] - 1)] / 30
    )
    vectors = [
        tints,
        weights.embedding * embedding,
        *([] if features is None else [weights.features * features]),
    ]
    strengths = weights.local * local + weights.spectral * spectral**weights.spectral_power
    # Attended regions count as larger, so that they are kept apart longer.
    areas = (
        cells.areas if attention is None else cells.areas * attention / (cells.areas @ attention)
    )
    words = np.hstack([colours, weights.texture * textures])
    built = build_hierarchy(
        np.column_stack([a, b]),
        borders.lengths,
        strengths,
        areas,
        words,
        np.hstack(vectors),
        weights.size_power,
        weights.wrap_power,
    )
    return replace(built, levels=built.levels / weights.unit)


def _leading_axes(features: Array) -> Array:
    centred = features - features.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -40:]
