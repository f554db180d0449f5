"""Initial states for a model that has no system, interpolated between those of its data."""

from __future__ import annotations

from collections.abc import Callable

from sympdash.engine.errors import InputError
from sympdash.engine.reduction.polyharmonic import distinct, polyharmonic_spline
from sympdash.engine.shapes import A, Latents, Thetas

UNDECIDED = (
    "The training trajectories start from different states at the same parameters, so the parameters "
    "do not decide the initial state."
)


def interpolate_starts(thetas: Thetas, starts: Latents) -> Callable[[A], A]:
    """A spline through the starts, as a function of the parameters."""
    if (rows := distinct(thetas, starts)) is None:
        raise InputError(f"{UNDECIDED} Pass initial_state.")
    return polyharmonic_spline(thetas[rows], starts[rows])
