"""Output times, and the finer grid on which a model steps between them."""

from __future__ import annotations

import numpy as np

from sympdash.engine.errors import InputError

MAX_STEPS = 10_000_000
SAME_TIME = 1e-4
"""Of a step. Times that were rounded on their way through a file still lie on the grid."""


def pieces(times: np.ndarray, longest: float) -> np.ndarray:
    """Into how many equal pieces each interval must be cut, so that none is longer than `longest`."""
    counts = np.maximum(1, np.ceil(np.diff(times) / longest - SAME_TIME))
    if counts.sum() > MAX_STEPS:
        raise InputError(
            f"Reaching t = {times[-1]:g} needs {counts.sum():.3g} steps, and the limit is {MAX_STEPS:,}."
        )
    return counts.astype(int)


def subdivided(times: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times with each interval cut into its count of pieces, and the places of the given times among them."""
    places = np.r_[0, counts.cumsum()]
    return np.interp(np.arange(places[-1] + 1), places, times), places
