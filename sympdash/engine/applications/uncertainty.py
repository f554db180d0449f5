"""Intervals for calibrated parameters, from the noise and from the model's own error."""

from __future__ import annotations

import math

import numpy as np

from sympdash.engine.applications.misfit import Misfit
from sympdash.engine.applications.objective import differences
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.snapshots import Snapshots

NORMAL_95 = 1.959964


def _model_error(misfit: Misfit, point: np.ndarray, against: Snapshots | None) -> float:
    """The root mean square of the model's own error at the sensors."""
    model = misfit.model
    if against is not None:
        errors = []
        for index, states in enumerate(against.states):
            named = {name: values[index] for name, values in against.parameters.items()}
            controls = None if against.controls is None else against.controls[index]
            run = model.solve(initial_state=states[0], times=against.times, controls=controls, **named)
            errors.append(run.read(misfit.sensors) - states[:, misfit.sensors])
        return math.sqrt(np.mean(np.square(errors)))
    if isinstance(model, System):
        return 0.0
    readings = misfit.readings(point)
    if (system := getattr(model, "system", None)) is not None:
        return math.sqrt(np.mean((readings - misfit.readings(point, system)) ** 2))
    validated = [c.validation for c in getattr(model, "history", ()) if c.validation is not None]
    if not validated:
        raise InputError("This model's own error is not known. Pass held-out snapshots as against.")
    return min(validated) * math.sqrt(np.mean(readings**2))


def half_widths(
    misfit: Misfit, point: np.ndarray, noise: float, against: Snapshots | None
) -> tuple[np.ndarray, float]:
    """The half-width of each unknown's 95% interval, and the model's own error.

    With G the derivative of the readings and s² the diagonal of (GᵀG)⁻¹, noise of deviation σ gives the estimate a
    deviation σ s. The model's error d does not average out like noise: it shifts the estimate by up to ‖d‖ s.
    """
    sensitivity = differences(lambda at: misfit.readings(at).ravel(), point, np.full(len(point), 10.0))
    left, strengths, _ = np.linalg.svd(sensitivity, full_matrices=False)
    spread = np.linalg.norm(left / np.maximum(strengths, 1e-100), axis=1) * misfit.widths
    error = _model_error(misfit, point, against)
    widths = spread * (NORMAL_95 * noise + error * math.sqrt(misfit.observations.size))
    return np.where(spread > 1e50, np.inf, widths), error
