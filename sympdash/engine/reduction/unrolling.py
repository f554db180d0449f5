"""A second attempt at a lone trajectory in two dimensions, with time as the latent q (see `training.clock`)."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from sympdash.engine.networks.autoencoder import Weights
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.training.loop import delayed, lowest_validation

if TYPE_CHECKING:
    from sympdash.engine.reduction.methods.recipe import Recipe

GOOD_ENOUGH = 0.005
PHASES = ((2.0, 1.0, 0.06), *[(0.4, 0.05, 1.0)] * 3)
"""Factors on the steps, the rate and the dynamics weight.

A heavy weight at first would stop the curve from forming. Each later phase leaves a different small error in
the speed, so there are three for validation to choose from.
"""


def _continued(before: Progress, now: Progress, steps: int) -> Progress:
    history = before.history + delayed(now.history, before.step)
    best = now.best if lowest_validation(now.history) < lowest_validation(before.history) else before.best
    model, best = (ReducedModel(rom.frame, rom.weights, history) for rom in (now.model, best))
    return Progress(
        before.step + now.step, steps, before.seconds + now.seconds, now.remaining, model, best, False
    )


def with_unrolling(
    fit: Callable[[Recipe, Weights | None], Iterator[Progress]], recipe: Recipe
) -> Iterator[Progress]:
    """The usual training and, if that leaves an error, the unrolled one. Validation chooses between them."""
    for last in fit(recipe, None):
        yield replace(last, done=False)
    enough = max(GOOD_ENOUGH, 2 * (last.best.linear_error or 0))
    if not last.diverged and lowest_validation(last.history) > enough:
        wider = replace(recipe, clock=True, tied=False, width=2 * recipe.width, rollout_steps=0)
        phases = [
            replace(
                wider,
                steps=math.ceil(length * last.steps),
                learning_rate=rate * recipe.learning_rate,
                dynamics_weight=weight * recipe.dynamics_weight,
            )
            for length, rate, weight in PHASES
        ]
        steps, weights = last.steps + sum(phase.steps or 0 for phase in phases), None
        for phase in phases:
            before = last
            for now in fit(phase, weights):
                if not now.diverged:  # If this attempt blows up, the first one still stands.
                    yield (last := _continued(before, now, steps))
            weights = last.model.weights
    yield replace(last, done=True, remaining=0.0)
