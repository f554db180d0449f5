"""What a stepper provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sympdash.engine.operations import count_operations
from sympdash.engine.shapes import Controls, Orbits, Thetas, Times

if TYPE_CHECKING:
    from sympdash.engine.dynamics.model import Model

SMALL_DIMENSION = 32
"""Up to here, dense matrices beat sparse ones."""
ITERATION_OPERATIONS = 1000
"""As many as fit in the time that a solver's iteration takes besides the field."""


class Solves(NamedTuple):
    """Solves that share their times. A stepper fills `states[:, 1:]`, with NaN from a step that fails."""

    states: Orbits[np.ndarray]
    times: Times[np.ndarray]
    step: float | None
    """From each time to the next, if they are evenly spaced."""
    thetas: Thetas[np.ndarray]
    controls: Controls[np.ndarray] | None

    def select(self, rows: slice) -> Solves:
        """Some of the solves, whose states are a view of these."""
        controls = None if self.controls is None else self.controls[rows]
        return self._replace(states=self.states[rows], thetas=self.thetas[rows], controls=controls)

    def each(self) -> zip[tuple[np.ndarray, np.ndarray, np.ndarray | None]]:
        """The states, θ and controls of each solve."""
        controls = [None] * len(self.states) if self.controls is None else self.controls
        return zip(self.states, self.thetas, controls, strict=True)


class Stepper(ABC):
    """One way to take a model's `substeps` integrator steps from each time to the next."""

    integrator = "midpoint"
    conclusive = True
    """Whether its failure is a divergence, and no other stepper is tried."""

    def evaluations(self, dimension: int) -> int:
        """Of the field in a typical step."""
        return 4

    def operations(self, model: Model, intervals: int) -> float:
        """The arithmetic of one solve without forcing, by which a search ranks models."""
        x, theta = np.zeros(model.dimension), np.zeros(len(model.parameters))
        each = count_operations(lambda x, field: field(x, None, theta, 0.0), x, model.field)
        return intervals * model.substeps * self.evaluations(model.dimension) * (each + ITERATION_OPERATIONS)

    @abstractmethod
    def suits(self, model: Model, even: bool) -> bool:
        """Whether it can solve this model, over evenly spaced times or others."""

    @abstractmethod
    def advance(self, model: Model, solves: Solves) -> None: ...
