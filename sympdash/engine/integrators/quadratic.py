"""Quadratic Hamiltonians H = ½ Σ cₖ(θ) xᵀQₖx, and the implicit midpoint rule for their linear equations.

These run in SciPy: one factorisation serves every step, and nothing has to be compiled.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import splu

from sympdash.engine.arrays import array_module, finite_array
from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import halves
from sympdash.engine.shapes import Vector

Step = Callable[[np.ndarray, np.ndarray | None, np.ndarray], None]
"""step(states, sources, out) for a batch of states. `out` may be `states`."""


class QuadraticForm:
    """Pairs (c, Q): a number or a function of the named parameters, and a sparse 2N × 2N matrix."""

    def __init__(self, terms: Sequence[tuple[Any, Any]], size: int) -> None:
        if not terms or not all(isinstance(term, tuple | list) and len(term) == 2 for term in terms):
            raise InputError("quadratic must be a list of (coefficient, matrix) pairs.")
        self.size = size
        self._coefficients = [coefficient for coefficient, _ in terms]
        self.matrices = []
        for _, given in terms:
            if np.shape(given) != (2 * size, 2 * size):
                raise InputError(
                    f"Each quadratic matrix must be {2 * size} × {2 * size}, not {np.shape(given)}."
                )
            matrix = sparse.csr_array(given)
            matrix.data = finite_array(matrix.data, "A quadratic matrix")
            self.matrices.append(sparse.csr_array((matrix + matrix.T) / 2))

    def coefficients(self, parameters: Mapping[str, Any]) -> Vector:
        values = [c(**parameters) if callable(c) else c for c in self._coefficients]
        return array_module(*values).asarray(values, dtype=np.float64)

    def gradient(self, states: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """∇H for each row of `states`."""
        hessian = sum(c * matrix for c, matrix in zip(coefficients, self.matrices, strict=True))
        return (hessian @ states.T).T

    @cached_property
    def _mechanical(self) -> tuple[np.ndarray, list[sparse.csr_array]] | None:
        """Each term's inverse masses and stiffness, if H = ½ Σ pᵢ²/mᵢ + ½ qᵀKq."""
        n = self.size
        if any(
            matrix[n:].count_nonzero() != np.count_nonzero(matrix.diagonal()[n:]) for matrix in self.matrices
        ):
            return None
        return np.stack([m.diagonal()[n:] for m in self.matrices]), [m[:n, :n] for m in self.matrices]

    @cached_property
    def _bands(self) -> np.ndarray | None:
        """Each term's stiffness as its diagonal and upper diagonal, if it has no other entries."""
        assert self._mechanical is not None
        stiffnesses = self._mechanical[1]
        if any(sparse.triu(matrix, 2).count_nonzero() for matrix in stiffnesses):
            return None
        return np.array([[matrix.diagonal(), np.append(matrix.diagonal(1), 0)] for matrix in stiffnesses])

    def _position_solver(
        self, coefficients: np.ndarray, masses: np.ndarray, h: float
    ) -> Callable[[np.ndarray], np.ndarray]:
        """Solves with M + h²K/4, for the whole batch as one block-diagonal system."""
        weights = h**2 / 4 * coefficients
        if self._bands is not None and masses.size > 1:
            diagonal, upper = np.einsum("bk,kdn->dbn", weights, self._bands).reshape(2, -1)
            diagonal, upper, failed = lapack.dpttrf(diagonal + masses.ravel(), upper[:-1])
            if not failed:
                return lambda right: lapack.dpttrs(diagonal, upper, right, overwrite_b=True)[0]
        assert self._mechanical is not None
        matrix = sparse.diags_array(masses.ravel()) + _batched(weights, self._mechanical[1])
        return splu(
            sparse.csc_array(matrix), permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True}
        ).solve

    def _mechanical_step(self, coefficients: np.ndarray, masses: np.ndarray, h: float) -> Step:
        solve, momentum = self._position_solver(coefficients, masses, h), 4 / h * masses

        def step(states: np.ndarray, sources: np.ndarray | None, out: np.ndarray) -> None:
            forced = states if sources is None else states + h / 2 * sources
            q, p = halves(forced)
            shift = solve((masses * q + h / 2 * p).ravel()).reshape(q.shape) - q
            next_q, next_p = halves(out)
            np.subtract(momentum * shift, halves(states)[1], out=next_p)
            np.subtract(2 * (q + shift), halves(states)[0], out=next_q)

        return step

    def step(self, coefficients: np.ndarray, h: float) -> Step:
        if (
            self._mechanical is not None
            and ((inverse_masses := coefficients @ self._mechanical[0]) > 0).all()
        ):
            return self._mechanical_step(coefficients, 1 / inverse_masses, h)
        fields = [sparse.vstack([matrix[self.size :], -matrix[: self.size]]) for matrix in self.matrices]
        operator = _batched(h / 2 * coefficients, fields)
        solve = splu(sparse.csc_array(sparse.eye_array(operator.shape[0]) - operator)).solve

        def step(states: np.ndarray, sources: np.ndarray | None, out: np.ndarray) -> None:
            forced = states if sources is None else states + h / 2 * sources
            np.subtract(2 * solve(forced.ravel()).reshape(states.shape), states, out=out)

        return step


def _batched(weights: np.ndarray, matrices: Sequence[Any]) -> Any:
    """The block-diagonal matrix whose block b is Σₖ weights[b, k] matrices[k]."""
    pairs = zip(weights.T, matrices, strict=True)
    return sum(sparse.kron(sparse.diags_array(column), matrix, format="csr") for column, matrix in pairs)
