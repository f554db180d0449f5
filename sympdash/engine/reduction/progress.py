"""What a run reports while it works."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sympdash.engine.networks.autoencoder import Weights, restored
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.shapes import Array
from sympdash.engine.training.loop import Checkpoint, Plan, train


@dataclass(frozen=True, eq=False)
class Progress:
    """What `training` yields, and `reduce` passes to `on_progress`.

    Attributes:
        step: optimiser steps so far.
        steps: those that are planned.
        seconds: the time spent.
        remaining: estimated seconds to go, once there is a pace to judge by.
        model: the model as it is now.
        best: the checkpoint that would be kept if training stopped here.
        done: whether this is the last record.
        diverged: whether the loss has stopped being finite.
        activity: what a search is doing. Its `model` is the candidate at hand, and its `best` has the `accuracy`.
    """

    step: int
    steps: int
    seconds: float
    remaining: float | None
    model: ReducedModel
    best: ReducedModel
    done: bool
    diverged: bool = False
    activity: str = ""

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
        return self.model.origin.held_out

    @property
    def loss(self) -> float | None:
        return self.history[-1].loss if self.history else None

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


def trained(
    rom: ReducedModel,
    loss: Callable[..., Array],
    validation: Callable[[ReducedModel], float],
    data: Any,
    batches: Iterator[np.ndarray],
    plan: Plan,
    setup_seconds: float = 0.0,
) -> Iterator[Progress]:
    """`train` on a model's weights."""

    def at(weights: Weights, history: tuple[Checkpoint, ...] = ()) -> ReducedModel:
        return rom.with_weights(restored(weights), history)

    for record in train(loss, lambda weights: validation(at(weights)), rom.weights, data, batches, plan):
        model = at(record.weights, record.history)
        best = model if record.best is record.weights else at(record.best, record.history)
        seconds = setup_seconds + record.seconds
        yield Progress(
            record.step, plan.steps, seconds, record.remaining, model, best, record.done, record.diverged
        )
