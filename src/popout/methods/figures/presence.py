"""Whether a figure that was found is more than light, noise or one patch of a texture."""

import numpy as np

from popout.engine.arrays import Array
from popout.scenes.blank import is_blank
from popout.scenes.cell_graph import CellGraph

# The Kolmogorov-Smirnov distance between the two sides' colours, past chance.
_LEAST_DIFFERENCE = 0.15
_FAINTEST = 1.0  # Smaller departures from the light, where white is 100, are no figure.
_RARE, _PARTS = 1.3, 6  # Over what chance reaches among such patches; and the fewest along an axis.


def is_there(graph: CellGraph, chosen: Array) -> bool:
    if not graph.has_textures and graph.image.remembered(is_blank):
        return False
    return graph.is_composed or (_stands_out(graph, chosen) and _is_rare(graph, chosen))


def _is_rare(graph: CellGraph, chosen: Array) -> bool:
    """Beside other patches of its size, which one stone in gravel or one brick in a wall is not."""
    areas, looks = graph.cells.areas, graph.cells.without_light(graph.looks)
    odds = looks @ (own := np.average(looks, 0, areas * chosen))
    parts = graph.cells.parts(max(round(float(areas @ chosen) ** (-1 / len(graph.centre))), _PARTS))
    rest = np.bincount(parts, areas * ~chosen) + 1e-12
    means = np.bincount(parts, areas * odds * ~chosen) / rest
    usual = np.quantile(np.abs(means - means @ rest), 0.68, weights=rest, method="inverted_cdf")
    # The more patches there are, the further out one of them lies by chance.
    return bool(own @ own > _RARE * np.sqrt(-2 * np.log(areas @ chosen)) * usual)


def _stands_out(graph: CellGraph, chosen: Array) -> bool:
    """Whether the chosen pixels differ from the rest by more than chance and the light explain."""
    cells = graph.cells
    if chosen.all() or not chosen.any():
        return False
    departures = cells.without_light(graph.colours)
    if np.abs(departures).max() < _FAINTEST:
        return False
    trend = cells.colours - departures
    pixels = np.flatnonzero(cells.grid >= 0)
    pixels = np.random.default_rng(0).permutation(pixels[:: 1 + len(pixels) // 40_000])
    owners = cells.grid.flat[pixels]
    samples = []
    for side in (chosen, ~chosen):
        some = np.flatnonzero(side[owners])[:3000]
        samples.append(
            cells.working.reshape(cells.grid.size, -1)[pixels[some]] - trend[owners[some]]
        )
    if not all(map(len, samples)):
        return True
    levels = np.quantile(np.concatenate(samples), np.linspace(0.02, 0.98, 25), axis=0)
    inside, outside = (
        np.array(
            [
                np.searchsorted(np.sort(values), at, "right")
                for values, at in zip(sample.T, levels.T, strict=True)
            ]
        )
        / len(sample)
        for sample in samples
    )
    chance = 5 / np.sqrt(min(map(len, samples)))
    return bool(np.abs(inside - outside).max() > min(_LEAST_DIFFERENCE + chance, 0.7))
