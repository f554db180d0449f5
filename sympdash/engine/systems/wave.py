"""The linear wave of Brantner and Kraus's section 7."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy import sparse

from sympdash.engine.options import Option
from sympdash.engine.shapes import Half, Scalar
from sympdash.engine.systems import parts
from sympdash.engine.systems.builtin import BuiltinSystem


class LinearWave(BuiltinSystem):
    """Brantner and Kraus's pulse, which travels at the speed `mu`, from 5/12 to 2/3.

    H = ½ pᵀp + ½ μ² Σ wₑ (Δq/Δx)², with w = ½ on the two end edges. A solve takes 199 steps to t = 1.
    """

    name = "wave"
    label = "Linear wave"
    options = (
        parts.nodes_option(128, "Interior nodes. Two end nodes are added."),
        Option(
            "ends",
            "free",
            "Free as in Brantner and Kraus's matrix, or fixed as in their text.",
            str,
            ("free", "fixed"),
        ),
        Option("sharpness", 20.0, "The pulse is 4 / (sharpness · μ) wide.", float, bounds=(1, 1000)),
        parts.ACTUATORS,
    )

    def declare(self, nodes: int, ends: str, sharpness: float, actuators: tuple[int, ...]) -> dict[str, Any]:
        size = nodes + 2
        xi = np.linspace(-0.5, 0.5, size)
        weights = np.r_[0.5, np.ones(nodes - 1), 0.5] * (nodes + 1) ** 2
        moves = np.ones(size) if ends == "free" else np.r_[0, np.ones(nodes), 0]
        difference = sparse.diags_array([-moves[:-1], moves[1:]], offsets=[0, 1], shape=(size - 1, size))

        def hamiltonian(q: Half, p: Half, mu: Scalar) -> Scalar:
            return (p @ p + mu**2 * jnp.sum(weights * jnp.diff(q * moves) ** 2)) / 2

        def initial_state(mu: Scalar) -> tuple[Half, Half]:
            height, slope = parts.pulse(xi, mu, sharpness)
            return height * moves, -mu * slope * moves

        return {
            "hamiltonian": hamiltonian,
            "initial_state": initial_state,
            "parameters": {"mu": parts.WAVE_SPEEDS},
            "t_end": 1.0,
            "steps": 199,
            "separable": True,
            "quadratic": parts.mechanical_form(difference.T @ sparse.diags_array(weights) @ difference),
            "forcing": parts.point_forces(actuators, size),
            "margin": parts.SAMPLING_MARGIN,
            "grid": (xi,),
        }
