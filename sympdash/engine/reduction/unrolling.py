"""A second attempt at a lone trajectory in two dimensions, with time as the latent q (see `training.clock`)."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.reduction.phases import followed_by
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.rounds import Fit, attempted, is_poor

if TYPE_CHECKING:
    from sympdash.engine.reduction.methods.recipe import Recipe

PHASES = ((2.0, 0.7, 0.06), *[(0.4, 0.035, 1.0)] * 3)
"""Factors on the steps, the rate and the dynamics weight.

A heavy weight at first would stop the curve from forming. Each later phase leaves a different small error in
the speed, so there are three for validation to choose from.
"""


def with_unrolling(
    records: Iterator[Progress], fit: Fit, recipe: Recipe, data: Snapshots
) -> Iterator[Progress]:
    """The usual training and, if that leaves an error, the unrolled one. Validation chooses between them."""

    def attempt(phase: Recipe, before: Progress | None) -> Iterator[Progress]:
        return attempted(fit(phase, before.model if before else None))

    def unrolled(usual: Progress) -> Iterator[Progress]:
        if not is_poor(usual, recipe, data):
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

    return followed_by(records, unrolled)
