"""What the workbench reduces: a system, a visitor's snapshots, or a model file that came without either."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from sympdash.app.jobs.limits import Limits
from sympdash.app.jobs.memo import MEMO, Key, shared_snapshots
from sympdash.app.jobs.memory import Demand
from sympdash.app.state.workbench.thinning import ThinnedSolution, Thinning
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.model import Model
from sympdash.engine.dynamics.system import System
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import Diverged, InputError, NoDynamics
from sympdash.engine.options import Option
from sympdash.engine.reduction.api import run_training
from sympdash.engine.reduction.measures import Comparison, compare_snapshots
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.run import Run, SystemRef
from sympdash.engine.systems import BuiltinSystem
from sympdash.files.script import Measurement

Value = TypeVar("Value")
TRAJECTORY = "trajectory"
TIMES = Option("times", "held out", "", str, ("held out", "used in training"))
# How far a slider goes beyond each end of a range, as a part of it.
_REACH = 0.3
# Where in its range a parameter starts: at none of the usual training values, and at the paper's μ = 0.51.
_START = 0.375
_NEEDS_SYSTEM = "This model needs its system. Start sympdash with that system, and open the model again."
_NEEDS_SNAPSHOTS = "This model needs its snapshots. Upload them, and open the model again."


@dataclass(frozen=True)
class Case:
    """What to solve: the sliders' values, and the length of time in units of the data's."""

    values: tuple[tuple[str, Any], ...]
    horizon: float = 1.0


class Testbed:
    """Its linear models and thinned solutions are remembered, and shared as far as it is shared."""

    source: System | Snapshots | None = None
    model: ReducedModel
    """Only where there is no source."""
    system: System | None = None
    """The source, if it is one."""
    upload: Snapshots | None = None
    """All of a visitor's snapshots, if the source is a part of them. Their times cannot be extended."""

    def __init__(self, label: str, subject: Model | Snapshots, sliders: Sequence[Option]) -> None:
        self.label, self.grid, self.size, self.sliders = label, subject.grid, subject.size, tuple(sliders)
        self._identity: Hashable = weakref.ref(self)

    def times(self, case: Case) -> np.ndarray:
        model = self.system or self.model
        first = model.times[0]
        return model.times_until(None if case.horizon == 1 else first + case.horizon * (model.t_end - first))

    def parameters(self, case: Case) -> dict[str, Any]:
        return dict(case.values)

    def truth(self, case: Case) -> Snapshots | None:
        """The one trajectory that the models should follow."""
        return None

    def is_source_of(self, run: Run) -> bool:
        return False

    def is_held_out(self, case: Case) -> bool | None:
        """None where there are no data to hold out."""
        return None

    def measurement(self, case: Case) -> Measurement:
        """What a script does to get the figures of this case."""
        values, t_end = self.parameters(case), float(self.times(case)[-1])
        at = "".join(f", {name} = {value:g}" for name, value in values.items())
        longer = {} if case.horizon == 1 else {"t_end": t_end}
        return Measurement(f"A full solve up to t = {t_end:g}{at}.", values | longer)

    def thinning(self, case: Case) -> Thinning:
        return Thinning(self.grid, self.times(case))

    def compare(self, model: ReducedModel, case: Case) -> Comparison | None:
        truth = self.truth(case)
        return None if truth is None else compare_snapshots(model, truth, 0)

    def solve(self, model: ReducedModel, case: Case) -> Trajectory:
        """The model's solution, as far as it gets."""
        model.check_solvable()
        if (comparison := self.compare(model, case)) and comparison.reduced:
            return comparison.reduced
        return model.solve(times=self.times(case), **self.parameters(case))

    def demand(self, case: Case, models: Sequence[ReducedModel]) -> Demand:
        """Of solving a case."""
        return Demand.of_solving(self.source or self.model, models, 1 if self.upload else case.horizon)

    def thinned(self, model: ReducedModel, case: Case, predict: bool = True) -> ThinnedSolution | str:
        """The model's thinned solution, or why it has none."""
        key = ("thinned", self._identity, weakref.ref(model), case, predict)
        return MEMO.get(key, partial(_or_cause, self._thinned, model, case, predict))

    def thinned_truth(self, truth: Snapshots, case: Case) -> ThinnedSolution:
        def thinned() -> ThinnedSolution:
            states = truth.states[0]
            energy = None if truth.system is None else truth.system.energy(states, truth.thetas[0])
            return self.thinning(case).states(states, energy)

        return MEMO.get(("thinned truth", self._identity, case), thinned)

    def prepare(self, runs: Sequence[Run], limits: Limits) -> dict[Run, ReducedModel | str]:
        """The first models of runs on the same snapshots. A run that trains nothing has no other."""
        data = cache(partial(shared_snapshots, runs[0], self.source))

        def first_model(run: Run) -> ReducedModel:
            first = next(run_training(run, data()))
            limits.check_progress(first)
            return first.model

        return {run: MEMO.get(self._key(run, limits), partial(_or_cause, first_model, run)) for run in runs}

    def prepared(self, run: Run, limits: Limits) -> ReducedModel | str | None:
        """What `prepare` found, if it is still remembered."""
        return MEMO.find(self._key(run, limits))

    def _key(self, run: Run, limits: Limits) -> Key:
        return "first model", self._identity, run, limits

    def _thinned(self, model: ReducedModel, case: Case, predict: bool) -> ThinnedSolution:
        thinning, comparison = self.thinning(case), self.compare(model, case)
        if comparison is None:
            return thinning.solution(self.solve(model, case))
        return thinning.prediction(comparison) if predict else thinning.reconstruction(comparison)


