"""The wave equation on a square."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy import sparse

from sympdash.engine.shapes import Half, Scalar
from sympdash.engine.systems import parts
from sympdash.engine.systems.builtin import BuiltinSystem


class Membrane(BuiltinSystem):
    """A bump at rest on [−½, ½]² with fixed edges, which spreads at speed `mu`. Nodes are stored row by row."""

    name = "membrane"
    label = "Membrane"
    options = (parts.nodes_option(64, "Interior nodes along each side.", most=1000),)

    def declare(self, nodes: int) -> dict[str, Any]:
        axis = np.linspace(-0.5, 0.5, nodes + 2)[1:-1]
        x, y = np.meshgrid(axis, axis)
        bump = np.exp(-((x + 0.2) ** 2 + (y + 0.1) ** 2) / 0.01).ravel()
        line = parts.second_difference(nodes)

        def hamiltonian(q: Half, p: Half, mu: Scalar) -> Scalar:
            framed = jnp.pad(q.reshape(nodes, nodes), 1)
            strain = sum(jnp.sum(jnp.diff(framed, axis=direction) ** 2) for direction in (0, 1))
            return (p @ p + (mu * (nodes + 1)) ** 2 * strain) / 2

        return {
            "hamiltonian": hamiltonian,
            "initial_state": (bump, np.zeros_like(bump)),
            "parameters": {"mu": parts.WAVE_SPEEDS},
            "t_end": 1.0,
            "steps": 199,
            "separable": True,
            "quadratic": parts.mechanical_form(sparse.kronsum(line, line) * (nodes + 1) ** 2),
            "margin": parts.SAMPLING_MARGIN,
            "grid": (axis, axis),
        }
