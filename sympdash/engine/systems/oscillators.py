"""The two oscillators of Brantner and Kraus's section 3.1.2."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sympdash.engine.options import Option
from sympdash.engine.systems import parts
from sympdash.engine.systems.builtin import BuiltinSystem


class TwoOscillators(BuiltinSystem):
    """H = Σ pᵢ²/2 + φᵢqᵢ²/2, whose orbit winds around a torus. Each oscillator has a control on its p."""

    name = "oscillators"
    label = "Two oscillators"
    options = (
        Option("phi1", 0.05, "Stiffness of the first oscillator.", float, bounds=(1e-6, 1e6)),
        Option("phi2", math.pi, "Stiffness of the second oscillator.", float, bounds=(1e-6, 1e6)),
        Option("q1", 0.0, "Initial position of the first oscillator.", float),
        Option("q2", 0.0, "Initial position of the second oscillator.", float),
        Option("p1", 1.0, "Initial momentum of the first oscillator.", float),
        Option("p2", 3.0, "Initial momentum of the second oscillator.", float),
        Option("t_end", 200.0, "Length of the data in time.", float, bounds=(1e-3, 1e5)),
        Option("dt", 0.02, "Time step.", float, bounds=(1e-6, 10)),
    )

    def declare(
        self, phi1: float, phi2: float, q1: float, q2: float, p1: float, p2: float, t_end: float, dt: float
    ) -> dict[str, Any]:
        phi = np.array([phi1, phi2])
        return {
            "hamiltonian": lambda q, p: (p @ p + phi @ q**2) / 2,
            "initial_state": ([q1, q2], [p1, p2]),
            "t_end": t_end,
            "steps": max(1, round(t_end / dt)),
            "separable": True,
            "quadratic": [(1.0, np.diag([phi1, phi2, 1, 1]))],
            "forcing": parts.point_forces((0, 1), 2),
        }
