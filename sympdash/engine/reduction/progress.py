"""What a run reports while it works."""

from __future__ import annotations

import math
from dataclasses import dataclass

from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.training.loop import Checkpoint


@dataclass(frozen=True, eq=False)
class Progress:
    step: int
    steps: int
    seconds: float
    remaining: float | None
    """Estimated seconds to go, once there is a pace to judge by."""
    model: ReducedModel
    """The model as it is now."""
    best: ReducedModel
    """The checkpoint that would be kept if training stopped here."""
    done: bool

    @classmethod
    def finished(cls, model: ReducedModel, seconds: float = 0.0) -> Progress:
        steps = model.history[-1].step if model.history else 0
        return cls(steps, steps, seconds, 0.0, model, model, True)

    @property
    def history(self) -> tuple[Checkpoint, ...]:
        return self.model.history

    @property
    def held_out(self) -> bool:
        """False where there was too little data to hold any out, and `validation` is a training error."""
        return self.model.frame.held_out

    @property
    def loss(self) -> float | None:
        return self.history[-1].loss if self.history else None

    @property
    def diverged(self) -> bool:
        """Whether the loss has stopped being finite."""
        return not math.isfinite(self.loss or 0)

    @property
    def unsolvable(self) -> bool:
        """Whether the checkpoint that is kept has been tried, and its solves diverged."""
        tried = [c.validation for c in self.history if c.validation is not None]
        keeps_last = dict(self.model.run.resolved).get("checkpoint") == "last"
        return bool(tried) and math.isinf(tried[-1] if keeps_last else min(tried))

    @property
    def validation(self) -> float | None:
        """The latest validation error."""
        return next((c.validation for c in reversed(self.history) if c.validation is not None), None)
