"""A sweep's unit of work, the same on this machine, on a cluster and in the dashboard's queue."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import Diverged, InputError
from sympdash.engine.reduction import measures
from sympdash.engine.reduction.api import run_snapshots, run_training
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.run import Run
from sympdash.files import model_file
from sympdash.studies.result import Result
from sympdash.studies.sweep import Point, point_text


@dataclass(frozen=True)
class Task:
    """Complete `known` at the `tests`. With the bytes of a model file, nothing needs training."""

    known: Result
    tests: tuple[Point, ...]
    model: bytes | None = None


@dataclass(frozen=True)
class Working:
    run: Run
    share: float


@dataclass(frozen=True)
class Finished:
    result: Result
    model: bytes | None = None
    """The model file, if the model is new."""


class Worker:
    """Carries out tasks on one system, and keeps its latest snapshots for the next task.

    `train` stands in for the engine's training, so that a server can apply its limits and its cache.
    """

    def __init__(self, system: System, train: Callable[[Run], Iterable[Progress]] | None = None) -> None:
        self.system, self._train = system, train or self._train_here
        self._source: System | Snapshots = system

    def perform(self, task: Task) -> Iterator[Working | Finished]:
        """The last event is `Finished`. Whatever the run raises becomes its `failure`."""
        result, built = replace(task.known, failure=None), None
        try:
            yield Working(result.run, 0.0)
            if (model := self._stored_model(task)) is None:
                for progress in self._train(result.run):
                    yield Working(result.run, progress.step / max(1, progress.steps))
                model = progress.best
                result, built = (
                    Result(result.run, seconds=progress.seconds or None),
                    model_file.to_bytes(model),
                )
            result = replace(result, weights=model.weight_count)
            for point in [point for point in task.tests if point not in result.errors]:
                found = measures.errors(model, None, None, dict(point))
                result = replace(result, errors={**result.errors, point: found})
                yield Working(result.run, 1.0)
        except Exception as error:
            result = replace(result, failure=_cause(error))
        yield Finished(result, built)

    def _stored_model(self, task: Task) -> ReducedModel | None:
        try:
            return None if task.model is None else model_file.from_bytes(task.model, self.system)
        except model_file.ModelFileError:
            return None  # Training again replaces a damaged file.

    def _train_here(self, run: Run) -> Iterator[Progress]:
        self._source = run_snapshots(run, self._source)
        return run_training(run, self._source)


def _cause(error: Exception) -> str:
    if isinstance(error, Diverged):  # A reduced model's divergence is recorded, not raised.
        where = point_text(tuple(error.trajectory.parameters.items())) or "its initial state"
        return f"The full model diverged at step {error.step} for {where}: it takes too few substeps there."
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
