"""The colours of an image's cells under even light."""

import numpy as np

from popout.engine.arrays import Array
from popout.scenes.cells import Cells
from popout.scenes.shading import fit_to_ground, has_a_spot, light_terms

_OUTER, _FEWEST = 0.6, 100  # A squared offset, with the frame at 1; and a number of cells.
_SLACK, _PARTS, _FREE = 2.5, 8, 6  # In usual misses; along each axis; and a degree.
_MISFIT, _FREE_MISFIT = 0.2, 0.05  # What the light may leave in most parts, over its own spread.
_SEEN = 0.2  # The least share of the middle in which the ground shows.
_HOPELESS = 0.7  # With more of that misfit, the ground is not plain.
_BOLD = 15.0  # A spot that stands out so far is no light, where white is 100.
_SAMPLE, _MOST = 1000, 0.8  # The cells that a fit sees; and the share of an area that is most.


def evened(cells: Cells) -> Array:
    """They change only if a plain ground shows a vignette, a slope or a beam."""
    offsets, some = _offsets(cells), _by_area(cells)
    is_outer = (offsets**2).sum(axis=1) > _OUTER
    if is_outer[np.unique(some)].sum() < _FEWEST:
        return cells.colours
    # A free fit would follow a large subject, so it has to do far better, and all over.
    tries = (
        (np.column_stack([light_terms(offsets, 2), cells.falloff**2]), is_outer, _MISFIT),
        (light_terms(offsets, _FREE), np.ones_like(is_outer), _FREE_MISFIT),
    )
    best, least, centred = cells.colours, np.inf, cells.colours - cells.areas @ cells.colours
    for terms, is_tried, most in tries:
        fit, _, is_ground = fit_to_ground(terms[some], cells.colours[some], is_tried[some], _SLACK)
        light = terms @ fit
        misfit = _misfit(cells, cells.colours - light, is_tried)
        is_light = not _has_a_spot(cells, light)
        light -= cells.areas @ light
        spread = min(_most(each, cells.areas) for each in (light, centred))
        is_seen = (is_ground & ~is_outer[some]).sum() >= _SEEN * (~is_outer[some]).sum()
        if is_light and is_seen and misfit < min(most * spread, least / 2):
            best, least = cells.colours - light, misfit
        elif misfit > _HOPELESS * spread:
            break
    return best


def without_any_light(cells: Cells, is_ground: Array) -> Array:
    """What the free fit to the ground leaves of the colours. A soft spot stays."""
    terms, some = light_terms(_offsets(cells), _FREE), _by_area(cells)
    fit = fit_to_ground(terms[some], cells.colours[some], is_ground[some], _SLACK)[0]
    light = terms @ fit
    return cells.colours - (np.median(light, axis=0) if _has_a_spot(cells, light) else light)


def _has_a_spot(cells: Cells, light: Array) -> bool:
    return has_a_spot(light, cells.sides.sum(axis=(1, 2)) > 0, _BOLD)


def _offsets(cells: Cells) -> Array:
    return 2 * cells.centres / cells.extent - 1


def _by_area(cells: Cells) -> Array:
    """A sample of them. They crowd on the subject, which would otherwise lead a fit."""
    return np.searchsorted(np.cumsum(cells.areas), (np.arange(_SAMPLE) + 0.5) / _SAMPLE)


def _misfit(cells: Cells, misses: Array, chosen: Array) -> float:
    """Noise and texture cancel within a part of the picture, and a misfit does not."""
    weights, parts = cells.areas * chosen, cells.parts(_PARTS)
    sums = np.transpose([np.bincount(parts, weights * each) for each in misses.T])
    areas = np.bincount(parts, weights) + 1e-12
    return _most(sums / areas[:, None], areas)


def _most(colours: Array, weights: Array) -> float:
    """The size that most of them stay under."""
    sizes = np.linalg.norm(colours, axis=1)
    return float(np.quantile(sizes, _MOST, weights=weights, method="inverted_cdf"))
