"""Snapshots: the data that a reduced model is built from."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sympdash.engine.arrays import finite_array
from sympdash.engine.data.consistency import check_solves
from sympdash.engine.data.sampling import Sampling
from sympdash.engine.dynamics.declarations import check_grid, check_names
from sympdash.engine.dynamics.model import check_numbers
from sympdash.engine.dynamics.system import System
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import Diverged, InputError
from sympdash.engine.integrators.steppers import advance
from sympdash.engine.integrators.time_grid import check_times
from sympdash.engine.shapes import Indices, Thetas

FEWEST_TO_HOLD_OUT = 5
MOST_HELD_OUT = 8


class Snapshots:
    """Trajectories at shared times.

    Args:
        states: (trajectories, K, 2N), or (K, 2N) for one trajectory. Each state is [q, p].
        times: K increasing times, evenly spaced or not.
        parameters: for each name, a value for each trajectory.
        system: the system that they solve, if it is known. Snapshots that do not solve it are refused.
        controls: (trajectories, K − 1, inputs), if that system was forced.
        grid: the coordinates of the nodes along each of one or two axes, for plots. By default, the system's.

    Example:
        >>> t = np.linspace(0, 6, 50)
        >>> sd.Snapshots(np.column_stack([np.cos(t), -np.sin(t)]), t)
        Snapshots(1 trajectories of 50 states of size 2, parameters=[])
    """

    def __init__(
        self,
        states: Any,
        times: Any,
        parameters: Mapping[str, Any] | None = None,
        system: System | None = None,
        controls: Any = None,
        grid: Sequence[Any] | None = None,
        *,
        _solved: bool = False,
    ) -> None:
        given = finite_array(states, "states")
        self.states = given[None] if given.ndim == 2 else given
        if self.states.ndim != 3 or not self.states.size:
            raise InputError(f"states must have shape (trajectories, times, 2N), not {given.shape}.")
        count, length, width = self.states.shape
        check_numbers(self.states.size, "These snapshots")
        if length < 2:
            raise InputError("There is a single snapshot. A trajectory needs at least two.")
        self.times = check_times(times)
        if len(self.times) != length:
            hint = " Swap the last two axes of states." if len(self.times) == width else ""
            raise InputError(f"There are {len(self.times)} times for {length} snapshots a trajectory.{hint}")
        if width % 2:
            raise InputError(
                f"A state has {width} entries, which is odd. It must be [q, p], in equal halves."
            )
        self.size = width // 2
        if not isinstance(parameters or {}, Mapping):
            raise InputError('parameters must map each name to its values, as in {"mu": [0.4, 0.5]}.')
        check_names(list(parameters or {}))
        self.parameters = {n: np.atleast_1d(finite_array(v, n)) for n, v in (parameters or {}).items()}
        for name, values in self.parameters.items():
            if values.shape != (count,):
                raise InputError(
                    f"{name} has {values.size} values for {count} trajectories. Give one for each."
                )
        self.system, self.controls = system, None
        self.sampling: Sampling | None = None
        """Set where `snapshots` made these, and could make them again."""
        if system is not None:
            if system.size != self.size or set(system.parameters) != set(self.parameters):
                raise InputError(
                    f"The system has {2 * system.size} entries and parameters {list(system.parameters)}, but "
                    f"the snapshots have {width} and {list(self.parameters)}."
                )
            self.parameters = {name: self.parameters[name] for name in system.parameters}
            self.controls = system.check_controls(controls, (count, length - 1))
        elif controls is not None:
            raise InputError("Snapshots with controls need their system, whose forcing matrix applies them.")
        self.grid = check_grid(system.grid if grid is None and system is not None else grid, self.size)
        if system is not None and not _solved:
            check_solves(self, system)

    @classmethod
    def of(cls, solution: Trajectory) -> Snapshots:
        """One solution of a system."""
        assert isinstance(solution.model, System)
        controls = None if solution.controls is None else solution.controls[None]
        return cls(
            solution.states, solution.times, solution.parameters, solution.model, controls, _solved=True
        )

    def __len__(self) -> int:
        return len(self.states)

    def _repr_html_(self) -> str:
        from sympdash.app.notebook.tables import snapshots_table

        return snapshots_table(self)

    def __repr__(self) -> str:
        shape = f"{len(self)} trajectories of {len(self.times)} states of size {2 * self.size}"
        return f"Snapshots({shape}, parameters={list(self.parameters)})"

    @property
    def thetas(self) -> Thetas[np.ndarray]:
        """The parameters as a row for each trajectory."""
        return np.reshape(list(self.parameters.values()), (len(self.parameters), len(self))).T

    @cached_property
    def digest(self) -> str:
        """A hash of the contents."""
        digest = hashlib.sha256(repr((self.states.shape, list(self.parameters))).encode())
        controls = () if self.controls is None else self.controls
        for array in (self.times, self.thetas, *self.states, *controls):
            digest.update(array.ravel().data)
        return digest.hexdigest()

    def select(self, trajectories: Any = slice(None), times: slice = slice(None)) -> Snapshots:
        """New snapshots of some `trajectories` (a slice or indices), over a slice of the `times`."""
        controls = self.controls
        if controls is not None:
            first, last, stride = times.indices(len(self.times))
            if stride != 1:
                raise InputError(
                    "Snapshots with controls cannot be thinned, since a control holds for one step."
                )
            controls = controls[trajectories, first : last - 1]
        parameters = {name: values[trajectories] for name, values in self.parameters.items()}
        states, kept = self.states[trajectories, times], self.times[times]
        return Snapshots(states, kept, parameters, self.system, controls, self.grid, _solved=True)

    def interior(self) -> Indices[np.ndarray]:
        """The indices of about a sixth of the trajectories, spread over the inside of the parameter range.

        There are none among fewer than five trajectories.
        """
        if len(self) < FEWEST_TO_HOLD_OUT:
            return np.empty(0, int)
        count = min(len(self) // 6 or 1, MOST_HELD_OUT)
        varying = self.thetas[:, np.ptp(self.thetas, axis=0) > 0]
        if varying.shape[1] > 1:
            offsets = (varying - varying.min(axis=0)) / np.ptp(varying, axis=0) - 0.5
            order = np.argsort(np.abs(offsets).max(axis=1), kind="stable")[: len(self) * 3 // 4]
        else:
            order = np.argsort(varying[:, 0], kind="stable") if varying.size else np.arange(len(self))
        return np.sort(order[((np.arange(count) + 0.5) * len(order) / count).astype(int)])

    def split(self) -> tuple[Snapshots, Snapshots]:
        """Training and test data: whole interior trajectories if there are enough, else the last fifth in time."""
        if (held := self.interior()).size:
            return self.select(np.setdiff1d(np.arange(len(self)), held)), self.select(held)
        if len(self.times) < 5:
            raise InputError("Holding data out needs five trajectories, or five snapshots in each.")
        cut = len(self.times) * 4 // 5
        return self.select(times=slice(cut)), self.select(times=slice(cut - 1, None))


def snapshots(
    system: System,
    *,
    margin: float | None = None,
    count: int | None = None,
    t_end: float | None = None,
    controls: Any = None,
    **values: Any,
) -> Snapshots:
    """Solve a system over its parameter ranges, or at given values.

    Args:
        system: the full model.
        margin: widens each range by that part of it at both ends. By default it is what the system allows.
        count: the number of trajectories. By default 20 to 24 for one parameter, and 64 for several.
        t_end: the last time, by default the system's.
        controls: (trajectories, steps, inputs). A single set of parameters serves any number of controls.
        **values: for each parameter a value or a list of them, in place of `margin` and `count`.

    Returns:
        `Snapshots` that know their system.

    Example:
        >>> sd.snapshots(sd.LinearWave(), mu=[0.5, 0.6]).states.shape
        (2, 200, 260)
    """
    if not isinstance(system, System):
        raise InputError(f"snapshots takes a System, such as sd.LinearWave(), not {type(system).__name__}.")
    return sample(system, Sampling(margin, count, tuple(values.items()), t_end), controls)


def sample(system: System, sampling: Sampling, controls: Any = None) -> Snapshots:
    sampling = sampling.resolved(system)
    thetas, times = sampling.thetas(system), system.times_until(sampling.t_end)
    if controls is not None and len(thetas) == 1 and finite_array(controls, "controls").ndim == 3:
        thetas = thetas.repeat(len(controls), axis=0)
    controls = system.check_controls(controls, (len(thetas), len(times) - 1))
    check_numbers(len(thetas) * len(times) * 2 * system.size, "These snapshots")
    starts = np.array([system.checked_start(theta) for theta in thetas])
    states = advance(system, starts, times, thetas, controls)
    for theta, path in zip(thetas, states, strict=True):
        try:
            system.trajectory(times, path, theta, None)
        except Diverged as error:
            error.add_note(
                f"The full model diverged at {error.trajectory.parameters}: it takes too few substeps there."
            )
            raise
    data = Snapshots(states, times, system.named(thetas.T), system, controls, _solved=True)
    if controls is None:
        data.sampling = sampling
        data.states.flags.writeable = False  # A run names these by their sampling, which an edit would belie.
    return data
