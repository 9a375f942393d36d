"""The graph of an image's cells: how they look, the paths between them, and the pinned solve."""

import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra

from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.engine.sparse import from_entries, from_pairs
from popout.methods.pinned import settle
from popout.problem import Affinity
from popout.recipes.cell_hints import CellHints
from popout.recipes.settings import Settings
from popout.scenes.image import Image

_NOISE_WIDTHS = 3.0
_LINK_STRENGTH = 0.5  # As much as a faint border half the image long.
_PREFERENCE_GAIN = 20.0  # A preference at weight 1 counts twice as much as a telling colour.


def shares(weights: Array) -> Array:
    """Each column over its sum."""
    return weights / (weights.sum(axis=0) + 1e-300)


def rivals(values: Array) -> Array:
    """For each column, the largest of the other columns."""
    second, best = np.partition(values, -2, axis=1)[:, -2:].T[..., None]
    return np.asarray(np.where(values == best, second, best))


class CellGraph:
    """`unit` is the expected size of the figure, beside the image's."""

    def __init__(
        self, scene: Image, hints: CellHints, settings: Settings, unit: float = 1.0
    ) -> None:
        self.cells = cells = scene.cells
        self.hints, self.settings = hints, settings
        borders, ndim = cells.borders, len(scene.shape)
        self.ends = first, second = borders.first, borders.second
        self.areas = cells.areas / unit**ndim

        looks = _looks(scene, settings)
        places = cells.centres / (settings.reach * unit)
        # Small cells are noisy, and one marked cell should not stand for its noise.
        scale = max(settings.colour_scale, _NOISE_WIDTHS * cells.relative_noise)
        self._likeness = _likeness(
            _padded(looks / scale, 5), _padded(places, 3), settings.far_share
        )
        steps = borders.relative(np.linalg.norm(looks[first] - looks[second], axis=1))
        spans = borders.relative(
            np.linalg.norm(cells.centres[first] - cells.centres[second], axis=1)
        )
        exponents = settings.colour_step * steps + settings.border_step * borders.relative(
            borders.contrasts
        )
        self._path_steps = steps**settings.path_power + settings.path_distance * spans + 1e-9

        self._feature_likeness = None
        if (cosines := scene.cell_cosines) is not None:
            self._feature_likeness = np.exp((cosines - 1) / np.float32(settings.feature_scale))
            np.fill_diagonal(self._feature_likeness, 0)
            steps = borders.relative(np.sqrt(np.maximum(1 - cosines[first, second], 0)))
            exponents += settings.feature_step * steps
            self._path_steps += settings.feature_path * steps**2
        if (attention := hints.soft.attention) is not None:
            exponents *= (1 + (attention[first] + attention[second]) / 2 / attention.max()) / 2
        self._bonds = borders.lengths / unit ** (ndim - 1) * (np.exp(-exponents) + settings.floor)

    def odds(self, samples: Array) -> Array:
        """(cells, classes), from -1 to 1: whether a cell looks more like each class's samples than
        like any other's. It compares mean affinities, so the class with more samples gains
        nothing."""
        settings, weights = self.settings, shares(samples).astype(np.float32)

        def saturated(likeness: Array, unseen: float, scale: float) -> Array:
            logs = np.log(np.column_stack([likeness @ column for column in weights.T]) + unseen)
            return np.tanh((logs - rivals(logs)) / scale).astype(float)

        odds = saturated(self._likeness, settings.unseen, settings.colour_odds)
        if self._feature_likeness is None:
            return odds
        return settings.colour_share * odds + settings.feature_share * saturated(
            self._feature_likeness, 1e-4, settings.feature_odds
        )

    def distances(self, seeds: Array, extra: Array | float = 0.0) -> Array:
        """The shortest path from any seed; `extra` lengthens each border's step."""
        ties = self.hints.soft.together
        ends = np.r_[self.ends[0], ties[:, 0]], np.r_[self.ends[1], ties[:, 1]]
        steps = from_entries(
            self.cells.count, *ends, np.r_[self._path_steps + extra, np.full(len(ties), 1e-9)]
        )
        found = dijkstra(steps, directed=False, indices=np.flatnonzero(seeds), min_only=True)
        return np.where(np.isfinite(found), found, 2 * found[np.isfinite(found)].max(initial=0) + 1)

    def solve(self, evidence: Array, last: Array | None, direct: Array | float = 0.0) -> Array:
        """The pinned solve in class codes, for `evidence` (cells, classes) per unit of area.

        Borders that the `last` solution crossed are weakened, which leads from the quadratic
        energy's blur towards the clean cut of a minimal border. `direct` is not scaled by area.
        """
        settings, soft, count = self.settings, self.hints.soft, self.cells.count
        bonds = self._bonds
        if last is not None:
            steps = np.abs(last[self.ends[0]] - last[self.ends[1]]).max(axis=1)
            bonds = (
                bonds
                * (settings.softness + steps * (1 if last.shape[1] == 1 else 2))
                ** -settings.sharpening
            )
        if soft.preference is not None:
            evidence = evidence + _PREFERENCE_GAIN * (soft.preference - rivals(soft.preference))
        attraction, repulsion = from_pairs(count, *self.ends, bonds), None
        if len(soft.together):
            attraction = attraction + from_pairs(
                count, soft.together[:, 0], soft.together[:, 1], _LINK_STRENGTH
            )
        if len(soft.apart):
            repulsion = from_pairs(count, soft.apart[:, 0], soft.apart[:, 1], _LINK_STRENGTH)
        links = np.maximum(settings.strength * self.areas[:, None] * evidence + direct, 0)
        return settle(
            Affinity.of(attraction, repulsion), links.shape[1], self.hints.pins, links, last, 1e-3
        )

    def affinity(self) -> Affinity:
        return Affinity(from_pairs(self.cells.count, *self.ends, self._bonds))

    def parts(self, chosen: Array) -> Array:
        """The connected parts of the chosen cells; each other cell is a part of its own."""
        first, second = np.r_[np.column_stack(self.ends), self.hints.soft.together].T
        both = chosen[first] & chosen[second]
        return connected_components(
            from_entries(len(chosen), first[both], second[both], 1.0), directed=False
        )[1]

    def samples(self, chosen: Array, sureness: Array) -> Array:
        """The chosen cells' weights when appearance is fitted again."""
        settings = self.settings
        return shares(
            chosen
            * self.cells.areas**settings.area_power
            * np.abs(sureness) ** settings.sureness_power
        )


