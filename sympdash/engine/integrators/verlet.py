"""One step of the Störmer–Verlet method, for separable H = T(p) + V(q)."""

from __future__ import annotations

from collections.abc import Callable

from sympdash.engine.geometry.symplectic import halves, join
from sympdash.engine.shapes import Point, Scalar


def verlet_step(field: Callable[[Point], Point], x: Point, h: Scalar) -> Point:
    """Kick, drift, kick. The compiler drops the half of each field evaluation that is not used."""
    q, p = halves(x)
    p = p + h / 2 * halves(field(join(q, p)))[1]
    q = q + h * halves(field(join(q, p)))[0]
    return join(q, p + h / 2 * halves(field(join(q, p)))[1])
