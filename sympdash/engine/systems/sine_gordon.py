"""The sine-Gordon equation."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy import sparse

from sympdash.engine.arrays import array_module
from sympdash.engine.shapes import Half, Scalar
from sympdash.engine.systems import parts
from sympdash.engine.systems.builtin import BuiltinSystem


class SineGordon(BuiltinSystem):
    """A kink that moves at speed `mu`: H = Σ p²/2 + (Δq/Δx)²/2 + 1 − cos q on [−20, 20], with free ends."""

    name = "sine-gordon"
    label = "Sine-Gordon kink"
    options = (parts.nodes_option(256, "Nodes on [−20, 20]."),)

    def declare(self, nodes: int) -> dict[str, Any]:
        xi, spacing = np.linspace(-20, 20, nodes, retstep=True)

        def hamiltonian(q: Half, p: Half, mu: Scalar) -> Scalar:
            return p @ p / 2 + jnp.sum((jnp.diff(q) / spacing) ** 2) / 2 + jnp.sum(1 - jnp.cos(q))

        def initial_state(mu: Scalar) -> tuple[Half, Half]:
            xp = array_module(mu)
            with np.errstate(all="ignore"):  # No kink moves at |μ| ≥ 1, and `solve` reports the NaN.
                width = xp.sqrt(1 - mu**2)
                phase = (xi + 10) / width
                return 4 * xp.arctan(xp.exp(phase)), -2 * mu / width / xp.cosh(phase)

        return {
            "hamiltonian": hamiltonian,
            "initial_state": initial_state,
            "parameters": {"mu": (0.2, 0.6)},
            "t_end": 30.0,
            "steps": 300,
            "substeps": 2,
            "separable": True,
            "sparsity": sparse.block_diag([parts.neighbours(nodes, periodic=False), sparse.eye_array(nodes)]),
            "margin": parts.SAMPLING_MARGIN,
            "grid": (xi,),
        }