class SystemTestbed(Testbed):
    source: System

    def __init__(self, system: System) -> None:
        # A user's Hamiltonian may mean nothing outside their range, unless they allowed a margin.
        reach = max(_REACH, system.margin) if system.margin or isinstance(system, BuiltinSystem) else 0
        super().__init__(system.label, system, _sliders(system, reach))
        self.source = self.system = self._identity = system

    def is_source_of(self, run: Run) -> bool:
        return SystemRef.of(self.source) == run.system

    def parameters(self, case: Case) -> dict[str, Any]:
        return self.source.named(self.source.theta(**dict(case.values)).tolist())

    def truth(self, case: Case) -> Snapshots:
        solve = partial(self.source.solve, times=self.times(case), **self.parameters(case))
        return MEMO.get_shared(("truth", self.source, case), lambda: Snapshots.of(solve()))


class DataTestbed(Testbed):
    """Models see only the training part of the data, and are judged at first on what is held out.

    That is some of the trajectories or, where there are few, the last times of each.
    """

    source: Snapshots
    upload: Snapshots

    def __init__(self, data: Snapshots, label: str) -> None:
        self.upload = self.source = data
        with suppress(InputError):  # There are too few snapshots to hold any out.
            self.source = data.split()[0]
        self.held_out = [int(index) + 1 for index in data.interior()]
        self.holds_times_out = len(self.source.times) < len(data.times)
        first = self.held_out[len(self.held_out) // 2] if self.held_out else 1
        slider = Option(TRAJECTORY, first, "Which of the trajectories to show.", int, bounds=(1, len(data)))
        controls = [slider] * (len(data) > 1) + [TIMES] * self.holds_times_out
        super().__init__(label, data, controls)

    def times(self, case: Case) -> np.ndarray:
        return self.upload.times[self.span(case)]

    def parameters(self, case: Case) -> dict[str, Any]:
        return {name: float(values[self.number(case) - 1]) for name, values in self.upload.parameters.items()}

    def truth(self, case: Case) -> Snapshots:
        return self.upload.select(slice(self.number(case) - 1, self.number(case)), self.span(case))

    def is_source_of(self, run: Run) -> bool:
        return self.source.digest == run.data

    def number(self, case: Case) -> int:
        return int(dict(case.values).get(TRAJECTORY, 1))

    def span(self, case: Case) -> slice:
        """Of the times. The held-out ones begin with the last state that training saw."""
        if not self.holds_times_out:
            return slice(None)
        used = len(self.source.times)
        return slice(used - 1, None) if self.is_held_out(case) else slice(used)

    def is_held_out(self, case: Case) -> bool:
        return dict(case.values).get(TIMES.name) == TIMES.default or self.number(case) in self.held_out

    def measurement(self, case: Case) -> Measurement:
        times = self.times(case)
        span = f", from t = {times[0]:.4g} to {times[-1]:.4g}" * self.holds_times_out
        use = "held out from training" if self.is_held_out(case) else "used in training, so this is no test"
        words, piece = f"Trajectory {self.number(case)} of {len(self.upload)}{span}, {use}.", self.span(case)
        return Measurement(words, None, self.number(case) - 1, (piece.start, piece.stop))


class ModelTestbed(Testbed):
    """There is nothing to compare the model with, and nothing to train another on."""

    def __init__(self, model: ReducedModel) -> None:
        super().__init__("A model without its data", model, _sliders(model, _REACH))
        self.model = model

    def solve(self, model: ReducedModel, case: Case) -> Trajectory:
        try:
            return super().solve(model, case)
        except NoDynamics:
            raise
        except InputError as error:  # Its advice is for Python.
            raise InputError(_NEEDS_SYSTEM if model.run.system else _NEEDS_SNAPSHOTS) from error


_TESTBEDS: weakref.WeakValueDictionary[System, SystemTestbed] = weakref.WeakValueDictionary()


def system_testbed(system: System) -> SystemTestbed:
    """The one testbed of a system, for all visitors."""
    return _TESTBEDS.get(system) or _TESTBEDS.setdefault(system, SystemTestbed(system))


def slider_step(low: float, high: float) -> float:
    """The power of ten that gives a hundred to a thousand steps."""
    return 10.0 ** math.floor(math.log10((high - low) / 100))


def _or_cause(compute: Callable[..., Value], *arguments: Any) -> Value | str:
    try:
        return compute(*arguments)
    except (InputError, Diverged) as error:
        return " ".join([str(error), *getattr(error, "__notes__", [])])


def _sliders(model: Model, reach: float) -> list[Option]:
    sliders = []
    for name, (low, high) in model.parameters.items():
        beyond = reach * (high - low or abs(low) or 1)
        if high + beyond > low - beyond:
            digits = -round(math.log10(slider_step(low - beyond, high + beyond)))
            bounds = (round(low - beyond, digits), round(high + beyond, digits)) if reach else (low, high)
            start = low if low == high else round(low + _START * (high - low), digits)
            sliders.append(Option(name, start, "", float, bounds=bounds))
    return sliders
