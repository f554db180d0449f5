"""The midpoint rule for a large quadratic Hamiltonian, with one sparse factorisation for all its steps."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sympdash.engine.integrators.steppers.stepper import SMALL_DIMENSION, Solves, Stepper
from sympdash.engine.interruption import interruption_point

if TYPE_CHECKING:
    from sympdash.engine.dynamics.model import Model

BATCH_NODES = 4096


class Factorised(Stepper):
    def suits(self, model: Model, even: bool) -> bool:
        return even and model.quadratic is not None and model.dimension > SMALL_DIMENSION

    def advance(self, model: Model, solves: Solves) -> None:
        # Small systems step together, so that Python's overhead is paid once for the group.
        group = max(1, BATCH_NODES // model.size)
        for first in range(0, len(solves.states), group):
            self._advance_together(model, solves.select(slice(first, first + group)))

    def _advance_together(self, model: Model, solves: Solves) -> None:
        form, states = model.quadratic, solves.states
        assert form is not None
        assert solves.step is not None
        coefficients = np.array([form.coefficients(model.named(theta)) for theta in solves.thetas])
        try:
            step = form.step(coefficients, solves.step / model.substeps)
        except RuntimeError:  # SuperLU's report of a singular matrix
            states[:, 1:] = np.nan
            return
        with np.errstate(all="ignore"):
            for k in range(states.shape[1] - 1):
                interruption_point()
                sources = None if solves.controls is None else model.source_terms(solves.controls[:, k])
                x, out = states[:, k], states[:, k + 1]
                for _ in range(model.substeps):
                    step(x, sources, out)
                    x = out
