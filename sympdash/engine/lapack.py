"""LAPACK inside compiled code, one matrix at a time.

Given a batch, jaxlib blocks one of XLA's threads while the others share the matrices out. With as many such calls
at once as there are threads, which is two trainings on two cores, none is left and the process hangs for good.
"""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax.custom_batching import sequential_vmap

from sympdash.engine.shapes import Matrix, Vector


def solve_symmetric(matrix: Matrix, right: Vector) -> Vector:
    """`jnp.linalg.solve`, which stays a loop under `jax.vmap`, as do its derivatives."""
    solve = sequential_vmap(jnp.linalg.solve)
    fixed = jax.lax.stop_gradient(matrix)
    return jax.lax.custom_linear_solve(
        lambda v: matrix @ v, right, lambda _, v: solve(fixed, v), symmetric=True
    )


@sequential_vmap
def positive_inverse(matrix: Matrix) -> Matrix:
    """The inverse of a positive definite matrix, and NaN for any other. It has no derivative."""
    return jax.scipy.linalg.cho_solve((jnp.linalg.cholesky(matrix), True), jnp.eye(len(matrix)))


@sequential_vmap
def eigenvectors(matrix: Matrix) -> Matrix:
    """Those of a symmetric matrix, by rising eigenvalue."""
    return jnp.linalg.eigh(matrix, symmetrize_input=False)[1]
