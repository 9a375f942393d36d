"""How affinity falls with difference."""

import math

import numpy as np

from popout.engine.arrays import Array

# A Gaussian affinity is cut off at this many scales, where it has fallen to 1e-9.
REACH = math.sqrt(math.log(1e9))
REPULSION_RATIO = 3.0  # The default repulsion_scale over the attraction's scale.


def mexican_hat(squares: Array, near: float | Array, far: float | Array) -> Array:
    """Yu and Shi's difference of Gaussians; their sigmas are these scales over sqrt(2)."""
    return np.asarray(np.exp(-squares / near**2) - near / far * np.exp(-squares / far**2))
