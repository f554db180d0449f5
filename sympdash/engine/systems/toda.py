"""The Toda lattice, as in the tutorial of GeometricMachineLearning.jl."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy import sparse

from sympdash.engine.systems import parts
from sympdash.engine.systems.builtin import BuiltinSystem


class TodaLattice(BuiltinSystem):
    """H = Σ pᵢ²/2 + 0.64 exp(qᵢ − qᵢ₊₁) on a ring, from a pulse at rest. The range of μ is the point 0.3."""

    name = "toda"
    label = "Toda lattice"
    options = (parts.nodes_option(200, "Particles on the ring."),)

    def declare(self, nodes: int) -> dict[str, Any]:
        xi = np.linspace(-0.5, 0.5, nodes)
        return {
            "hamiltonian": lambda q, p, mu: p @ p / 2 + 0.64 * jnp.exp(q - jnp.roll(q, -1)).sum(),
            "initial_state": lambda mu: (parts.pulse(xi, mu, 20)[0], np.zeros(nodes)),
            "parameters": {"mu": (0.3, 0.3)},
            "t_end": 800.0,
            "steps": 8000,
            "separable": True,
            "sparsity": sparse.block_diag([parts.neighbours(nodes, periodic=True), sparse.eye_array(nodes)]),
            "grid": (xi,),
        }
