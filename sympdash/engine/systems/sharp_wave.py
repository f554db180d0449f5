"""The wave of Buchfink, Glas and Haasdonk (SIAM J. Sci. Comput. 45, 2023)."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
import numpy as np

from sympdash.engine.shapes import Half, Scalar
from sympdash.engine.systems import parts
from sympdash.engine.systems.builtin import BuiltinSystem


class SharpWave(BuiltinSystem):
    """A pulse of width μ/5 that crosses [−½, ½] at the speed `mu`, from 5/12 to 5/6, between fixed ends.

    Buchfink, Glas and Haasdonk's data are `sd.snapshots(sd.SharpWave(), count=8)`, at every eighth of their steps.
    """

    name = "sharp-wave"
    label = "Sharp wave"
    options = (parts.nodes_option(2048, "Interior nodes."),)

    def declare(self, nodes: int) -> dict[str, Any]:
        xi = np.linspace(-0.5, 0.5, nodes + 2)[1:-1]

        def hamiltonian(q: Half, p: Half, mu: Scalar) -> Scalar:
            return (p @ p + (mu * (nodes + 1)) ** 2 * jnp.sum(jnp.diff(jnp.pad(q, 1)) ** 2)) / 2

        def initial_state(mu: Scalar) -> tuple[Half, Half]:
            height, slope = parts.spline(20 * (xi + 0.5) / mu - 2)
            return height, -20 * slope

        return {
            "hamiltonian": hamiltonian,
            "initial_state": initial_state,
            "parameters": {"mu": (5 / 12, 5 / 6)},
            "t_end": 1.0,
            "steps": 500,
            "substeps": 8,
            "separable": True,
            "quadratic": parts.mechanical_form(parts.second_difference(nodes) * (nodes + 1) ** 2),
            "grid": (xi,),
        }
