"""The midpoint rule for a small linear model, by powers of its step's matrix. Nothing has to be compiled."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sympdash.engine.integrators.steppers.stepper import Solves, Stepper
from sympdash.engine.shapes import Matrix, Orbit, Point

if TYPE_CHECKING:
    from sympdash.engine.dynamics.model import Model


class Dense(Stepper):
    def suits(self, model: Model, even: bool) -> bool:
        return even and model.affine is not None

    def operations(self, model: Model, intervals: int) -> float:
        # An inverse and the powers of the step, and then a product for each state.
        squarings = 1 + (model.substeps * intervals).bit_length()
        return 2.0 * model.dimension**2 * (squarings * model.dimension + intervals)

    def advance(self, model: Model, solves: Solves) -> None:
        assert model.affine is not None
        assert solves.step is not None
        steps = len(solves.times) - 1
        for states, theta, controls in solves.each():
            matrix, drift = model.affine(theta)
            sources = np.broadcast_to(drift, (steps, len(drift))) if drift.any() else None
            if controls is not None:
                sources = drift + model.source_terms(controls)
            states[:] = dense_midpoint(matrix, states[0], solves.step, steps, model.substeps, sources)


def dense_midpoint(
    matrix: Matrix[np.ndarray],
    x0: Point[np.ndarray],
    dt: float,
    steps: int,
    substeps: int,
    sources: Matrix[np.ndarray] | None,
) -> Orbit[np.ndarray]:
    """The states of a small system ẋ = A x + b, where row k of `sources` is b on interval k."""
    h, identity = dt / substeps, np.eye(len(x0))
    states = np.full((steps + 1, len(x0)), np.nan)
    states[0] = x0
    try:
        resolvent = np.linalg.inv(identity - h / 2 * matrix).T
    except np.linalg.LinAlgError:
        return states
    substep = 2 * resolvent - identity
    with np.errstate(all="ignore"):
        step = np.linalg.matrix_power(substep, substeps)
        done = 1
        if sources is None:
            # Doubling: the first 2ʲ states times the 2ʲ-th power of the step are the next 2ʲ.
            power = step
            while done <= steps and np.isfinite(power).all():
                count = min(done, steps + 1 - done)
                np.matmul(states[:count], power, out=states[done : done + count])
                done, power = done + count, power @ power
            gains = np.zeros((steps, 1))
        else:
            response = np.zeros_like(step)
            for _ in range(substeps):
                response = response @ substep + h * resolvent
            gains = sources @ response
        for k in range(done, steps + 1):
            states[k] = states[k - 1] @ step + gains[k - 1]
    return states
