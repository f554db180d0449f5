"""A visitor: one browser, or the user of a notebook, with the jobs and runs that outlive a page."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.api import run_training
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.run import Run
from sympdash.engine.reduction.snapshots import Snapshots
from sympdash.engine.systems import BuiltinSystem, build_system
from sympdash.models.cache import RunCache
from sympdash.models.limits import Limits
from sympdash.models.queue import QUEUE, JobQueue, Owner, Record, State, Ticket

GRACE_SECONDS = 60.0
KEPT_RUNS = 50
LABEL_LENGTH = 200


@dataclass(frozen=True, eq=False)
class VisitorRun:
    """One row of a visitor's table. `label` is the visitor's own text."""

    run: Run
    label: str
    ticket: Ticket[Progress]
    origin: Literal["queue", "cache", "added"] = "queue"

    @property
    def model(self) -> ReducedModel | None:
        """The best model so far, which a cancelled run keeps."""
        progress = self.ticket.status.record
        return None if progress is None else progress.best


class Visitor(Owner):
    """`kept` holds what a page wants back after a reload, such as an upload or a ticket.

    Keep plain values there, never views or watched Param objects: those would keep a closed page alive.
    With a `cache` and a `secret`, the table of finished runs also outlives the server.
    """

    def __init__(
        self,
        limits: Limits | None = None,
        queue: JobQueue = QUEUE,
        cache: RunCache | None = None,
        secret: str | None = None,
    ) -> None:
        self.limits, self.queue, self._cache, self._secret = limits, queue, cache, secret
        earlier = cache.load_table(secret) if cache and secret else ()
        self.runs = tuple(_finished(model, label, "cache") for model, label in earlier)
        self.kept: dict[str, Any] = {}
        self.open_pages = 0
        self.left_at: float | None = None

    @property
    def present(self) -> bool:
        left_at = self.left_at
        return left_at is None or time.monotonic() - left_at < GRACE_SECONDS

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

    def build_system(self, name: str, settings: Mapping[str, Any]) -> BuiltinSystem:
        """A built-in system from a page's settings, within this visitor's limits."""
        if self.limits:
            self.limits.check_settings(name, settings)
        system = build_system(name, settings)
        self.check_system(system)
        return system

    def train(self, run: Run, source: System | Snapshots | None = None, label: str = "") -> VisitorRun:
        """Start a run, join it if someone else has, or take it from the cache, and list it last in `runs`.

        `source` is needed for a user's system or snapshots.
        """
        if self.limits:
            self.limits.check_run(run, source)
        for known in self.runs:
            given_up = known.ticket.status.state in (State.CANCELLED, State.FAILED)
            if known.run == run and known.origin != "added" and not given_up:
                known.ticket.resume()
                return self._list(replace(known, label=label or known.label))
        if model := self._cached(run, source):
            return self._list(_finished(model, label, "cache"))
        work = partial(_records, run, source, self.limits, self._cache)
        return self._list(VisitorRun(run, label, self.submit(work, None if run.private else run.key)))

    def records(self, run: Run, source: System | Snapshots | None = None) -> Iterator[Progress]:
        """A run for use inside a larger job: limited and cached like any other, but not queued or listed."""
        if self.limits:
            self.limits.check_run(run, source)
        if model := self._cached(run, source):
            yield Progress.finished(model)
        else:
            yield from _records(run, source, self.limits, self._cache)

    def add_model(self, model: ReducedModel, label: str = "") -> VisitorRun:
        """List a finished model, such as an uploaded one. It never stands in for the run that it claims."""
        return self._list(_finished(model, label, "added"))

    def relabel(self, entry: VisitorRun, label: str) -> None:
        renamed = replace(entry, label=label[:LABEL_LENGTH])
        self._keep(renamed if known.ticket is entry.ticket else known for known in self.runs)

    def remove(self, entry: VisitorRun) -> None:
        entry.ticket.cancel()
        self._keep(known for known in self.runs if known.ticket is not entry.ticket)

    def _cached(self, run: Run, source: System | Snapshots | None) -> ReducedModel | None:
        system = source.system if isinstance(source, Snapshots) else source
        return self._cache.load(run.key, system) if self._cache and not run.private else None

    def _list(self, entry: VisitorRun) -> VisitorRun:
        entry = replace(entry, label=entry.label[:LABEL_LENGTH])
        others = [known for known in self.runs if known.ticket is not entry.ticket]
        finished = [known for known in others if known.ticket.status.finished]
        if len(others) >= KEPT_RUNS and finished:
            others.remove(finished[0])
        self._keep([*others, entry])
        return entry

    def _keep(self, runs: Iterable[VisitorRun]) -> None:
        self.runs = tuple(runs)
        if self._cache and self._secret:
            # A user's system is not at hand when the table is read back, but `train` finds its runs too.
            self._cache.store_table(
                self._secret,
                {
                    entry.run.key: entry.label
                    for entry in self.runs
                    if entry.origin != "added" and not entry.run.private and _is_built_in(entry.run)
                },
            )


def _is_built_in(run: Run) -> bool:
    return run.system is not None and run.system.fingerprint is None


def _finished(model: ReducedModel, label: str, origin: Literal["cache", "added"]) -> VisitorRun:
    return VisitorRun(model.run, label, Ticket.completed(Progress.finished(model)), origin)


def _records(
    run: Run, source: System | Snapshots | None, limits: Limits | None, cache: RunCache | None
) -> Iterator[Progress]:
    for progress in run_training(run, source):
        if limits:
            limits.check_progress(progress)
        if progress.done and cache:
            cache.store(progress.best)
        yield progress
