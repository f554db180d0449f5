"""Steppers for any field, in compiled code."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympdash.engine.integrators.integrate import integrate_in_pieces
from sympdash.engine.integrators.steppers.stepper import Solves, Stepper

if TYPE_CHECKING:
    from sympdash.engine.dynamics.model import Model

MAX_DENSE = 2048


def solvers_for(dimension: int, conservative: bool = True) -> tuple[str, ...]:
    """The midpoint solvers for a state of this size: a quick one, and then robust ones.

    The Krylov solver is made for Hamiltonian fields. A stiff dissipative one may need the dense matrix.
    """
    quick = "broyden" if dimension <= 32 else "fixed-point"
    if dimension <= 256:
        return quick, "newton"
    return (quick, "krylov") if conservative or dimension > MAX_DENSE else (quick, "krylov", "newton")


class Iterative(Stepper):
    """The midpoint rule, with one of the solvers that `midpoint` describes."""

    conclusive = False

    def __init__(self, solver: str) -> None:
        self.solver = solver

    def suits(self, model: Model, even: bool) -> bool:
        return self.solver in solvers_for(model.dimension, model.conservative)

    def evaluations(self, dimension: int) -> int:
        usual = {"fixed-point": 8, "newton": 3 * (1 + dimension), "krylov": 120, "verlet": 2}
        return usual.get(self.solver) or super().evaluations(dimension)

    def advance(self, model: Model, solves: Solves) -> None:
        for states, theta, controls in solves.each():
            states[:] = integrate_in_pieces(
                model.field, states[0], solves.times, theta, controls, model.substeps, self.solver
            )


class Verlet(Iterative):
    integrator = "verlet"

    def __init__(self) -> None:
        super().__init__("verlet")

    def suits(self, model: Model, even: bool) -> bool:
        return model.separable
