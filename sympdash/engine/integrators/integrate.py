"""Integration of any field f(x, u, θ, t) over a grid of times, inside JAX."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.compiled import compiled
from sympdash.engine.integrators.midpoint import SolverMemory, initial_memory, midpoint_step
from sympdash.engine.integrators.verlet import verlet_step
from sympdash.engine.interruption import SECONDS_BETWEEN_POINTS, interruption_point, is_supervised
from sympdash.engine.shapes import (
    Array,
    Controls,
    Count,
    Indices,
    Inputs,
    Matrix,
    Orbit,
    Point,
    Scalar,
    Times,
)

PIECE_ROWS = 512
PIECE_NUMBERS = 2**17
"""One call of the compiled code returns at most this many states, and this many numbers."""

Carry: TypeAlias = tuple[Array, SolverMemory]
Field: TypeAlias = Callable[[Point, Inputs | None, Any, Scalar | float], Point]
"""f(x, u, θ, t). As a jax.tree_util.Partial, its arrays can change without a new compilation."""


def _substep(
    field: Field, theta: Any, substeps: int, solver: str, interval: Any, index: Count | int, carry: Carry
) -> Carry:
    (start, length, u), (x, memory) = interval, carry
    h = length / substeps

    def velocity(x: Point) -> Point:
        return field(x, u, theta, start + (index + 0.5) * h)

    if solver == "verlet":
        return verlet_step(velocity, x, h), memory
    x, memory, converged = midpoint_step(velocity, x, h, memory, solver)
    # NaN marks the failure, and makes every later step give up after one iteration.
    return jnp.where(converged, x, jnp.nan), memory


@compiled(static=("substeps", "solver"))
def integrate(
    field: Field,
    x0: Point,
    times: Times,
    theta: Any,
    controls: Controls | None = None,
    substeps: int = 1,
    solver: str = "broyden",
) -> Orbit:
    """Integrate with a midpoint solver or "verlet". Each row of `controls` holds for one interval.

    The states are NaN from a step that fails.
    """

    def interval(carry: Carry, inputs: Any) -> tuple[Carry, Point]:
        substep = partial(_substep, field, theta, substeps, solver, inputs)
        carry = substep(0, carry) if substeps == 1 else jax.lax.fori_loop(0, substeps, substep, carry)
        return carry, carry[0]

    inputs = (times[:-1], jnp.diff(times), controls)
    return jnp.concatenate([x0[None], jax.lax.scan(interval, (x0, initial_memory(x0, solver)), inputs)[1]])


@compiled(static=("substeps", "solver"))
def _piece(
    field: Field, theta: Any, intervals: Any, carry: Carry, span: Indices, substeps: int, solver: str
) -> tuple[Carry, Matrix]:
    """The substeps in `span`, counted through the intervals, and the latest state in each interval."""

    def substep(count: Count, state: tuple[Carry, Matrix]) -> tuple[Carry, Matrix]:
        row, index = (count, 0) if substeps == 1 else (count // substeps, count % substeps)
        interval = jax.tree.map(lambda column: column[row], intervals)
        carry = _substep(field, theta, substeps, solver, interval, index, state[0])
        return carry, jax.lax.dynamic_update_index_in_dim(state[1], carry[0], row, 0)

    states = jnp.zeros((len(intervals[0]), len(carry[0])))
    return jax.lax.fori_loop(span[0], span[1], substep, (carry, states))


def integrate_in_pieces(
    field: Field,
    x0: Point[np.ndarray],
    times: Times[np.ndarray],
    theta: Any,
    controls: Controls[np.ndarray] | None,
    substeps: int,
    solver: str,
) -> Orbit[np.ndarray]:
    """The states of `integrate`, for arrays that are not traced.

    It can be interrupted, it stops at a failure, and one compilation serves any number of times.
    """
    rows = min(PIECE_ROWS, max(1, PIECE_NUMBERS // len(x0)))
    states = np.empty((len(times), len(x0)))
    states[0] = x0 = np.asarray(x0, float)
    carry, columns = (x0, initial_memory(x0, solver)), (times[:-1], np.diff(times), controls)
    stride = 1 if is_supervised() else rows * substeps
    for first in range(0, len(times) - 1, rows):
        taken = np.arange(first, first + rows)
        intervals = tuple(None if c is None else c.take(taken, axis=0, mode="clip") for c in columns)
        done, end = 0, min(rows, len(times) - 1 - first) * substeps
        while done < end:
            interruption_point()
            began, until = time.perf_counter(), min(end, done + stride)
            carry, reached = _piece(field, theta, intervals, carry, np.array([done, until]), substeps, solver)
            low, high = done // substeps, -(-until // substeps)
            states[first + 1 + low : first + 1 + high] = np.asarray(reached)[low:high]
            if not np.isfinite(states[first + high]).all():
                states[first + high + 1 :] = np.nan
                return states
            if is_supervised():
                pace = (time.perf_counter() - began) / (until - done)
                stride = max(1, int(SECONDS_BETWEEN_POINTS / pace))
            done = until
    return states


def first_failure(states: Orbit[np.ndarray]) -> int:
    """The index of the first state that is not finite, or 0 if the last one is."""
    return 0 if np.isfinite(states[-1]).all() else max(1, int(np.argmin(np.isfinite(states).all(axis=1))))
