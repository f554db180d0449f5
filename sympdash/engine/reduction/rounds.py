"""Training that goes on, with a larger network, while its validation error is poor and still falling."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.errors import InputError
from sympdash.engine.interruption import interruptibly
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.phases import followed_by
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.validation import Validation
from sympdash.engine.training.loop import Checkpoint, lowest_validation

if TYPE_CHECKING:
    from sympdash.engine.reduction.methods.recipe import Recipe

Fit: TypeAlias = Callable[["Recipe", ReducedModel | None], Iterator[Progress]]
"""A training, from scratch or from an earlier model's linear stage and weights."""

NEARLY_GOOD = 4
NEAR_THE_FLOOR = 3
"""An error that is nearly good, and within so many times the linear stage's, has little to gain from a network."""
FALLING = 0.85
"""Of the error before a round."""
FEW_TRAJECTORIES = 16


def is_poor(progress: Progress, recipe: Recipe, data: Snapshots) -> bool:
    error, rom = lowest_validation(progress.history), progress.best
    if not recipe.good_enough < error <= NEARLY_GOOD * recipe.good_enough:
        return error > recipe.good_enough
    # A held-out trajectory that the stage misses is a reason to go on, so the floor is that of two others.
    seen = np.setdiff1d(np.arange(len(data)), data.interior())
    return error > NEAR_THE_FLOOR * Validation(data, seen[[0, -1]].tolist(), rom.origin, rom.stage).floor


def attempted(records: Iterator[Progress]) -> Iterator[Progress]:
    """If a later training blows up, what came before still stands."""
    return (progress for progress in records if not progress.diverged)


def in_rounds(fit: Fit, recipe: Recipe, data: Snapshots) -> Iterator[Progress]:
    """Each round has twice the steps of the one before, and validation chooses among them all."""

    def later_round(number: int, earlier_error: float, before: Progress) -> Iterator[Progress]:
        error = lowest_validation(before.history)
        if number == recipe.rounds or not is_poor(before, recipe, data) or error > FALLING * earlier_error:
            return iter(())
        larger = replace(
            recipe.grown(before.model.stage.dim // 2),
            steps=(recipe.steps or before.step) * 2**number,
            holds_out=len(data) >= FEW_TRAJECTORIES,
        )
        # The trajectories that join the training need a linear stage that has seen them.
        same_data = larger.holds_out or not before.held_out
        records = attempted(fit(larger, before.model if same_data else None))
        return followed_by(records, partial(later_round, number + 1, error), keep_best=keeps_best)

    keeps_best = recipe.checkpoint == "best"
    return followed_by(fit(recipe, None), partial(later_round, 1, float("inf")), keep_best=keeps_best)


def or_else(
    records: Iterator[Progress], rival: Callable[[], Iterator[Progress]], recipe: Recipe, data: Snapshots
) -> Iterator[Progress]:
    """Where the result is poor, the `rival` is fitted too, and takes its place if it validates better."""

    def if_better(before: Progress) -> Iterator[Progress]:
        if not is_poor(before, recipe, data):
            return
        with suppress(InputError):  # The snapshots may be too few for it.
            rom = deque(interruptibly(rival()), maxlen=1)[0].best
            error = Validation.of(data, data.interior(), rom.origin, rom.stage)(rom)
            if error < lowest_validation(before.history):
                yield Progress.finished(rom.with_history((Checkpoint(0, before.loss or 0, error),)))

    return followed_by(records, if_better)
