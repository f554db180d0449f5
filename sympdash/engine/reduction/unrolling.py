"""A second attempt at a lone trajectory in two dimensions, with time as the latent q (see `training.clock`)."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from sympdash.engine.networks.autoencoder import Weights
from sympdash.engine.reduction.phases import followed_by
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.training.loop import lowest_validation

if TYPE_CHECKING:
    from sympdash.engine.reduction.methods.recipe import Recipe

GOOD_ENOUGH = 0.005
PHASES = ((2.0, 1.0, 0.06), *[(0.4, 0.05, 1.0)] * 3)
"""Factors on the steps, the rate and the dynamics weight.

A heavy weight at first would stop the curve from forming. Each later phase leaves a different small error in
the speed, so there are three for validation to choose from.
"""


def with_unrolling(
    fit: Callable[[Recipe, Weights | None], Iterator[Progress]], recipe: Recipe
) -> Iterator[Progress]:
    """The usual training and, if that leaves an error, the unrolled one. Validation chooses between them."""

    def attempt(phase: Recipe, before: Progress | None) -> Iterator[Progress]:
        # If it blows up, what came before still stands.
        return (now for now in fit(phase, before.model.weights if before else None) if not now.diverged)

    def unrolled(usual: Progress) -> Iterator[Progress]:
        if lowest_validation(usual.history) <= max(GOOD_ENOUGH, 2 * (usual.best.linear_error or 0)):
            return iter(())
        wider = replace(recipe, clock=True, tied=False, width=2 * recipe.width, rollout_steps=0)
        first, *later = (
            replace(
                wider,
                steps=math.ceil(length * usual.steps),
                learning_rate=rate * recipe.learning_rate,
                dynamics_weight=weight * recipe.dynamics_weight,
            )
            for length, rate, weight in PHASES
        )
        records = attempt(first, None)
        for phase in later:
            records = followed_by(records, partial(attempt, phase), phase.steps or 0)
        return records

    return followed_by(fit(recipe, None), unrolled)
