"""The double pendulum, as an example of a system given by its Lagrangian."""

from __future__ import annotations

import jax.numpy as jnp

from sympdash.engine.dynamics.system import System
from sympdash.engine.shapes import Half, Scalar

GRAVITY = 9.81


def double_pendulum(t_end: float = 10.0, steps: int = 1000) -> System:
    """Two unit masses on unit rods, let go in line at the parameter `angle`, as an example of a Lagrangian.

    Args:
        t_end: the last time.
        steps: the number of time steps.

    Returns:
        A `System` whose q holds the rods' angles from the vertical.
    """

    def lagrangian(q: Half, v: Half, angle: Scalar) -> Scalar:
        kinetic = v[0] ** 2 + v[1] ** 2 / 2 + v[0] * v[1] * jnp.cos(q[0] - q[1])
        return kinetic + GRAVITY * (2 * jnp.cos(q[0]) + jnp.cos(q[1]))

    return System.from_lagrangian(
        lagrangian,
        initial_state=lambda angle: ([angle, angle], [0.0, 0.0]),
        parameters={"angle": (0.1, 1.0)},
        t_end=t_end,
        steps=steps,
        label="Double pendulum",
    )
