"""The implicit midpoint rule for a large stiff system whose Hessian has a declared sparsity pattern."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING

import jax
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from sympdash.engine.compiled import compiled
from sympdash.engine.integrators.integrate import Field
from sympdash.engine.integrators.midpoint import MAX_ITERATIONS, assess
from sympdash.engine.integrators.steppers.stepper import SMALL_DIMENSION, Solves, Stepper
from sympdash.engine.interruption import interruption_point, slow_property
from sympdash.engine.shapes import Controls, Inputs, Matrix, Orbit, Point, Theta, Times

if TYPE_CHECKING:
    from sympdash.engine.dynamics.model import Model

# A factorisation is kept, across steps too, for as long as it shrinks the corrections this fast.
CONTRACTION = 0.2


@compiled
def _evaluate(field: Field, x: Point, u: Inputs | None, theta: Theta, t: float) -> Point:
    return field(x, u, theta, t)


@compiled
def _derivatives(field: Field, x: Point, theta: Theta, t: float, directions: Matrix) -> Matrix:
    return jax.vmap(jax.linearize(lambda x: field(x, None, theta, t), x)[1])(directions)


class SparseJacobian:
    """Reads a field's Jacobian off one derivative for each group of columns that share no row."""

    def __init__(self, hessian_pattern: sparse.csr_array) -> None:
        self._hessian_pattern = hessian_pattern

    @slow_property
    def _groups(self) -> tuple[np.ndarray, ...]:
        """Each entry's row, column and group, and a direction for each group. Few solves ever need them."""
        half = self._hessian_pattern.shape[0] // 2
        pattern = sparse.vstack([self._hessian_pattern[half:], self._hessian_pattern[:half]], format="csr")
        conflicts = sparse.csr_array(pattern.T @ pattern)
        groups = np.full(2 * half, -1)
        for column in range(2 * half):
            taken = set(groups[conflicts.indices[conflicts.indptr[column] : conflicts.indptr[column + 1]]])
            groups[column] = next(group for group in count() if group not in taken)
        rows, columns = pattern.nonzero()
        return rows, columns, groups[columns], (groups == np.arange(groups.max() + 1)[:, None]).astype(float)

    def __call__(self, field: Field, x: Point, theta: Theta, t: float) -> sparse.csc_array:
        rows, columns, groups, directions = self._groups
        entries = np.asarray(_derivatives(field, x, theta, t, directions))[groups, rows]
        return sparse.csc_array((entries, (rows, columns)), shape=(len(x), len(x)))


class SparseNewton(Stepper):
    def suits(self, model: Model, even: bool) -> bool:
        return model.sparse_jacobian is not None and model.dimension > SMALL_DIMENSION

    def advance(self, model: Model, solves: Solves) -> None:
        for states, theta, controls in solves.each():
            _sparse_midpoint(model, states, solves.times, theta, controls)


def _sparse_midpoint(
    model: Model, states: Orbit[np.ndarray], times: Times, theta: Theta, controls: Controls | None
) -> None:
    """Fills in the states after the first."""
    field, jacobian, substeps, x = model.field, model.sparse_jacobian, model.substeps, states[0]
    assert jacobian is not None
    identity = sparse.eye_array(len(x), format="csc")
    factors = None

    def step(x: Point[np.ndarray], u: Inputs | None, t: float, h: float) -> np.ndarray | None:
        nonlocal factors
        velocity, errors = np.zeros_like(x), [np.inf, np.inf]
        for _ in range(MAX_ITERATIONS["newton"]):
            interruption_point()
            middle = x + h / 2 * velocity
            if factors is None:
                try:
                    factors = splu(identity - h / 2 * jacobian(field, middle, theta, t + h / 2))
                except RuntimeError:  # SuperLU's report of a singular matrix
                    return None
            correction = factors.solve(np.asarray(_evaluate(field, middle, u, theta, t + h / 2)) - velocity)
            velocity += correction
            converged, error = assess(x, h * velocity, h * correction, errors[-2])
            if converged:
                return x + h * velocity
            if not np.isfinite(error):
                return None
            if error > CONTRACTION * errors[-1]:
                factors = None
            errors.append(float(error))
        return None

    states[1:] = np.nan
    with np.errstate(all="ignore"):
        for k, dt in enumerate(np.diff(times)):
            for t in times[k] + dt * np.arange(substeps) / substeps:
                following = step(x, None if controls is None else controls[k], t, dt / substeps)
                if following is None:
                    return
                x = following
            states[k + 1] = x
