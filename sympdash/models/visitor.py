"""A visitor: one browser, or the user of a notebook, with the jobs and runs that outlive a page."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sympdash.engine.errors import InputError
from sympdash.models.limits import Limits
from sympdash.models.queue import QUEUE, JobQueue, Owner, Record, State, Ticket

if TYPE_CHECKING:
    from sympdash.engine.dynamics.system import System
    from sympdash.engine.reduction.api import Progress
    from sympdash.engine.reduction.model import ReducedModel
    from sympdash.engine.reduction.run import Run
    from sympdash.engine.reduction.snapshots import Snapshots

GRACE_SECONDS = 60.0
KEPT_RUNS = 50


@dataclass(frozen=True, eq=False)
class VisitorRun:
    """One row of a visitor's table. `label` is the visitor's own text."""

    run: Run
    label: str
    ticket: Ticket[Progress]

    @property
    def model(self) -> ReducedModel | None:
        """The best model so far, which a cancelled run keeps."""
        progress = self.ticket.status.record
        return None if progress is None else progress.best


class Visitor(Owner):
    """`kept` holds what a page wants back after a reload, such as an upload or a ticket.

    Keep plain values there, never views or watched Param objects: those would keep a closed page alive.
    """

    def __init__(self, limits: Limits | None = None, queue: JobQueue = QUEUE) -> None:
        self.limits, self.queue = limits, queue
        self.runs: tuple[VisitorRun, ...] = ()
        self.kept: dict[str, Any] = {}
        self.open_pages = 0
        self.left_at: float | None = None

    @property
    def present(self) -> bool:
        return self.left_at is None or time.monotonic() - self.left_at < GRACE_SECONDS

    def submit(self, work: Callable[[], Iterable[Record]], key: Hashable | None = None) -> Ticket[Record]:
        """Queue any generator. Give a `key` only to work that other visitors may share."""
        if self.limits and len(self.queue.unfinished(self)) >= self.limits.jobs:
            raise InputError(
                f"You already have {self.limits.jobs} jobs queued, running or paused. "
                "Cancel one, or wait for one to finish."
            )
        return self.queue.submit(work, self, key)

    def check_system(self, system: System) -> None:
        """Refuse a system that is too large to solve for this visitor."""
        if self.limits:
            self.limits.check_system(system)

    def train(self, run: Run, source: System | Snapshots | None = None, label: str = "") -> VisitorRun:
        """Start a run, join it if someone else has, or take it from the cache. It becomes the last of `runs`.

        `source` is needed for a user's system or snapshots.
        """
        from sympdash.engine.reduction.api import run_training

        if self.limits:
            self.limits.check_run(run, source)
        for known in self.runs:
            if known.run == run and known.ticket.status.state not in (State.CANCELLED, State.FAILED):
                known.ticket.resume()
                return self._list(VisitorRun(run, label or known.label, known.ticket))
        ticket = self.submit(lambda: run_training(run, source), key=None if run.private else run.key)
        return self._list(VisitorRun(run, label, ticket))

    def add_model(self, model: ReducedModel, label: str = "") -> VisitorRun:
        """List a finished model, such as an uploaded one. It is neither shared nor cached."""
        from sympdash.engine.reduction.api import Progress

        return self._list(VisitorRun(model.run, label, Ticket.completed(Progress.finished(model))))

    def remove(self, entry: VisitorRun) -> None:
        entry.ticket.cancel()
        self.runs = tuple(known for known in self.runs if known.ticket is not entry.ticket)

    def _list(self, entry: VisitorRun) -> VisitorRun:
        others = [known for known in self.runs if known.ticket is not entry.ticket]
        if len(others) >= KEPT_RUNS:
            others.remove(next(known for known in others if known.ticket.status.finished))
        self.runs = (*others, entry)
        return entry
