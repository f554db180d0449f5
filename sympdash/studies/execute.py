"""Giving a sweep to an executor, and storing each run as it ends."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from sympdash.engine.dynamics.system import System
from sympdash.engine.reduction.run import Run
from sympdash.studies.result import Result
from sympdash.studies.store import Store
from sympdash.studies.sweep import Sweep
from sympdash.studies.task import Finished, Task, Worker, Working

Executor = Callable[[System, Iterable[Task]], Iterator[Working | Finished]]
"""Gives one `Finished` for each task, in any order."""


def locally(system: System, tasks: Iterable[Task]) -> Iterator[Working | Finished]:
    """One task after another, in this process."""
    worker = Worker(system)
    for task in tasks:
        yield from worker.perform(task)


def execute(
    sweep: Sweep, store: Store | None = None, executor: Executor = locally
) -> Iterator[Working | Result]:
    """One result for each run, those already in the store first, with reports of progress between them.

    A stored run that failed is tried again. One that lacks some tests is tested, and not trained again.
    """
    pending: dict[Run, Result | None] = {}
    for run in sweep.runs:
        known = (store.result(run) or store.adopt(run, sweep.system)) if store else None
        if known and known.covers(sweep.tests):
            yield known
        else:
            pending[run] = known
    if not pending:
        return
    tasks = (
        Task(known, sweep.tests, store.model(run)) if store and known else Task(Result(run), sweep.tests)
        for run, known in pending.items()
    )
    for event in executor(sweep.system, tasks):
        if isinstance(event, Finished) and store:
            store.add(event)
        yield event.result if isinstance(event, Finished) else event
