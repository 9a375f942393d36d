"""The regions of an image: a hierarchy from local colour and texture and from the eigenvectors'
boundaries, in the manner of gPb (Arbelaez, Maire, Fowlkes and Malik, 2011)."""

from dataclasses import replace
from functools import partial

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.eigen import eigenpairs
from popout.engine.sparse import from_pairs, membership
from popout.engine.system import System
from popout.errors import InputError
from popout.fitted.images import FITTED
from popout.methods.groups.cutters import Cutter
from popout.methods.groups.relinking import Relinker
from popout.methods.groups.seams import Regions, Rules, Seams, build_hierarchy
from popout.problem import Outcome, Problem
from popout.scenes.axes import principal_components
from popout.scenes.cell_graph import CellGraph
from popout.scenes.cues import chi_squared

_EIGENVECTORS = 14
_FAINTEST = 0.5  # A level. Lower borders run through plain regions, and no hint moves those.
_MOST_STARTS = 4
_SPECK = 8  # Pixels.
_FLAT = 0.05  # Added to each strength, of which 1 is usual, so that one flat spot opens no border.


class RegionCutter(Cutter):
    """Levels are scaled so that 1 is the default."""

    cut_growth = (3.0, 30.0)
    learns_classes = True

    def __init__(self, problem: Problem, start: Array | None = None) -> None:
        assert isinstance(problem.nodes, CellGraph)
        regions, seams, rules = _leaves(problem.nodes)
        checkpoint("merging regions")
        built, self.most = build_hierarchy(regions, seams, rules), problem.size
        self._hierarchy = replace(built, levels=built.levels / _unit(problem.nodes))
        self.relinker = Relinker(self._hierarchy, regions, seams)

    def count(self, level: float = 1.0) -> int:
        return self._hierarchy.count(level)

    def cut(self, k: int, is_told: bool = True) -> Outcome:
        if k > self.most:
            raise InputError(
                f"the hierarchy has {self.most} regions at most; method='ncut' can make more"
            )
        levels = self._hierarchy.levels
        level = float(levels[-k]) if k <= len(levels) else 0.0
        return Outcome(self._hierarchy.regions(k) + 1, np.ones(self.most), level=level)

    def pieces(self, count: int) -> Array:
        return self.cut(min(count, self.count(_FAINTEST))).labels

    def relinked(
        self, labels: Array, pairs: Array, is_apart: Array, links: int, k: int | None
    ) -> Array:
        """The labels, mended where they break one of the first `links` of the `pairs`, but for
        exceptions. The other pairs stand for marks.

        For a given `k`, it starts from a cut that makes up for what the moves take or add.
        """
        mend = partial(self.relinker.mended, pairs=pairs, is_apart=is_apart, links=links)
        if k is None:
            return mend(labels)
        start, tried = k, set[int]()
        while 0 < start <= self.most and start not in tried and len(tried) < _MOST_STARTS:
            tried.add(start)
            if (mended := mend(self.cut(start).labels)).max() == k:
                return mended
            start += k - int(mended.max())
        return mend(labels, keeps_count=True)


def with_margins(problem: Problem, found: Outcome | None) -> Outcome:
    """A cell is no surer than the lead of its bonds with its own region over those with any other.
    Marked classes have a margin from their own solve."""
    assert found is not None
    if len(problem.class_ids) >= (count := int(found.labels.max())):
        return found
    members = membership(found.labels, count + 1).T
    bonds, own = (problem.graph.attraction @ members).toarray(), members.toarray() > 0
    within, rival = bonds[own], (bonds * ~own).max(axis=1)
    margins = np.maximum(1 - 2 * rival / (within + rival + 1e-30), 0)
    return replace(found, confidence=np.minimum(found.confidence, margins))


def _unit(graph: CellGraph) -> float:
    return FITTED.region_unit if graph.image.cell_features is None else FITTED.region_feature_unit


def _leaves(graph: CellGraph) -> tuple[Regions, Seams, Rules]:
    cells, features, (a, b) = graph.cells, graph.image.cell_features, graph.ends
    borders, relative = cells.borders, cells.borders.relative
    if not len(a):
        blank = np.zeros((cells.count, 0))
        apart = Regions(cells.areas, blank, blank, blank, *np.zeros((2, cells.count)))
        return (
            apart,
            Seams(np.zeros((0, 2), int), *np.zeros((4, 0))),
            Rules(*np.ones(len(Rules._fields))),
        )
    checkpoint("colour and texture")
    cues = graph.image.cues
    edges = relative(borders.contrasts) ** 0.75
    edges += FITTED.region_blur * (cues.blurred_steps**0.75 + cues.chroma_steps**0.75)
    vectors = np.zeros((cells.count, 0))
    if features is not None:
        vectors = principal_components(features, 40)
        edges += FITTED.region_feature_step * relative(
            np.linalg.norm(vectors[a] - vectors[b], axis=1)
        )
    # Attended differences count for more, and attended regions as larger.
    interest = graph.interest / (cells.areas @ graph.interest)
    edges = relative(edges * (interest[a] + interest[b]) * graph.image.border_gains**-0.25)

    words = np.hstack([FITTED.region_colour * cues.colours, FITTED.region_texture * cues.textures])
    unlike = chi_squared(words[a], words[b])
    bonds = borders.lengths * (np.exp(-FITTED.region_cut * (edges + relative(unlike)) / 2) + 1e-5)
    # Without their last digits, which a flip changes, and which would break the solver's ties.
    links = from_pairs(cells.count, a, b, bonds.astype(np.float32).astype(float))
    found = eigenpairs(System(links, 4 * links.sum() * cells.areas), _EIGENVECTORS, tolerance=1e-3)
    # Each vector fades out as its value nears the last, so that none comes or goes at once.
    rates = found.values / (found.values[-1] + 1e-12)
    embedding = found.vectors * np.sqrt(np.maximum(1.001 - rates, 0) / (rates + 0.03))
    spectral = relative(np.linalg.norm(embedding[a] - embedding[b], axis=1))
    # An eigenvector may fall steeply where nothing shows, as across a thin line.
    spectral = np.minimum(spectral**0.75, 2 * edges + 0.6)

    strengths = np.log(edges + FITTED.region_spectral * spectral + _FLAT)
    vectors, slopes = FITTED.region_features * vectors, (cues.inner_slopes, cues.nearby_slopes)
    rules = Rules(
        size_power=FITTED.region_size,
        clarity=FITTED.region_clarity,
        speck=min(_SPECK / graph.element_counts.sum(), 0.002),
        fringe=cues.reach,
        blur=cues.blur,
        halo=cues.halo / (cells.grid.ndim - 1),  # A ball has more border for its width.
        ringing=FITTED.ringing,
        faintest=_FAINTEST * _unit(graph),
    )
    return (
        Regions(cells.areas * interest, words, vectors, cells.colours, *slopes),
        Seams(
            np.column_stack([a, b]), borders.lengths, strengths, cues.border_slopes, cues.printed
        ),
        rules,
    )
