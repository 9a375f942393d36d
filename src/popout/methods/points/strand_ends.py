"""Whether the end of one group of points goes on in that of another."""

import numpy as np

from popout.engine.arrays import Array
from popout.fitted.groups import THRESHOLDS
from popout.scenes.axes import principal_axes

_COUNTS = (10, 20, 40, 80, 160, 320)  # Points of each end.
_ENOUGH = 40  # More are taken only while the ends have shown no direction.
_WIDER = 1.8  # A ratio of widths, beyond what sampling gives.
_JUMP, _ERRORS = 1.5, 3.5  # The most that two ends lie aside: in widths, plus standard errors.
_MISFIT = 1.6  # If the width grows more from one count to the next, the curve has left the fit.
_HAIR = 0.01  # The least width, over the length. The fit is no finer.


def are_in_line(one: Array, other: Array) -> bool:
    """Whether they are of one width, with no jump sideways. Points come nearest first."""
    before = np.inf
    for count in _COUNTS:
        sides = one[:count], other[:count]
        centred = np.vstack([side - side.mean(axis=0) for side in sides])
        if centred.shape[1] < 2 or len(centred) < _COUNTS[0]:
            return True
        axes = principal_axes(centred, centred.shape[1])
        spreads = (centred @ axes).std(axis=0)
        is_other = np.arange(len(centred)) >= len(sides[0])
        squares, jump, error = _fitted(np.vstack(sides) @ axes, is_other)
        if (width := squares.mean() ** 0.5) > _MISFIT * before:
            return True
        before = width if count > _COUNTS[0] else before
        narrow, wide = np.sort([squares[is_other].mean(), squares[~is_other].mean()]) ** 0.5
        if wide > _WIDER * np.exp(2 / min(map(len, sides)) ** 0.5) * narrow:
            return False
        if spreads[0] > THRESHOLDS.slender * spreads[1]:
            if jump > (_JUMP + _ERRORS * error) * width:
                return False
            if count >= _ENOUGH:
                break
    return True


def _fitted(turned: Array, is_other: Array) -> tuple[Array, float, float]:
    """A cubic along the first axis, with a jump between the two ends: the points' squared distances
    from it, the jump, and its standard error in widths."""
    along, across = turned[:, 0], turned[:, 1:]
    terms = np.c_[is_other, np.vander(along / (np.abs(turned).max() + 1e-300), 4)]
    fit = np.linalg.pinv(terms)
    coefficients = fit @ across
    rest = across - terms @ coefficients
    squares = rest[:, rest.var(axis=0).argmax()] ** 2 + (_HAIR * along.std()) ** 2 + 1e-300
    return squares, float(np.abs(coefficients[0]).max()), float(np.linalg.norm(fit[0]))
