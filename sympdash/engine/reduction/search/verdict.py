"""How a model does on a search's checks, and what keeps it from doing better."""

from __future__ import annotations

import math
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from sympdash.engine.integrators.integrate import first_failure
from sympdash.engine.interruption import interruptibly, interruption_point
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.search.accuracy import Limit
from sympdash.engine.reduction.search.checks import Checks, Truth
from sympdash.engine.shapes import Vector

DOMINANT = 0.5
"""A part of the error that is at least this share of it is what limits the model."""
FLOOR_CASES = 4


class Verdict(NamedTuple):
    error: float
    limit: Limit
    worst: Truth
    nearby_error: float
    """On the training trajectories next to the worst case, and so what more data might bring."""
    unseen_errors: Vector[np.ndarray]


def judge(rom: ReducedModel, checks: Checks) -> Verdict | None:
    """None if a solve diverges."""
    error_on = cache(partial(_error, rom))
    if any(math.isinf(error_on(case)) for case in checks.cases):
        return None
    worst = max(checks.cases, key=error_on)
    error, nearby = error_on(worst), max(map(error_on, checks.neighbours(worst)))
    is_a_basis_alone = rom.decoder.linear and rom.dynamics.needs_system
    if not checks.conclusive or nearby < DOMINANT * error:
        limit = Limit.DATA
    elif is_a_basis_alone or _stage_error(rom, worst) >= DOMINANT * error:
        limit = Limit.STAGE
    elif worst.motion_error(rom.to_state(rom.from_state(worst.states))) >= DOMINANT * error:
        limit = Limit.FIT
    else:
        limit = Limit.DYNAMICS
    return Verdict(error, limit, worst, nearby, np.array(list(map(error_on, checks.unseen))))


def floor(rom: ReducedModel, checks: Checks) -> float:
    """The error of its linear stage alone on a few cases. It takes no solve, and no training gets below it."""
    some = np.unique(np.linspace(0, len(checks.cases) - 1, FLOOR_CASES).astype(int))
    return max(_stage_error(rom, checks.cases[index]) for index in interruptibly(some))


def _error(rom: ReducedModel, case: Truth) -> float:
    interruption_point()
    path = rom.evolve(rom.from_state(case.states[0]), case.times, case.theta, case.controls)
    with np.errstate(all="ignore"):
        return math.inf if first_failure(path) else case.motion_error(rom.to_state(path))


def _stage_error(rom: ReducedModel, case: Truth) -> float:
    return case.motion_error(rom.stage.lift(rom.stage.project(case.states)))
