"""Linear reduced models of quadratic systems, as the lessons look at them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.geometry.symplectic import apply_j
from sympdash.engine.reduction.model import ReducedModel

_FIGURES = ("projection", "reduction", "energy_drift", "diverged_at")


@dataclass(frozen=True)
class Assessment:
    """One model against the truth, kept at the times that are drawn. A diverged solve is padded with NaN."""

    label: str
    method: str
    projection: float
    reduction: float
    energy_drift: float
    diverged_at: int | None
    fitted: np.ndarray
    """The true states, encoded and decoded."""
    predicted: np.ndarray
    fit_error: np.ndarray
    prediction_error: np.ndarray
    energy: np.ndarray
    """H of the predicted states."""
    basis: np.ndarray
    """A, with a column for each latent coordinate."""
    field: np.ndarray
    """The matrix of the reduced equation ż = F z."""

    @property
    def growth_rate(self) -> float:
        """The largest real part of an eigenvalue of F. Rounding errors count as zero."""
        rates = np.linalg.eigvals(self.field)
        return float(rates.real.max()) if rates.real.max() > 1e-7 * np.abs(rates).max() else 0.0


def assess(label: str, rom: ReducedModel, truth: Trajectory, shown: slice = slice(None)) -> Assessment:
    comparison = rom.compare(truth)
    assert rom.system is not None
    assert comparison.reduced is not None
    states = truth.states[shown]

    def thinned(values: Any) -> np.ndarray:
        padded = np.full((len(states), *values.shape[1:]), np.nan)
        padded[: len(values[shown])] = values[shown]
        return padded

    assert comparison.projected is not None
    fitted = rom.to_state(comparison.projected.path[shown])
    typical_norm = np.linalg.norm(truth.states) / np.sqrt(len(truth))
    directions = rom.decode(np.eye(rom.dim))
    _, gradients = rom.system.energy_and_gradient(directions, rom.theta(**truth.parameters))
    return Assessment(
        label=label,
        method=rom.run.method,
        **{name: getattr(comparison.errors, name) for name in _FIGURES},
        fitted=fitted,
        predicted=thinned(comparison.reduced.states),
        fit_error=np.linalg.norm(fitted - states, axis=1) / typical_norm,
        prediction_error=thinned(comparison.error_over_time),
        energy=thinned(comparison.energy),
        basis=directions.T,
        field=rom.encode(apply_j(gradients)).T,
    )
