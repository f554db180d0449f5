"""The registry of steppers, and the one place that chooses among them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sympdash.engine.integrators.integrate import first_failure
from sympdash.engine.integrators.steppers.dense import Dense
from sympdash.engine.integrators.steppers.factorised import Factorised
from sympdash.engine.integrators.steppers.iterative import Iterative, Verlet
from sympdash.engine.integrators.steppers.sparse_newton import SparseNewton
from sympdash.engine.integrators.steppers.stepper import Solves, Stepper
from sympdash.engine.integrators.time_grid import even_step
from sympdash.engine.shapes import Controls, Orbits, Points, Thetas, Times

if TYPE_CHECKING:
    from sympdash.engine.dynamics.model import Model

STEPPERS: tuple[Stepper, ...] = (
    Factorised(),
    Dense(),
    Iterative("broyden"),
    Iterative("fixed-point"),
    SparseNewton(),
    Iterative("krylov"),
    Iterative("newton"),
    Verlet(),
)
"""In the order in which they are tried."""


def steppers_for(model: Model, even: bool, integrator: str = "midpoint") -> list[Stepper]:
    chosen = []
    for stepper in STEPPERS:
        if stepper.integrator == integrator and stepper.suits(model, even):
            chosen.append(stepper)
            if stepper.conclusive:
                break
    return chosen


def advance(
    model: Model,
    starts: Points[np.ndarray],
    times: Times[np.ndarray],
    thetas: Thetas[np.ndarray],
    controls: Controls[np.ndarray] | None,
    integrator: str = "midpoint",
) -> Orbits[np.ndarray]:
    """Solutions from each of the `starts`, in `substeps` steps from each time to the next, however far that is.

    A solve that fails is left to the next stepper. Its failure counts, since a less robust one that got further
    may have jumped to a spurious root.
    """
    states = np.empty((len(starts), len(times), model.dimension))
    states[:, 0] = starts
    solves = Solves(states, times, even_step(times), thetas, controls)
    first, *others = steppers_for(model, solves.step is not None, integrator)
    first.advance(model, solves)
    for stepper in others:
        for row in [row for row, path in enumerate(states) if first_failure(path)]:
            stepper.advance(model, solves.select(slice(row, row + 1)))
    return states
