"""Output times, and the finer grid on which a model steps between them."""

from __future__ import annotations

from typing import Any

import numpy as np

from sympdash.engine.arrays import finite_array
from sympdash.engine.errors import InputError
from sympdash.engine.options import Option
from sympdash.engine.shapes import Indices, Times

MAX_STEPS = 10_000_000
SAME_TIME = 1e-4
"""Of a step. Times that were rounded on their way through a file still lie on the grid."""
SUBSTEPS = Option("substeps", 1, "Integrator steps from one time to the next.", int, bounds=(1, 10_000))


def check_times(values: Any) -> Times[np.ndarray]:
    times = finite_array(values, "times")
    if times.ndim != 1 or len(times) < 2:
        raise InputError(f"times must be a list of two or more times, not an array of shape {times.shape}.")
    if (backward := np.flatnonzero(np.diff(times) <= 0)).size:
        k = backward[0]
        raise InputError(
            f"times must increase, but {times[k]:g} at index {k} is followed by {times[k + 1]:g}."
        )
    return times


def even_step(times: Times[np.ndarray], counts: Indices[np.ndarray] | None = None) -> float | None:
    """The time step, if all steps are equal. `counts` is their number in each interval, if that is not one."""
    dt = (times[-1] - times[0]) / (len(times) - 1 if counts is None else counts.sum())
    rounding = 8 * np.spacing(max(abs(times[0]), abs(times[-1])))
    expected = dt if counts is None else dt * counts
    return float(dt) if np.abs(times[1:] - times[:-1] - expected).max() <= rounding else None


def pieces(times: Times[np.ndarray], longest: float) -> Indices[np.ndarray]:
    """Into how many equal pieces each interval must be cut, so that none is longer than `longest`."""
    counts = np.maximum(1, np.ceil(np.diff(times) / longest - SAME_TIME))
    if counts.sum() > MAX_STEPS:
        raise InputError(
            f"Reaching t = {times[-1]:g} needs {counts.sum():.3g} steps, and the limit is {MAX_STEPS:,}."
        )
    return counts.astype(int)


def subdivided(times: Times[np.ndarray], counts: Indices[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The times with each interval cut into its count of pieces, and the places of the given times among them."""
    places = np.r_[0, counts.cumsum()]
    return np.interp(np.arange(places[-1] + 1), places, times), places
