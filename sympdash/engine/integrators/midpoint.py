"""One step of the implicit midpoint rule, x' = x + h v with v = f(x + h v / 2).

The solvers for v, cheapest first:

- "fixed-point" iterates v ← f. It needs no matrix, and converges while h/2 times the fastest frequency is
  below one.
- "broyden" carries an estimate of the inverse Jacobian from step to step. It suits small systems, where it
  takes about as few iterations as Newton without forming a Jacobian.
- "newton" forms the dense Jacobian in every iteration.
- "krylov" is Newton's method with matrix-free linear solves.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.sparse.linalg import gmres

from sympdash.engine.arrays import array_module
from sympdash.engine.shapes import Array, Count, Flag, Matrix, Point, Scalar

TOLERANCE = 1e-13
SUPERLINEAR_SLACK = 2e-9
"""Of a step's length. Broyden's method leaves an error some hundred times smaller than its last correction."""
ROUNDING_FLOOR = 1e-10
MAX_ITERATIONS = {"fixed-point": 100, "broyden": 60, "newton": 30, "krylov": 30}
PREDICTOR_ORDER = {"fixed-point": 4, "broyden": 6}
"""Earlier velocities that give the first guess. Newton is for stiff steps, where that would overshoot."""


class SolverMemory(NamedTuple):
    """What a step hands to the next: backward differences of the velocity, and Broyden's matrix."""

    differences: Matrix
    steps: Count
    inverse: Matrix | None


def initial_memory(x: Point, solver: str) -> SolverMemory:
    xp = array_module(x)
    inverse = xp.eye(len(x), dtype=x.dtype) if solver == "broyden" else None
    return SolverMemory(xp.zeros((PREDICTOR_ORDER.get(solver, 0), len(x)), x.dtype), xp.asarray(0), inverse)


def _remember(memory: SolverMemory, velocity: Point, inverse: Matrix | None) -> SolverMemory:
    rows, difference = [], velocity
    for order, earlier in enumerate(memory.differences):
        rows.append(jnp.where(order <= memory.steps, difference, 0))
        difference = difference - earlier
    return SolverMemory(jnp.stack(rows) if rows else memory.differences, memory.steps + 1, inverse)


def assess(
    x: Point, move: Point, correction: Point, earlier: Scalar | float, slack: float = 0.0
) -> tuple[Array, Array]:
    """Whether a step's iteration has converged, and the relative size of its last correction.

    q and p are judged apart, since their units differ. Rounding in f can put the tolerance out of reach, so
    a correction that is tiny and no smaller than an `earlier` one also ends the iteration.
    """
    xp = array_module(x, move, correction)
    magnitudes = abs(xp.stack([correction, x, move])).reshape(3, 2 - len(x) % 2, -1)
    sizes, states, moves = magnitudes.max(axis=-1)
    error = sizes.max() / xp.maximum((states + moves).max(), 1e-300)
    small = (sizes <= TOLERANCE * (states + moves) + slack * moves).all()
    converged = small | ((error <= ROUNDING_FLOOR) & (error >= earlier))
    return converged, error


def _krylov_correction(field: Callable[[Point], Point], middle: Point, h: Scalar, residual: Point) -> Point:
    # With A = h/2 ∂f/∂x, (I − A)⁻¹ = (I + A)(I − A²)⁻¹. For a Hamiltonian field I − A² has positive
    # eigenvalues and does not mix the units of q and p, so restarted GMRES converges where it would stall.
    linear = jax.linearize(field, middle)[1]
    size = jnp.maximum(jnp.linalg.norm(residual), 1e-300)  # GMRES treats tiny vectors as zero.

    def squared(v: Point) -> Point:
        return v - h**2 / 4 * linear(linear(v))

    inner = gmres(squared, residual / size, tol=1e-6, restart=40, maxiter=50, solve_method="incremental")[0]
    return size * (inner + h / 2 * linear(inner))


class _Iterate(NamedTuple):
    velocity: Point
    inverse: Matrix | None
    correction: Point
    errors: tuple[Scalar, Scalar]  # Two back, because corrections alternate between q and p.
    iterations: Count
    converged: Flag


def midpoint_step(
    field: Callable[[Point], Point], x: Point, h: Scalar, memory: SolverMemory, solver: str
) -> tuple[Array, SolverMemory, Array]:
    """The next state, the memory for the next step, and whether the solve converged."""
    slack = SUPERLINEAR_SLACK if solver == "broyden" else 0.0

    def improve(state: _Iterate) -> _Iterate:
        middle = x + h / 2 * state.velocity
        correction, inverse = field(middle) - state.velocity, state.inverse
        if solver == "newton":
            matrix = jnp.eye(len(x)) - h / 2 * jax.jacfwd(field)(middle)
            correction = jnp.linalg.solve(matrix, correction)
        elif solver == "krylov":
            correction = _krylov_correction(field, middle, h, correction)
        elif inverse is not None:
            correction, last = (inverse * correction).sum(axis=1), state.correction
            pivot = (last * (last - correction)).sum()
            # A secant through corrections at rounding level would spoil the matrix.
            usable = (state.iterations > 0) & (state.errors[1] > 100 * TOLERANCE) & (pivot != 0)
            gain = correction * jnp.where(usable, 1 / pivot, 0)
            inverse = inverse + gain[:, None] * (last[:, None] * inverse).sum(axis=0)
            correction = correction + gain * (last * correction).sum()
        velocity = state.velocity + correction
        converged, error = assess(x, h * velocity, h * correction, state.errors[0], slack)
        return _Iterate(
            velocity, inverse, correction, (state.errors[1], error), state.iterations + 1, converged
        )

    def unfinished(state: _Iterate) -> Flag:
        return ~state.converged & (state.iterations < MAX_ITERATIONS[solver]) & ~jnp.isnan(state.errors[1])

    guess = memory.differences.sum(axis=0)
    unknown = jnp.asarray(jnp.inf, x.dtype)
    first = _Iterate(guess, memory.inverse, guess, (unknown, unknown), jnp.asarray(0), jnp.asarray(False))
    last = jax.lax.while_loop(unfinished, improve, first)
    return x + h * last.velocity, _remember(memory, last.velocity, last.inverse), last.converged
