"""The Stiefel manifold of N × n matrices with orthonormal columns, as a homogeneous space.

A point Y travels with a frame [Y, Y⊥] in O(N). In the frame's coordinates all tangent spaces are one
vector space, which is what lets an optimiser keep moments.
"""

from __future__ import annotations

import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import expm

from sympdash.engine.shapes import Matrix

RETRACTIONS = ("cayley", "geodesic")


def stiefel_gradient(point: Matrix, gradient: Matrix) -> Matrix:
    """The Riemannian gradient, Brantner and Kraus's (30), from the Euclidean one."""
    return gradient - point @ (gradient.T @ point)


def section(point: Matrix) -> Matrix:
    """A frame whose first columns are the point."""
    complete = jnp.linalg.qr(point, mode="complete")[0]
    return jnp.concatenate([point, complete[:, point.shape[1] :]], axis=1)


def move_frame(frame: Matrix, point: Matrix) -> Matrix:
    """Gram–Schmidt on the point and then the frame's other columns, which a small move hardly changes."""
    moved, triangle = jnp.linalg.qr(jnp.asarray(frame).at[:, : point.shape[1]].set(point.astype(frame.dtype)))
    return jnp.where(jnp.diag(triangle) < 0, -moved, moved)


def _skew_top(coordinates: Matrix) -> tuple[Matrix, Matrix]:
    top, rest = jnp.split(coordinates, [coordinates.shape[1]])
    return (top - top.T) / 2, rest


def horizontal(frame: Matrix, tangent: Matrix) -> Matrix:
    """A tangent vector's coordinates: the skew A = YᵀΔ stacked on B = Y⊥ᵀΔ."""
    # Made exactly skew: Adam would blow rounding errors on the diagonal up to full steps.
    return jnp.concatenate(_skew_top(frame.T @ tangent))


def retract(frame: Matrix, step: Matrix, retraction: str) -> Matrix:
    """Move the frame by W = [[A, −Bᵀ], [B, 0]], in O(N²n).

    W is factored through the QR decomposition of B. The usual non-orthogonal low-rank form is cheaper,
    but leaves the manifold by up to 1e-8 on long steps.
    """
    n = step.shape[1]
    generator, below = _skew_top(step)
    directions = jnp.eye(len(frame), n, dtype=frame.dtype)
    if len(below):
        span, triangle = jnp.linalg.qr(below)
        corner = jnp.zeros((len(triangle),) * 2, frame.dtype)
        generator = jnp.block([[jnp.asarray(generator), -triangle.T], [triangle, corner]])
        directions = jnp.concatenate([directions, jnp.pad(span, ((n, 0), (0, 0)))], axis=1)
    identity = jnp.eye(len(generator), dtype=frame.dtype)
    if retraction == "cayley":
        rotation = jnp.linalg.solve(identity - generator / 2, identity + generator / 2)
    else:
        rotation = expm(generator)
    return frame + frame @ directions @ (reorthogonalize(rotation) - identity) @ directions.T


def reorthogonalize(matrix: Matrix) -> Matrix:
    """One Newton–Schulz step, which squares a small departure from orthonormal columns."""
    return 1.5 * matrix - matrix @ (matrix.T @ matrix) / 2


def nearest_orthonormal(matrix: Matrix[np.ndarray]) -> Matrix[np.ndarray]:
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right
