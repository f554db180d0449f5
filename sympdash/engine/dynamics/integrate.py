"""Integration of any field f(x, u, θ, t) over a grid of times, inside JAX."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.arrays import Array
from sympdash.engine.dynamics.midpoint import Memory, initial_memory, midpoint_step
from sympdash.engine.dynamics.verlet import verlet_step

Field: TypeAlias = Callable[[Array, Array | None, Any, Array], Array]
"""f(x, u, θ, t). As a jax.tree_util.Partial, its arrays can change without a new compilation."""


class Solution(NamedTuple):
    """The state at each time, and the first index that could not be computed (0 if all were)."""

    states: Array
    failed_step: Array


def solvers_for(dimension: int) -> tuple[str, ...]:
    """The midpoint solvers to try for a state of this size: a quick one, then a robust one."""
    return ("broyden" if dimension <= 32 else "fixed-point", "newton" if dimension <= 256 else "krylov")


@partial(jax.jit, static_argnames=("substeps", "solver"))
def integrate(
    field: Field,
    x0: Array,
    times: Array,
    theta: Any,
    controls: Array | None = None,
    substeps: int = 1,
    solver: str = "broyden",
) -> Solution:
    """Integrate with a midpoint solver or "verlet". Each row of `controls` holds for one interval."""

    def interval(carry: tuple[Array, Memory], inputs: Any) -> tuple[tuple[Array, Memory], Array]:
        start, length, u = inputs
        h = length / substeps

        def substep(index: Array, carry: tuple[Array, Memory]) -> tuple[Array, Memory]:
            x, memory = carry

            def velocity(x: Array) -> Array:
                return field(x, u, theta, start + (index + 0.5) * h)

            if solver == "verlet":
                return verlet_step(velocity, x, h), memory
            x, memory, converged = midpoint_step(velocity, x, h, memory, solver)
            # NaN marks the failure, and makes every later step give up after one iteration.
            return jnp.where(converged, x, jnp.nan), memory

        carry = substep(0, carry) if substeps == 1 else jax.lax.fori_loop(0, substeps, substep, carry)
        return carry, carry[0]

    inputs = (times[:-1], jnp.diff(times), controls)
    states = jnp.concatenate([x0[None], jax.lax.scan(interval, (x0, initial_memory(x0, solver)), inputs)[1]])
    return Solution(states, jnp.argmin(jnp.isfinite(states).all(axis=1)))


def first_failure(states: np.ndarray) -> int:
    """The index of the first state that is not finite, or 0 if the last one is."""
    return 0 if np.isfinite(states[-1]).all() else max(1, int(np.argmin(np.isfinite(states).all(axis=1))))


def first_success(attempts: Sequence[Callable[[], Array]]) -> np.ndarray:
    """The states from the first attempt that reaches the end, or else from the last.

    The last is the most robust. An earlier one that got further may have jumped to a spurious root.
    """
    for attempt in attempts:
        states = np.asarray(attempt())
        if not first_failure(states):
            break
    return states
