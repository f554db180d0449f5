"""Which parameter values a system's snapshots are taken at."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from sympdash.engine.arrays import finite_array
from sympdash.engine.dynamics.model import scalar
from sympdash.engine.dynamics.system import MARGIN, System
from sympdash.engine.errors import InputError
from sympdash.engine.options import Option
from sympdash.engine.shapes import Thetas

MAX_TRAJECTORIES = 10_000
COUNT = Option("count", None, "The number of trajectories.", int, bounds=(1, MAX_TRAJECTORIES))
PAPER_COUNT = 20
VALIDATION_COUNT = 4
SEVERAL_PARAMETERS_COUNT = 64


@dataclass(frozen=True)
class Sampling:
    """`count` points in the ranges widened by `margin`, or given `values`. None leaves it to the system."""

    margin: float | None = None
    count: int | None = None
    values: tuple[tuple[str, tuple[float, ...]], ...] = ()
    t_end: float | None = None

    def resolved(self, system: System) -> Sampling:
        """The same sampling checked and with nothing left open, so that equal samplings compare equal."""
        t_end = (
            None if self.t_end is None or scalar(self.t_end, "t_end") == system.t_end else float(self.t_end)
        )
        if self.values:
            if self.margin is not None or self.count is not None:
                raise InputError("Give either the parameter values, or margin and count, not both.")
            return Sampling(values=_columns(system, dict(self.values)), t_end=t_end)
        margin = system.margin if self.margin is None else MARGIN.check(self.margin)
        varying = sum(low < high for low, high in system.parameters.values())
        if not varying:
            return Sampling(0.0, 1, t_end=t_end)
        usual = SEVERAL_PARAMETERS_COUNT if varying > 1 else PAPER_COUNT + VALIDATION_COUNT * (margin > 0)
        return replace(self, margin=margin, count=COUNT.check(self.count) or usual, t_end=t_end)

    def thetas(self, system: System) -> Thetas[np.ndarray]:
        """A row of parameters for each trajectory: evenly spaced for one, a Halton design for several."""
        plan = self.resolved(system)
        if plan.margin is None or plan.count is None:
            return np.array([column for _, column in plan.values]).T
        low, high = np.reshape(list(system.parameters.values()), (-1, 2)).T
        low, high = low - plan.margin * (high - low), high + plan.margin * (high - low)
        varying = low < high
        if plan.count == 1:
            return system.centre[None]
        if varying.sum() == 1:
            return np.linspace(low, high, plan.count)
        unit = np.zeros((plan.count, len(low)))
        unit[:, varying] = _design(int(varying.sum()), plan.count)
        return np.clip(low + unit * (high - low), low, high)


def _design(dimension: int, count: int) -> np.ndarray:
    from scipy.stats import qmc  # Slow to import, and few systems need it.

    points = qmc.Halton(dimension, seed=0).random(count)
    # Models are worst at the edge of their data, so the corners are included where there is room.
    if 2**dimension <= count // 4:
        points[-(2**dimension) :] = np.indices((2,) * dimension).reshape(dimension, -1).T
    return (points - points.min(axis=0)) / np.ptp(points, axis=0)


def _columns(system: System, given: dict[str, object]) -> tuple[tuple[str, tuple[float, ...]], ...]:
    columns = {name: np.atleast_1d(finite_array(values, name)) for name, values in given.items()}
    count = max(column.size for column in columns.values())
    if any(column.shape not in ((1,), (count,)) or not column.size for column in columns.values()):
        raise InputError(f"Give each of {', '.join(columns)} as one number, or as lists of one length.")
    COUNT.check(count)
    rows = [
        system.theta(**{name: c[index % len(c)] for name, c in columns.items()}) for index in range(count)
    ]
    return tuple(zip(system.parameters, map(tuple, np.transpose(rows).tolist()), strict=True))
