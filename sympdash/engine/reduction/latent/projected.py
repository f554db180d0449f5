"""A system's field in the coordinates of a linear stage."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from jax.tree_util import Partial

from sympdash.engine.dynamics.equations import Equations
from sympdash.engine.dynamics.system import System
from sympdash.engine.geometry.symplectic import apply_j
from sympdash.engine.integrators.integrate import Field
from sympdash.engine.reduction.stages import Stage
from sympdash.engine.shapes import Amplitudes, Array, Matrix, Scalar, States, Theta

COLUMNS_AT_ONCE = 16


@dataclass(frozen=True)
class _Projected:
    """Σ cₖ(θ) (Aₖ y + bₖ) for a quadratic H. Its cost does not depend on the size of the system."""

    equations: Equations

    def __call__(
        self, operators: Array, drifts: Matrix, y: Amplitudes, u: None, theta: Theta, t: Scalar
    ) -> Amplitudes:
        coefficients = self.equations.coefficients(theta).astype(y.dtype)
        terms = operators.astype(y.dtype) @ y + drifts.astype(y.dtype)
        return (coefficients[:, None] * terms).sum(axis=0)


@dataclass(frozen=True)
class _Lifted:
    """Any other H, evaluated on the whole state. That is in float64, as a large offset or odd units need."""

    equations: Equations

    def __call__(self, stage: Stage, y: Amplitudes, u: None, theta: Theta, t: Scalar) -> Amplitudes:
        return stage.restrict(self.equations(stage.lift(y.astype(float)), None, theta, t))


def projected_field(system: System, stage: Stage) -> Field:
    if system.quadratic is None:
        return Partial(_Lifted(system.equations), stage)
    matrices = system.quadratic.matrices

    def fields(states: States) -> np.ndarray:
        return np.array([stage.restrict(apply_j((matrix @ states.T).T)) for matrix in matrices])

    groups = np.array_split(np.eye(stage.dim), -(-stage.dim // COLUMNS_AT_ONCE))
    operators = np.concatenate([fields(stage.expand(group)) for group in groups], axis=1).mT
    return Partial(
        _Projected(system.equations), np.ascontiguousarray(operators), fields(stage.offset[None])[:, 0]
    )


def affine_terms(field: Field | None) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]] | None:
    """Gives A and b for a θ, if a projected field is A y + b."""
    if not isinstance(field, Partial) or not isinstance(field.func, _Projected):
        return None
    equations, (operators, drifts) = field.func.equations, field.args

    def terms(theta: Theta[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        coefficients = equations.coefficients(theta)
        return np.einsum("k,kij->ij", coefficients, operators), coefficients @ drifts

    return terms
