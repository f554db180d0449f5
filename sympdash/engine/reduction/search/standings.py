"""The trials of a search so far, and the model that leads."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.search.accuracy import Accuracy, SearchTrial


class Standings:
    """Within the tolerance the cheapest leads, and otherwise the most accurate."""

    def __init__(self, accuracy: Accuracy) -> None:
        self.accuracy = accuracy
        self.leader: ReducedModel | None = None
        """With the latest `accuracy`."""

    @property
    def error_to_beat(self) -> float:
        return max(self.accuracy.error, self.accuracy.tolerance or 0)

    @property
    def cost_to_beat(self) -> float:
        trial = self.accuracy.trial
        return trial.cost or math.inf if trial and self.suffices(trial) else math.inf

    def suffices(self, trial: SearchTrial) -> bool:
        return trial.error is not None and trial.error <= (self.accuracy.tolerance or -1)

    def enter(
        self, place: int, trial: SearchTrial, model: ReducedModel | None = None, **findings: Any
    ) -> None:
        """Add a trial, or improve on an earlier checkpoint at that place. `findings` go with a model that leads."""
        trials, leading = self.accuracy.trials, self.accuracy.trial
        if place < len(trials) and self._rank(trials[place]) <= self._rank(trial):
            return
        changes: dict[str, Any] = {"trials": (*trials[:place], trial)}
        if model is not None and (leading is None or self._rank(trial) < self._rank(leading)):
            self.leader, changes = model, changes | findings | {"chosen": place}
        self.update(**changes)

    def update(self, **changes: Any) -> None:
        self.accuracy = replace(self.accuracy, **changes)
        self.leader = self.leader and self.leader.with_accuracy(self.accuracy)

    def _rank(self, trial: SearchTrial) -> tuple[float, float]:
        cost = trial.cost if self.suffices(trial) else None
        return math.inf if cost is None else cost, math.inf if trial.error is None else trial.error
