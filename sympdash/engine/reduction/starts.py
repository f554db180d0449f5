"""Initial states for a model that has no system, interpolated between those of its data."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from sympdash.engine.arrays import array_module
from sympdash.engine.errors import InputError
from sympdash.engine.networks.perceptron import ParameterScale
from sympdash.engine.shapes import A, Latents, Matrix, Thetas

MAX_CENTRES = 2000


def interpolate_starts(thetas: Thetas, starts: Latents) -> Callable[[A], A]:
    """A cubic polyharmonic spline through the starts, as a function of the parameters.

    For one parameter it is the natural cubic spline. SciPy's would do, but calibration must trace it.
    """
    scale = ParameterScale.of(thetas)
    points = scale(thetas)
    centres, first, groups = np.unique(points, axis=0, return_index=True, return_inverse=True)
    if np.abs(starts - starts[first][groups.ravel()]).max() > 1e-6 * np.abs(starts).max():
        raise InputError(
            "The training trajectories start from different states at the same parameters, so the parameters "
            "do not decide the initial state. Pass initial_state."
        )
    kept = slice(None, None, -(-len(centres) // MAX_CENTRES))
    centres, values = centres[kept], starts[first][kept]

    def features(at: Matrix) -> Matrix:
        xp = array_module(at)
        cubes = ((at[:, None] - centres) ** 2).sum(axis=-1) ** 1.5
        return xp.concatenate([cubes, xp.ones((len(at), 1)), at], axis=1)

    rows = features(centres)
    moments = np.pad(rows[:, len(centres) :].T, ((0, 0), (0, points.shape[1] + 1)))
    coefficients = np.linalg.lstsq(np.vstack([rows, moments]), np.pad(values, ((0, len(moments)), (0, 0))))[0]
    return lambda theta: features(scale(theta)[None])[0] @ coefficients
