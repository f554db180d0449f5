"""The focusing nonlinear Schrödinger equation, with ψ = q + ip."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy import sparse

from sympdash.engine.arrays import array_module
from sympdash.engine.shapes import Half, Scalar
from sympdash.engine.systems import parts
from sympdash.engine.systems.builtin import BuiltinSystem


class Schroedinger(BuiltinSystem):
    """A soliton of speed `mu`: H = Σ ‖Δψ/Δx‖²/2 − ‖ψ‖⁴/4, periodic on [−20, 20). It is not separable."""

    name = "schroedinger"
    label = "Schrödinger soliton"
    options = (parts.nodes_option(256, "Nodes on [−20, 20)."),)

    def declare(self, nodes: int) -> dict[str, Any]:
        xi, spacing = np.linspace(-20, 20, nodes, endpoint=False, retstep=True)
        envelope = np.sqrt(2) / np.cosh(xi + 8)
        ring, identity = parts.neighbours(nodes, periodic=True), sparse.eye_array(nodes)

        def hamiltonian(q: Half, p: Half, mu: Scalar) -> Scalar:
            slopes = ((q - jnp.roll(q, 1)) ** 2 + (p - jnp.roll(p, 1)) ** 2) / spacing**2
            return jnp.sum(slopes / 2 - (q**2 + p**2) ** 2 / 4)

        def initial_state(mu: Scalar) -> tuple[Half, Half]:
            xp, phase = array_module(mu), mu * (xi + 8) / 2
            return envelope * xp.cos(phase), envelope * xp.sin(phase)

        return {
            "hamiltonian": hamiltonian,
            "initial_state": initial_state,
            "parameters": {"mu": (0.8, 1.2)},
            "t_end": 10.0,
            "steps": 200,
            "substeps": 10,
            "sparsity": sparse.block_array([[ring, identity], [identity, ring]]),
            "margin": parts.SAMPLING_MARGIN,
            "grid": (xi,),
        }
