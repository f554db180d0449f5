"""CostThe best linear symplectic basis, Brantner and Kraus's (13), by descent on the symplectic Stiefel manifold."""

from __future__ import annotations

import numpy as np
from scipy.linalg import block_diag

from sympdash.engine.geometry.symplectic import (
    j_times,
    symplectic_descent,
    symplectic_gradient,
    symplectic_inverse,
    symplectic_residual,
)
from sympdash.engine.interruption import interruption_point
from sympdash.engine.reduction.bases.from_svd import cotangent_lift
from sympdash.engine.reduction.bases.scaled import ScaledSnapshots
from sympdash.engine.reduction.stages import CotangentLift, StageFit
from sympdash.engine.shapes import Matrix

MAX_ITERATIONS = 1000
MAX_DEFECT = 1e-11


def misfit(basis: Matrix[np.ndarray], snapshots: Matrix[np.ndarray]) -> tuple[float, np.ndarray]:
    """½‖M − AA⁺M‖² for snapshots M in columns, and its Euclidean gradient."""
    latent = symplectic_inverse(basis) @ snapshots
    residual = snapshots - basis @ latent
    gradient = -residual @ latent.T - j_times(snapshots @ j_times(basis.T @ residual).T)
    return float(np.vdot(residual, residual)) / 2, gradient


def _descend(basis: Matrix[np.ndarray], snapshots: Matrix[np.ndarray]) -> Matrix[np.ndarray]:
    """Barzilai–Borwein steps, halved until they beat the worst of the last few values."""
    value, gradient = misfit(basis, snapshots)
    best, values, step = basis, [value], 1.0
    direction = symplectic_gradient(basis, gradient)
    for _ in range(MAX_ITERATIONS):
        interruption_point()
        trial = symplectic_descent(basis, gradient, step)
        value, trial_gradient = misfit(trial, snapshots)
        if not value < max(values[-10:]):
            if (step := step / 2) < 1e-12:
                break
            continue
        # The manifold is not compact, and rounding errors grow with the basis.
        if np.abs(symplectic_residual(trial)).max() > MAX_DEFECT:
            break
        if value < min(values):
            best = trial
        values.append(value)
        trial_direction = symplectic_gradient(trial, trial_gradient)
        change = trial_direction - direction
        if not change.any():
            break
        step = float(abs(np.vdot(trial - basis, change)) / np.vdot(change, change))
        basis, gradient, direction = trial, trial_gradient, trial_direction
    return best


def optimized_basis(data: ScaledSnapshots, dim: int) -> StageFit:
    """Started from the cotangent lift, and never worse than it on the data."""
    fit = cotangent_lift(data, dim)
    lift = fit.stage
    assert isinstance(lift, CotangentLift)
    start = block_diag(*lift.pair)
    found = _descend(start, data.summary(dim))
    basis = min(start, found, key=lambda basis: sum(misfit(basis, block.T)[0] for block in data.blocks()))
    return StageFit(data.symplectic_stage(basis), fit.singular_values)
