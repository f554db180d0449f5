"""The implicit midpoint rule for a large stiff system whose Hessian has a declared sparsity pattern."""

from __future__ import annotations

from itertools import count

import jax
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from sympdash.engine.arrays import Array
from sympdash.engine.compiled import compiled
from sympdash.engine.dynamics.integrate import Field
from sympdash.engine.dynamics.midpoint import MAX_ITERATIONS, assess
from sympdash.engine.interruption import interruption_point

# A factorisation is kept, across steps too, for as long as it shrinks the corrections this fast.
CONTRACTION = 0.2


@compiled
def _evaluate(field: Field, x: Array, u: Array | None, theta: Array) -> Array:
    return field(x, u, theta, 0.0)


@compiled
def _derivatives(field: Field, x: Array, theta: Array, directions: Array) -> Array:
    return jax.vmap(jax.linearize(lambda x: field(x, None, theta, 0.0), x)[1])(directions)


class SparseJacobian:
    """Reads a field's Jacobian off one derivative for each group of columns that share no row."""

    def __init__(self, hessian_pattern: sparse.csr_array) -> None:
        half = hessian_pattern.shape[0] // 2
        pattern = sparse.vstack([hessian_pattern[half:], hessian_pattern[:half]], format="csr")
        conflicts = sparse.csr_array(pattern.T @ pattern)
        groups = np.full(2 * half, -1)
        for column in range(2 * half):
            taken = set(groups[conflicts.indices[conflicts.indptr[column] : conflicts.indptr[column + 1]]])
            groups[column] = next(group for group in count() if group not in taken)
        self._rows, self._columns = pattern.nonzero()
        self._groups = groups[self._columns]
        self._directions = (groups == np.arange(groups.max() + 1)[:, None]).astype(float)

    def __call__(self, field: Field, x: np.ndarray, theta: np.ndarray) -> sparse.csc_array:
        entries = np.asarray(_derivatives(field, x, theta, self._directions))[self._groups, self._rows]
        return sparse.csc_array((entries, (self._rows, self._columns)), shape=(len(x), len(x)))


def sparse_midpoint(
    field: Field,
    jacobian: SparseJacobian,
    x0: np.ndarray,
    times: np.ndarray,
    theta: np.ndarray,
    controls: np.ndarray | None,
    substeps: int,
) -> np.ndarray:
    """The state at each time, NaN from the first step that fails."""
    identity = sparse.eye_array(len(x0), format="csc")
    factors = None

    def step(x: np.ndarray, u: np.ndarray | None, h: float) -> np.ndarray | None:
        nonlocal factors
        velocity, errors = np.zeros_like(x), [np.inf, np.inf]
        for _ in range(MAX_ITERATIONS["newton"]):
            interruption_point()
            middle = x + h / 2 * velocity
            if factors is None:
                try:
                    factors = splu(identity - h / 2 * jacobian(field, middle, theta))
                except RuntimeError:  # SuperLU's report of a singular matrix
                    return None
            correction = factors.solve(np.asarray(_evaluate(field, middle, u, theta)) - velocity)
            velocity += correction
            converged, error = assess(x, h * velocity, h * correction, errors[-2])
            if converged:
                return x + h * velocity
            if not np.isfinite(error):
                return None
            if error > CONTRACTION * errors[-1]:
                factors = None
            errors.append(error)
        return None

    states = np.full((len(times), len(x0)), np.nan)
    states[0] = x = x0
    with np.errstate(all="ignore"):
        for k, dt in enumerate(np.diff(times)):
            for _ in range(substeps):
                following = step(x, None if controls is None else controls[k], dt / substeps)
                if following is None:
                    return states
                x = following
            states[k + 1] = x
    return states
