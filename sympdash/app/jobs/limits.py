"""What one visitor may ask of a server. Widgets have bounds too, but a browser can send any value."""

from __future__ import annotations

import math
import sys
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from sympdash.app.jobs.memory import Demand
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.model import Model
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.options import check_options, is_whole
from sympdash.engine.reduction.methods import AUTO
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.run import Run
from sympdash.engine.systems import SYSTEMS, BuiltinSystem, build_system


@dataclass(frozen=True)
class Limits:
    """The largest value of each quantity. `jobs` counts those queued, running and paused."""

    jobs: int = 4
    nodes: int = 20_000
    time_steps: int = 200_000
    integrator_steps: int = 1_000_000
    trajectories: int = 200
    snapshot_values: int = 200_000_000
    forcing_values: int = 1_000_000
    dim: int = 128
    steps: int = 100_000
    weights: int = 5_000_000
    layers: int = 400
    upload_bytes: int = 256 * 2**20
    """Of an uploaded file, and of its numbers once unpacked."""
    job_bytes: int = 1_750_000_000
    kept_model_bytes: int = 300_000_000
    kept_upload_bytes: int = 1_000_000_000
    """Both for all visitors together."""

    def admit(self, demand: Demand, need: Callable[[Demand], int], room: float = math.inf) -> int:
        """The bytes of a job. One that is too large is refused with each single change that would make it fit."""
        most = int(min(self.job_bytes, room))
        if (needed := need(demand)) <= most:
            return needed
        ways = []
        for wording, values, changed in demand.smaller():
            if fitting := bisect_right(values, most, key=lambda value: need(changed(value))):
                ways.append(wording.format(f"{values[fitting - 1]:,g}"))
        advice = f"It would fit with {', or '.join(ways)}." if ways else "Ask for less, or run it in Python."
        raise InputError(
            f"This needs about {gigabytes(needed)} of memory, and this server gives one job "
            f"{gigabytes(most)}{' while so many pages are open' * (most < self.job_bytes)}. {advice}"
        )

    def build_system(self, name: str, settings: Mapping[str, Any]) -> BuiltinSystem:
        """A built-in system from a page's settings, unless it is too large."""
        self.check_settings(name, settings)
        self.check_system(system := build_system(name, settings))
        return system

    def check_settings(self, name: str, settings: Mapping[str, Any]) -> None:
        """Refuse a built-in system that is too large, before the work of building it."""
        if is_whole(nodes := settings.get("nodes", 0)) and nodes:
            _refuse_above(self.nodes, nodes ** len(build_system(name).grid), "nodes")
        if settings.keys() & {"t_end", "dt"} and name in SYSTEMS:
            values = check_options(SYSTEMS[name].options, dict(settings), name)
            _refuse_above(self.time_steps, round(values["t_end"] / values["dt"]), "time steps")

    def check_system(self, system: Model) -> None:
        _refuse_above(self.nodes, system.size, "nodes")
        _refuse_above(self.time_steps, system.steps, "time steps")
        width = 2 * system.size
        _refuse_above(self.forcing_values, width * system.inputs, "numbers in the actuators' matrix")
        _refuse_above(self.snapshot_values, len(system.times) * width, "numbers in a solution")

    def check_run(self, run: Run, source: System | Snapshots | None = None) -> None:
        goal = AUTO.goal(run) if run.method == AUTO.name else None
        _refuse_above(self.dim, run.dim or (goal.max_dim if goal else 0), "latent dimensions")
        _refuse_above(self.steps, dict(run.options).get("steps") or 0, "training steps")
        if isinstance(source, Snapshots):
            _refuse_above(self.snapshot_values, source.states.size, "numbers in the snapshots")
        elif run.system and run.sampling:
            self.check_settings(run.system.name, dict(run.system.settings))
            if (system := source or run.system.build()) is None:
                return  # the run itself will say that it needs its system
            self.check_system(system)
            count, times = len(run.sampling.thetas(system)), len(system.times_until(run.sampling.t_end))
            count += goal.extra_trajectories if goal and count > 1 else 0
            _refuse_above(self.trajectories, count, "trajectories")
            _refuse_above(self.time_steps, times - 1, "time steps")
            _refuse_above(self.snapshot_values, count * times * 2 * system.size, "numbers in the snapshots")

    def check_snapshots(self, data: Snapshots) -> None:
        _refuse_above(self.nodes, data.size, "nodes")
        _refuse_above(self.time_steps, len(data.times) - 1, "time steps")
        _refuse_above(self.snapshot_values, data.states.size, "numbers in the snapshots")

    def check_model(self, model: ReducedModel) -> None:
        """What solving an uploaded model would cost, whatever its description claims."""
        self.check_system(model)
        substeps = max(model.substeps, model.system.substeps if model.system else 1)
        _refuse_above(self.integrator_steps, model.steps * substeps, "integrator steps")
        _refuse_above(self.weights, model.weight_count, "weights")
        _refuse_above(self.layers, len(model.layers()[1]), "layers")

    def check_progress(self, progress: Progress) -> None:
        """What follows from presets and from the data is known at the first record, before any training."""
        if progress.best.accuracy is None:  # No visitor sets the steps of a search's trainings.
            _refuse_above(self.steps, progress.steps, "training steps")
        _refuse_above(self.weights, progress.model.weight_count, "weights")


UNLIMITED = Limits(*[sys.maxsize] * len(fields(Limits)))
"""For whoever runs a notebook or a script, and so owns the machine."""


def gigabytes(count: int) -> str:
    return f"{float(f'{count / 1e9:.3g}'):,g} GB"


def _refuse_above(limit: int, value: int, noun: str) -> None:
    if value > limit:
        raise InputError(
            f"This server allows at most {limit:,} {noun}, not {value:,}. "
            "Ask for less, or run it in Python or with `sympdash reduce`."
        )
