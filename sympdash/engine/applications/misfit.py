"""How far a model's sensors are from observations, as a function of the unknown parameters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import jax.numpy as jnp
import numpy as np

from sympdash.engine.adjoint.staging import staged
from sympdash.engine.applications.objective import Objective
from sympdash.engine.applications.posing import pose
from sympdash.engine.arrays import finite_array
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.model import Model, check_numbers
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import Diverged, InputError
from sympdash.engine.integrators.time_grid import check_times
from sympdash.engine.options import is_whole
from sympdash.engine.shapes import Count, Point, Scalar, Theta


def check_sensors(sensors: Any, size: int) -> np.ndarray:
    if not isinstance(sensors, Sequence | np.ndarray) or np.ndim(sensors) != 1 or not len(sensors):
        raise InputError(f"sensors must be a list of one or more node indices, not {sensors!r}.")
    for sensor in sensors:
        if not is_whole(sensor) or not 0 <= sensor < size:
            raise InputError(
                f"Sensor {sensor} is off the grid. Give whole node indices from 0 to {size - 1}."
            )
    return np.array(sensors, int)


def _grid_through(model: Model, observed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Times that keep the model's step however sparse the observations are, and the observations' places there."""
    if observed[0] < model.times[0]:
        raise InputError(f"times begin at {observed[0]:g}, before the model's start at {model.times[0]:g}.")
    close = 1e-6 * (model.t_end - model.times[0]) / model.steps
    own = model.times if observed[-1] <= model.t_end + close else model.times_until(observed[-1])
    own = own[own <= observed[-1] + close]
    matched = np.searchsorted(own, observed - close) < np.searchsorted(own, observed + close)
    times = np.union1d(own, observed[~matched])
    places = np.searchsorted(times, np.where(matched, observed - close, observed))
    if (np.diff(places) == 0).any():
        raise InputError("Two of the times are the same but for rounding. Average their observations.")
    return times, places


class Misfit:
    """The mean square of model minus observations. A point is the unknowns, scaled from their `box` to [0, 1]."""

    def __init__(
        self,
        model: Model,
        observations: Any,
        sensors: Any,
        times: Any,
        box: np.ndarray,
        state: Any,
        controls: Any,
    ) -> None:
        self.model, self.sensors, self._box = model, check_sensors(sensors, model.size), box
        self.unknown = box[:, 0] < box[:, 1]
        self.names = [name for name, free in zip(model.parameters, self.unknown, strict=True) if free]
        self.widths = np.ptp(box, axis=1)[self.unknown]
        self.times, self.places = _grid_through(model, model.times if times is None else check_times(times))
        given, shape = finite_array(observations, "observations"), (len(self.places), len(self.sensors))
        self.observations = given[:, None] if given.ndim == 1 else given
        if self.observations.shape != shape:
            raise InputError(
                f"observations must have shape {shape}, a row for each of {shape[0]} times and a column for each "
                f"sensor, not {given.shape}. If they were made at other times, pass those as times."
            )
        if given.size <= len(self.names):
            raise InputError(f"{len(self.names)} unknowns need more than {given.size} observations.")
        lowest = model.named(box[:, 0])
        self._posed = pose(model, parameters=lowest, times=self.times, initial_state=state, controls=controls)
        check_numbers(len(self.times) * self._posed.problem.dimension, "This trajectory")

    def check_reference(self, against: Any) -> None:
        if against is not None and not (
            isinstance(against, Snapshots)
            and against.size == self.model.size
            and set(against.parameters) == set(self.model.parameters)
        ):
            raise InputError("against must be Snapshots with the model's size and parameters.")

    def theta(self, point: np.ndarray) -> np.ndarray:
        theta = self._box[:, 0].copy()
        theta[self.unknown] += point * self.widths
        return theta

    def solve(self, point: np.ndarray, model: Model | None = None) -> Trajectory:
        """The solution of the model, or of another in the same experiment."""
        model, posed = model or self.model, self._posed
        named = self.model.named(self.theta(point))
        return model.solve(
            times=self.times, initial_state=posed.state, controls=posed.problem.controls, **named
        )

    def readings(self, point: np.ndarray, model: Model | None = None) -> np.ndarray:
        return self.solve(point, model).read(self.sensors)[self.places]

    def __call__(self, point: np.ndarray) -> float:
        try:
            return float(np.mean((self.readings(point) - self.observations) ** 2))
        except Diverged:
            return math.inf

    def with_gradient(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        try:
            result = self._objective.differentiate(
                record=False, through="parameters", theta=self.theta(point)
            )
        except Diverged:
            return math.inf, np.full(len(point), np.nan)
        return result.cost, np.array([result.gradient.parameters[name] for name in self.names]) * self.widths

    @cached_property
    def _objective(self) -> Objective:
        problem = self._posed.problem
        targets, counts = np.zeros((len(self.times), len(self.sensors))), np.zeros(len(self.times))
        targets[self.places], counts[self.places] = self.observations, 1 / self.observations.size
        sensors = self.sensors.copy()

        def snapshot(x: Point, theta: Theta, k: Count) -> Scalar:
            gap = self.model.observe(x, jnp.asarray(sensors)) - jnp.asarray(targets)[k]
            return jnp.asarray(counts)[k] * gap @ gap

        cost = staged(snapshot, "the misfit", (), np.zeros(problem.dimension), problem.theta, np.int64(0))
        return Objective(self.model, replace(problem, snapshot=cost), self._posed.state)
