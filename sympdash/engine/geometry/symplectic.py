"""The canonical symplectic form, and the symplectic Stiefel manifold. States are [q, p]."""

from __future__ import annotations

from typing import cast

import numpy as np

from sympdash.engine.arrays import array_module
from sympdash.engine.shapes import A, Array, Half, Matrix, States, Vector


def halves(x: States[A]) -> tuple[Half[A], Half[A]]:
    """q and p, split along the last axis."""
    half = x.shape[-1] // 2
    return cast(tuple[A, A], (x[..., :half], x[..., half:]))


def join(q: Half[A], p: Half[A]) -> States[A]:
    return array_module(q, p).concatenate([q, p], axis=-1)


def half_norms(x: States) -> Vector[np.ndarray]:
    """The squared norms of q and of p over a batch of states."""
    return np.array([np.einsum("ki,ki->", half, half) for half in halves(x.reshape(-1, x.shape[-1]))])


def apply_j(x: States[A]) -> States[A]:
    """J x for vectors along the last axis, with J = [[0, I], [-I, 0]]."""
    # Not join(p, -q): JAX 0.10 miscompiles a negation inside a concatenation at some small shapes.
    swapped = x.reshape(*x.shape[:-1], 2, x.shape[-1] // 2)[..., ::-1, :]
    return cast(A, (swapped * np.array([[1], [-1]], x.dtype)).reshape(x.shape))


def j_times(matrix: A) -> A:
    """The matrix product J A."""
    return cast(A, apply_j(matrix.mT).mT)


def symplectic_inverse(basis: Matrix[A]) -> Matrix[A]:
    """A⁺ = Jᵀ Aᵀ J, the left inverse of a symplectic A."""
    return cast(A, j_times(apply_j(basis.mT)))


def symplectic_residual(jacobian: Array, form: Matrix | None = None) -> Array:
    """DᵀJD − J for Jacobians in the last two axes. `form` stands in for J on the larger space."""
    turned = j_times(jacobian) if form is None else form @ jacobian
    return jacobian.mT @ turned - j_times(np.eye(jacobian.shape[-1], dtype=jacobian.dtype))


def _gradient_factors(
    point: Matrix[np.ndarray], gradient: Matrix[np.ndarray]
) -> tuple[Matrix[np.ndarray], Matrix[np.ndarray]]:
    """L and R with Ω = G Yᵀ + J Y Gᵀ J = L Rᵀ, so that nothing 2N × 2N is formed."""
    return np.hstack([gradient, j_times(point)]), np.hstack([point, -j_times(gradient)])


def symplectic_gradient(point: Matrix[np.ndarray], gradient: Matrix[np.ndarray]) -> Matrix[np.ndarray]:
    """The Riemannian gradient on the symplectic Stiefel manifold, Brantner and Kraus's (31), from the Euclidean one."""
    left, right = _gradient_factors(point, gradient)
    return left @ (right.T @ point)


def symplectic_descent(
    point: Matrix[np.ndarray], gradient: Matrix[np.ndarray], step: float
) -> Matrix[np.ndarray]:
    """The Cayley step (I + ηΩ/2)⁻¹(I − ηΩ/2) Y, which stays exactly symplectic."""
    left, right = _gradient_factors(point, gradient)
    core = np.eye(left.shape[1]) + step / 2 * right.T @ left
    return point - step * left @ np.linalg.solve(core, right.T @ point)
