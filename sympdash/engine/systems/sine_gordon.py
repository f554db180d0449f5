"""The sine-Gordon equation."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy import sparse

from sympdash.engine.arrays import array_module
from sympdash.engine.shapes import Half, Scalar, Vector
from sympdash.engine.systems import parts
from sympdash.engine.systems.builtin import BuiltinSystem


def _kink(distance: Vector, mu: Scalar) -> tuple[Half, Half]:
    """One that moves to the right at speed μ, at these signed distances from its middle."""
    xp = array_module(mu)
    with np.errstate(all="ignore"):  # No kink moves at |μ| ≥ 1, and `solve` reports the NaN.
        width = xp.sqrt(1 - mu**2)
        phase = distance / width
        return 4 * xp.arctan(xp.exp(phase)), -2 * mu / width / xp.cosh(phase)


def _chain(xi: Vector, spacing: Any) -> dict[str, Any]:
    def hamiltonian(q: Half, p: Half, mu: Scalar) -> Scalar:
        return p @ p / 2 + jnp.sum((jnp.diff(q) / spacing) ** 2) / 2 + jnp.sum(1 - jnp.cos(q))

    return {
        "hamiltonian": hamiltonian,
        "substeps": 2,
        "separable": True,
        "sparsity": sparse.block_diag([parts.neighbours(len(xi), periodic=False), sparse.eye_array(len(xi))]),
        "margin": parts.SAMPLING_MARGIN,
        "grid": (xi,),
    }


class SineGordon(BuiltinSystem):
    """A kink that moves at speed `mu`: H = Σ p²/2 + (Δq/Δx)²/2 + 1 − cos q on [−20, 20], with free ends."""

    name = "sine-gordon"
    label = "Sine-Gordon kink"
    options = (parts.nodes_option(256, "Nodes on [−20, 20]."),)

    def declare(self, nodes: int) -> dict[str, Any]:
        xi, spacing = np.linspace(-20, 20, nodes, retstep=True)
        return _chain(xi, spacing) | {
            "initial_state": lambda mu: _kink(xi + 10, mu),
            "parameters": {"mu": (0.2, 0.6)},
            "t_end": 30.0,
            "steps": 300,
        }


class KinkCollision(BuiltinSystem):
    """A sine-Gordon kink and an antikink, 14 apart on [−25, 25], that pass through each other at speeds ±`mu`."""

    name = "kink-collision"
    label = "Kink collision"
    options = (parts.nodes_option(256, "Nodes on [−25, 25]."),)

    def declare(self, nodes: int) -> dict[str, Any]:
        xi, spacing = np.linspace(-25, 25, nodes, retstep=True)

        def initial_state(mu: Scalar) -> tuple[Half, Half]:
            (left_q, left_p), (right_q, right_p) = _kink(xi + 7, mu), _kink(xi - 7, -mu)
            return left_q - right_q, left_p - right_p

        return _chain(xi, spacing) | {
            "initial_state": initial_state,
            "parameters": {"mu": (0.3, 0.6)},
            "t_end": 35.0,
            "steps": 280,
        }
