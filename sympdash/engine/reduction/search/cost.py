"""The work of one solve, in arithmetic operations. They are counted, since a clock would make a seed's result vary."""

from __future__ import annotations

import numpy as np

from sympdash.engine.integrators.integrate import first_failure
from sympdash.engine.integrators.steppers import steppers_for
from sympdash.engine.integrators.steppers.dense import Dense
from sympdash.engine.integrators.steppers.stepper import Solves
from sympdash.engine.integrators.time_grid import even_step, pieces, subdivided
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.search.checks import Truth


def linear_cost(rom: ReducedModel) -> float:
    """The least for linear dynamics in this model's place."""
    return Dense().operations(rom, int(pieces(rom.times, rom.longest_step).sum()))


def solve_cost(rom: ReducedModel, case: Truth | None = None) -> float:
    """With a case, every stepper counts that its solve needs. Without, only the first, which gives the least cost."""
    counts = pieces(rom.times, rom.longest_step)
    times = subdivided(rom.times, counts)[0] if (counts > 1).any() else rom.times
    step, cost = even_step(times), 0.0
    *quick, last = steppers_for(rom, step is not None)
    for stepper in quick:
        cost += stepper.operations(rom, len(times) - 1)
        if case is None:
            return cost
        states = np.tile(rom.from_state(case.states[0]), (1, len(times), 1))
        controls = None if case.controls is None else case.controls.repeat(counts, axis=0)[None]
        stepper.advance(rom, Solves(states, times, step, case.theta[None], controls))
        if not first_failure(states[0]):
            return cost
    return cost + last.operations(rom, len(times) - 1)
