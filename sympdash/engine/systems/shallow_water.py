"""The shallow water equations in one dimension, after Hesthaven, Pagliantini and Ripamonti."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy import sparse

from sympdash.engine.arrays import array_module
from sympdash.engine.shapes import Half, Scalar
from sympdash.engine.systems import parts
from sympdash.engine.systems.builtin import BuiltinSystem


class ShallowWater(BuiltinSystem):
    """A hump `alpha` exp(−`beta` x²) on water of depth 1, which splits into two steepening waves.

    q is the depth and p the potential of the velocity u: H = Σ (q u² + q²)/2, periodic on [−10, 10). The depth at
    rest and a steady drift of p flatter every error but `motion`.
    """

    name = "shallow-water"
    label = "Shallow water"
    options = (parts.nodes_option(256, "Nodes on [−10, 10)."),)

    def declare(self, nodes: int) -> dict[str, Any]:
        xi, spacing = np.linspace(-10, 10, nodes, endpoint=False, retstep=True)
        ring = parts.neighbours(nodes, periodic=True)

        def hamiltonian(q: Half, p: Half, alpha: Scalar, beta: Scalar) -> Scalar:
            velocity = (jnp.roll(p, -1) - jnp.roll(p, 1)) / (2 * spacing)
            return jnp.sum(q * (velocity**2 + q)) / 2

        def initial_state(alpha: Scalar, beta: Scalar) -> tuple[Half, Half]:
            return 1 + alpha * array_module(beta).exp(-beta * xi**2), np.zeros(nodes)

        return {
            "hamiltonian": hamiltonian,
            "initial_state": initial_state,
            "parameters": {"alpha": (0.1, 1 / 7), "beta": (0.2, 1.5)},
            "t_end": 7.0,
            "steps": 140,
            "substeps": 2,
            "sparsity": sparse.block_array([[sparse.eye_array(nodes), ring], [ring, ring @ ring]]),
            "grid": (xi,),
        }
