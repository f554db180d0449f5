"""Judging a checkpoint by integrating it, at a cost that does not depend on the size of the system."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sympdash.engine.dynamics.integrate import first_failure
from sympdash.engine.interruption import interruptibly
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.snapshots import Snapshots
from sympdash.engine.reduction.stages import Stage, half_norms


class Validation:
    """The worst reduction error (43) over some trajectories; for a model that cannot solve, (42).

    With x = offset + V y + r, the error of ŷ is ‖V(y − ŷ) + r‖, which needs only Vᵀr, ‖r‖ and VᵀV.
    """

    def __init__(self, data: Snapshots, indices: Sequence[int], stage: Stage) -> None:
        self._times, self._gram, self._cases = data.times, stage.gram(), []
        for index in interruptibly(indices):
            states = data.states[index]
            y = stage.project(states)
            rest = states - stage.lift(y)
            controls = None if data.controls is None else data.controls[index]
            sizes = half_norms(rest).sum(), half_norms(states).sum()
            self._cases.append((y, stage.transpose(rest), *sizes, data.thetas[index], controls))

    def __call__(self, rom: ReducedModel) -> float:
        worst = 0.0
        for y, pulled, missed, total, theta, controls in self._cases:
            if rom.can_solve:
                path = rom.advance(rom.from_stage(y[0]), self._times, theta, controls)
            else:
                path = rom.from_stage(y)
            if first_failure(path):
                return math.inf
            gap = y - rom.to_stage(path)
            worst = max(worst, (np.vdot(gap, gap @ self._gram + 2 * pulled) + missed) / (total or 1))
        return math.sqrt(worst)
