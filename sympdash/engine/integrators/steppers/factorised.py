"""The midpoint rule for a large quadratic Hamiltonian, with one sparse factorisation for all its steps."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sympdash.engine.integrators.steppers.stepper import SMALL_DIMENSION, Batch, Stepper
from sympdash.engine.interruption import interruption_point

if TYPE_CHECKING:
    from sympdash.engine.dynamics.model import Model

BATCH_NODES = 4096


class Factorised(Stepper):
    def suits(self, model: Model, even: bool) -> bool:
        return even and model.quadratic is not None and model.dimension > SMALL_DIMENSION

    def advance(self, model: Model, batch: Batch) -> None:
        # Small systems step together, so that Python's overhead is paid once for the group.
        group = max(1, BATCH_NODES // model.size)
        for first in range(0, len(batch.states), group):
            self._advance_together(model, batch.select(slice(first, first + group)))

    def _advance_together(self, model: Model, batch: Batch) -> None:
        form, states = model.quadratic, batch.states
        assert form is not None
        assert batch.step is not None
        coefficients = np.array([form.coefficients(model.named(theta)) for theta in batch.thetas])
        try:
            step = form.step(coefficients, batch.step / model.substeps)
        except RuntimeError:  # SuperLU's report of a singular matrix
            states[:, 1:] = np.nan
            return
        with np.errstate(all="ignore"):
            for k in range(states.shape[1] - 1):
                interruption_point()
                pushes = None if batch.controls is None else model.push(batch.controls[:, k])
                x, out = states[:, k], states[:, k + 1]
                for _ in range(model.substeps):
                    step(x, pushes, out)
                    x = out
