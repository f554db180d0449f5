"""Judging a checkpoint by integrating it, at a cost that does not depend on the size of the system."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sympdash.engine.data.references import References
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.geometry.symplectic import half_norms, halves
from sympdash.engine.integrators.integrate import first_failure
from sympdash.engine.interruption import interruptibly
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.origin import Origin
from sympdash.engine.reduction.stages import Stage
from sympdash.engine.shapes import Indices


class Validation:
    """The worst `motion` error over some trajectories; for a model that cannot solve, that of their projection.

    With x = offset + V y + r, the error of ŷ in either half is ‖V(y − ŷ) + r‖, which needs only that half's
    Vᵀr, ‖r‖ and VᵀV.
    """

    def __init__(self, data: Snapshots, indices: Sequence[int], origin: Origin, stage: Stage) -> None:
        bases = halves(stage.expand(np.eye(stage.dim)))
        self._times, self._grams, self._cases = data.times, np.array([v @ v.T for v in bases]), []
        for index in interruptibly(indices):
            states = data.states[index]
            y = stage.project(states)
            rest = states - stage.lift(y)
            overlaps = np.array([r @ v.T for r, v in zip(halves(rest), bases, strict=True)])
            controls = None if data.controls is None else data.controls[index]
            references = References.of(data.times, states, origin.typical_motion)
            self._cases.append((y, overlaps, half_norms(rest), references, data.thetas[index], controls))

    @classmethod
    def of(cls, data: Snapshots, held: Indices[np.ndarray], origin: Origin, stage: Stage) -> Validation:
        """Without held-out data, a few training trajectories stand in."""
        judged = held if held.size else data.interior()
        return cls(data, judged.tolist() or range(len(data)), origin, stage)

    def __len__(self) -> int:
        return len(self._cases)

    @property
    def floor(self) -> float:
        """The error of the linear stage alone."""
        return max(references.motion(missed / len(y)) for y, _, missed, references, *_ in self._cases)

    def __call__(self, rom: ReducedModel) -> float:
        worst = 0.0
        for y, overlaps, missed, references, theta, controls in self._cases:
            if rom.can_solve:
                start = rom.decoder.from_stage(y[0]) if rom.has_dynamics else rom.start(theta)
                path = rom.evolve(start, self._times, theta, controls)
            else:
                path = rom.decoder.from_stage(y)
            if first_failure(path):
                return math.inf
            gap = y - rom.decoder.to_stage(path)
            misses = np.einsum("ki,hki->h", gap, gap @ self._grams + 2 * overlaps) + missed
            worst = max(worst, references.motion(np.maximum(misses, 0) / len(y)))
        return worst
