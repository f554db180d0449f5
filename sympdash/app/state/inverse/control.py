"""Bringing the oscillators to rest, and quieting the wave through a reduced model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import param

from sympdash.app.state.inverse.experiment import Experiment
from sympdash.engine.applications.control import Control, Iterate, optimal_control
from sympdash.engine.applications.probing import forced_snapshots
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.model import Model
from sympdash.engine.dynamics.system import System
from sympdash.engine.geometry.symplectic import halves
from sympdash.engine.reduction.api import reduce
from sympdash.engine.systems import build_system

ACTUATORS = (32, 64, 96)
WAVE_SPEED, WAVE_END = 0.51, 2.0
STOPPING = {"tolerance": 1e-5, "max_iterations": 200}
FRAMES = 30


@dataclass(frozen=True, eq=False)
class Convergence:
    """A control, and up to `FRAMES` iterates on the way to it, as thinned for drawing."""

    request: Steering
    control: Control
    iterations: np.ndarray
    times: np.ndarray
    states: np.ndarray
    """(iterations, times, nodes): p for the wave, and q for the oscillators."""
    costates: np.ndarray
    """(iterations, times, inputs): Bᵀλ, which at the optimum is −w u."""
    controls: np.ndarray
    energy: np.ndarray
    """Of the full model under the control, as a share of the initial energy."""
    optimum: Control | None = None
    """The full model's own, once it is known."""


@cache
def _wave_snapshots() -> Snapshots:
    wave = build_system("wave", {"actuators": ACTUATORS})
    return forced_snapshots(wave, amplitude=50, duration=0.1, mu=WAVE_SPEED, t_end=WAVE_END)


@dataclass(frozen=True)
class Steering:
    """`dim` is None for the oscillators, which are too small to reduce."""

    weight: float
    dim: int | None

    def records(self) -> Iterator[Convergence]:
        model: Model
        system: Any
        if self.dim is None:
            model = system = build_system("oscillators", {"t_end": 10.0, "dt": 0.05})
            experiment = {}
        else:
            model, system = reduce(_wave_snapshots(), "psd", self.dim), _wave_snapshots().system
            experiment = {"mu": WAVE_SPEED, "t_end": WAVE_END}
        arguments: dict[str, Any] = {"weight": self.weight, **STOPPING, **experiment}
        iterates: list[Iterate] = []
        control = optimal_control(model, on_progress=iterates.append, **arguments)
        record = self._convergence(system, control, iterates)
        if model is not system:
            yield record
            control = optimal_control(system, **arguments)
        yield replace(record, optimum=control)

    def _convergence(self, system: System, control: Control, iterates: list[Iterate]) -> Convergence:
        count, replay = len(iterates), control.replay
        iterations = np.arange(count)
        if count > FRAMES:  # Most of the change is in the first few.
            iterations = np.unique(np.geomspace(1, count, FRAMES).round().astype(int) - 1)
        kept, model = [iterates[index] for index in iterations], control.trajectory.model
        rows = slice(0, len(replay) - 1, 1 if self.dim is None else 2)
        # PSD's basis is orthonormal, so it lifts a costate as it does a state.
        costates = np.array([model.to_state(iterate.costate[rows]) @ system.forcing for iterate in kept])
        states = np.array(
            [halves(model.to_state(i.trajectory.path[rows]))[self.dim is not None] for i in kept], "f4"
        )
        energy = system.energy(replay.states, system.theta(**replay.parameters))
        controls = np.array([iterate.controls[rows] for iterate in kept])
        return Convergence(
            self, control, iterations, replay.times[rows], states, costates, controls, energy / energy[0]
        )


class ControlExperiment(Experiment):
    settings = ("system", "weight", "dim")

    system: param.Selector = param.Selector(
        objects={"Wave, three actuators": "wave", "Two oscillators": "oscillators"}
    )
    weight: param.Selector = param.Selector(
        default=1e-3,
        objects={f"{weight:g}": weight for weight in (1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0)},
        label="Control weight w",
    )
    dim = param.Integer(34, bounds=(4, 60), step=2, label="Dimension of PSD")

    def request(self) -> Steering:
        return Steering(self.weight, self.dim if self.system == "wave" else None)