def _looks(scene: Image, settings: Settings) -> Array:
    cells = scene.cells
    centred = cells.colours - cells.areas @ cells.colours
    spreads, axes = np.linalg.eigh(centred.T * cells.areas @ centred)
    looks = centred @ axes * (spreads + 0.003 * spreads.sum() + 1e-12) ** (-settings.whitening / 2)
    looks /= np.sqrt(cells.areas @ (looks**2).sum(axis=1)) or 1
    return np.column_stack([looks, settings.texture * cells.roughness])


def _padded(columns: Array, count: int) -> Array:
    return np.pad(columns.T, ((0, count - columns.shape[1]), (0, 0))).astype(np.float32, order="C")


@kernel
def _likeness(looks: Array, places: Array, far_share: float) -> Array:
    """A long-tailed kernel between all cells. None is a sample for itself."""
    count = looks.shape[1]
    result = np.empty((count, count), np.float32)
    one, far = np.float32(1), np.float32(far_share)
    for i in range(count):
        for j in range(count):
            unlike = apart = one
            for axis in range(5):
                unlike += (looks[axis, i] - looks[axis, j]) * (looks[axis, i] - looks[axis, j])
            for axis in range(3):
                apart += (places[axis, i] - places[axis, j]) * (places[axis, i] - places[axis, j])
            result[i, j] = (far + one / apart) / (unlike * unlike * unlike)
        result[i, i] = 0
    return result
