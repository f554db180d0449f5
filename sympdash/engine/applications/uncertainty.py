"""Intervals for calibrated parameters, from the noise and from the model's own error."""

from __future__ import annotations

import math

import numpy as np

from sympdash.engine.applications.misfit import Misfit
from sympdash.engine.applications.objective import differences
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.errors import InputError
from sympdash.engine.shapes import Vector

NORMAL_95 = 1.959964
POOR_ERROR = 0.2
"""Of the signal."""


def _held_out_error(misfit: Misfit, against: Snapshots) -> float:
    model, errors = misfit.model, []
    for index, states in enumerate(against.states):
        theta = model.theta(**{name: values[index] for name, values in against.parameters.items()})
        controls = None if against.controls is None else against.controls[index]
        path = model.evolve(model.from_state(states[0]), against.times, theta, controls)
        run = model.trajectory(against.times, path, theta, controls)
        errors.append(run.read(misfit.sensors) - states[:, misfit.sensors])
    return _rms(np.array(errors))


def _rms(values: np.ndarray) -> float:
    return math.sqrt(np.mean(values**2))


def uncertainty(
    misfit: Misfit, point: np.ndarray, noise: float, against: Snapshots | None
) -> tuple[Vector, float, bool]:
    """Half of each 95% interval around the estimate, the model's own error, and whether that is large.

    With G the derivative of the readings and s² the diagonal of (GᵀG)⁻¹, noise of deviation σ gives the estimate a
    deviation σ s. The model's error d does not average out like noise. It shifts the estimate by G⁺d, which is at
    most ‖d‖ s, and that shift counts as a second deviation. The bound stands in where only d's size is known,
    and takes over as the model gets poor, because G is then wrong too.
    """
    model, readings = misfit.model, misfit.readings(point)
    sensitivity = differences(lambda at: misfit.readings(at).ravel(), point, np.full(len(point), 10.0))
    left, strengths, right = np.linalg.svd(sensitivity, full_matrices=False)
    inverse = misfit.widths[:, None] * left / np.maximum(strengths, 1e-100)
    deviations, system = np.linalg.norm(inverse, axis=1), model.system
    gap = None
    if against is not None:
        error = _held_out_error(misfit, against)
    elif system is model:
        error = 0.0
    elif system is None:
        if (expected := model.expected_miss(readings)) is None:
            raise InputError("This model's own error is not known. Pass held-out snapshots as against.")
        error = expected
    else:
        gap = misfit.readings(point, system) - readings
        error = _rms(gap)
    poorness = error / (POOR_ERROR * _rms(misfit.observations) or 1)
    shift = error * math.sqrt(readings.size) * deviations
    if gap is not None:
        shift = np.maximum(abs(inverse @ right @ gap.ravel()), min(poorness, 1) * shift)
    widths = np.where(deviations > 1e50, np.inf, NORMAL_95 * np.hypot(noise * deviations, shift))
    return widths, error, poorness > 1
