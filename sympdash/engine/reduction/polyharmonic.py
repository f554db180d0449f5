"""Interpolation between the parameter values of some data."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from sympdash.engine.arrays import array_module
from sympdash.engine.networks.perceptron import ParameterScale
from sympdash.engine.shapes import A, Indices, Matrix, Thetas

MAX_CENTRES = 2000


def distinct(thetas: Thetas, values: Matrix) -> Indices[np.ndarray] | None:
    """One row for each value of the parameters, in their order. None if they do not decide the `values`."""
    _, first, groups = np.unique(ParameterScale.of(thetas)(thetas), True, True, axis=0)
    if np.abs(values - values[first][groups.ravel()]).max() > 1e-6 * np.abs(values).max():
        return None
    return first[:: -(-len(first) // MAX_CENTRES)]


def polyharmonic_spline(thetas: Thetas, values: Matrix) -> Callable[[A], A]:
    """The cubic one through a row of values at each of some distinct θ.

    For one parameter it is the natural cubic spline. SciPy's would do, but calibration must trace it.
    """
    scale = ParameterScale.of(thetas)
    centres = scale(thetas)

    def features(at: Matrix) -> Matrix:
        xp = array_module(at)
        cubes = ((at[:, None] - centres) ** 2).sum(axis=-1) ** 1.5
        return xp.concatenate([cubes, xp.ones((len(at), 1)), at], axis=1)

    rows = features(centres)
    moments = np.pad(rows[:, len(centres) :].T, ((0, 0), (0, centres.shape[1] + 1)))
    coefficients = np.linalg.lstsq(np.vstack([rows, moments]), np.pad(values, ((0, len(moments)), (0, 0))))[0]
    return lambda theta: features(scale(theta)[None])[0] @ coefficients
