"""A visitor: one browser, or the user of a notebook, with the jobs and runs that outlive a page."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

from sympdash.app.jobs.cache import RunCache, entry_name
from sympdash.app.jobs.limits import UNLIMITED, Limits
from sympdash.app.jobs.memo import held_bytes, shared_snapshots
from sympdash.app.jobs.memory import Demand
from sympdash.app.jobs.queue import QUEUE, JobQueue, Owner, Record, State, Status, Ticket
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.api import run_training
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.run import Run

GRACE_SECONDS = 60.0
KEPT_RUNS = 50
KEPT_REMOVALS = 10
LABEL_LENGTH = 200
SECONDS_WORTH_WATCHING = 3.0


@dataclass(frozen=True, eq=False)
class VisitorRun:
    """One row of a visitor's table. `label` is the visitor's own text."""

    run: Run
    label: str
    ticket: Ticket[Progress]
    origin: Literal["queue", "cache", "added"] = "queue"
    source_name: str = ""
    """Of the upload that it was trained on, which it may outlive."""

    @property
    def model(self) -> ReducedModel | None:
        """The best model so far, which a cancelled run keeps."""
        progress = self.ticket.status.record
        return None if progress is None else progress.best

    @property
    def bytes(self) -> int:
        """What it keeps in memory once it has ended. Until then, its job accounts for that."""
        return self._final_bytes if self.ticket.status.finished else 0

    @cached_property
    def _final_bytes(self) -> int:
        return held_bytes(self.ticket.status.record)


class Visitor(Owner):
    """`kept` holds what a page wants back after a reload, such as an upload or a ticket.

    Keep plain values there, never views or watched Param objects: those would keep a closed page alive.
    With a `cache` and a `secret`, the table of runs also outlives the server.
    """

    def __init__(
        self,
        limits: Limits = UNLIMITED,
        queue: JobQueue = QUEUE,
        cache: RunCache | None = None,
        secret: str | None = None,
    ) -> None:
        self.limits, self.queue, self.cache, self._secret = limits, queue, cache, secret
        earlier = cache.load_table(secret) if cache and secret else ()
        self.runs = tuple(_ended(status, label, "cache") for status, label in earlier)
        self.removed: list[tuple[int, VisitorRun]] = []
        """The latest runs taken off the table, each with the place that it had."""
        self._saved = self._table()
        self.kept: dict[str, Any] = {}
        self._uploaded: dict[Hashable, int] = {}
        self.make_room: Callable[[int], None] = lambda upload_bytes: None
        """Called before the visitor keeps more, with the size that their uploads will have. It may refuse."""
        self.open_pages = 0
        self.left_at: float | None = None

    @property
    def present(self) -> bool:
        left_at = self.left_at
        return left_at is None or time.monotonic() - left_at < GRACE_SECONDS

    def submit(
        self, work: Callable[[], Iterable[Record]], key: Hashable = None, **memory: Any
    ) -> Ticket[Record]:
        """`JobQueue.submit` within the limit on jobs. Give a `key` only to work that other visitors may share."""
        if len(self.queue.unfinished(self)) >= self.limits.jobs:
            raise InputError(
                f"You already have {self.limits.jobs} jobs queued, running or paused. "
                "Cancel one, or wait for one to finish."
            )
        return self.queue.submit(work, self, key, **memory)

    @property
    def upload_bytes(self) -> int:
        return sum(self._uploaded.values())

    def reserve_upload(self, holder: Hashable, size: int) -> None:
        """Account for the uploaded bytes that `holder` will keep from now on, or refuse them."""
        others = {known: held for known, held in self._uploaded.items() if known != holder}
        if size:
            self.make_room(sum(others.values()) + size)
        self._uploaded = others | {holder: size} if size else others

    def admit(self, demand: Demand, need: Callable[[Demand], int]) -> int:
        """The bytes to reserve for a job, unless it is refused. Whoever has no limits waits for no memory."""
        return (
            0 if self.limits is UNLIMITED else self.limits.admit(demand, need, self.queue.policy.largest_job)
        )

    def train(
        self,
        run: Run,
        source: System | Snapshots | None = None,
        label: str = "",
        source_name: str = "",
        watch: bool = False,
    ) -> VisitorRun:
        """Start a run, join it if someone else has, or take it from the cache, and list it last in `runs`.

        `source` is needed for a user's system or snapshots. With `watch`, the training is what the visitor
        came for, so a run that is finished or nearly so begins again.
        """
        self.limits.check_run(run, source)
        for known in reversed(self.runs):
            status = known.ticket.status
            if known.run == run and known.origin != "added":
                label = label or known.label
                if not status.finished or (status.state is State.DONE and not watch):
                    known.ticket.resume()
                    return self._list(replace(known, label=label))
        if not watch and (cached := self._cached(run, source)):
            return self._list(_ended(cached, label, "cache"))
        work = partial(_records, run, source, self.limits, self.cache)
        memory = {}
        if known_source := source or (run.system and run.system.build()):
            admit = partial(self.admit, Demand.of(run, known_source))
            memory = {"memory": admit(Demand.run_bytes), "resting_memory": admit(Demand.resting_bytes)}
        for sitting in itertools.count():
            ticket = self.submit(work, None if run.private else (run.key, sitting), **memory)
            if not (watch and ticket.joined and _nearly_over(ticket.status.record)):
                break
            ticket.cancel()
        return self._list(VisitorRun(run, label, ticket, source_name=source_name))

    def has_result(self, run: Run) -> bool:
        """Whether `train` could give this run without training it."""
        return any(entry.run == run and _is_done(entry) for entry in self.runs) or bool(
            self.cache and not run.private and self.cache.has(run)
        )

    def skip(self, entry: VisitorRun, source: System | Snapshots | None = None) -> None:
        """Stop watching a training, and take its result from an earlier one."""
        entry.ticket.cancel()
        self._keep(known for known in self.runs if known.ticket is not entry.ticket)
        self.train(entry.run, source, entry.label, entry.source_name)

    def records(self, run: Run, source: System | Snapshots | None = None) -> Iterator[Progress]:
        """A run for use inside a larger job: limited and cached like any other, but not queued or listed."""
        self.limits.check_run(run, source)
        if (cached := self._cached(run, source)) and cached.record:
            yield cached.record
        else:
            yield from _records(run, source, self.limits, self.cache)

    def add_model(self, model: ReducedModel, label: str = "") -> VisitorRun:
        """List a finished model, such as an uploaded one. It never stands in for the run that it claims."""
        return self._list(_ended(Status(State.DONE, Progress.finished(model)), label, "added"))

    def relabel(self, entry: VisitorRun, label: str) -> None:
        renamed = replace(entry, label=label[:LABEL_LENGTH])
        self._keep(renamed if known.ticket is entry.ticket else known for known in self.runs)

    def remove(self, entry: VisitorRun) -> None:
        """Take a run off the table. One that is under way is cancelled."""
        entry.ticket.cancel()
        places = [(place, known) for place, known in enumerate(self.runs) if known.ticket is entry.ticket]
        self.removed = [*self.removed, *places][-KEPT_REMOVALS:]
        self._keep(known for known in self.runs if known.ticket is not entry.ticket)

    def undo_removal(self) -> VisitorRun | None:
        if not self.removed:
            return None
        place, entry = self.removed.pop()
        self._keep([*self.runs[:place], entry, *self.runs[place:]])
        return entry

    @property
    def spare_runs(self) -> list[VisitorRun]:
        """What may go when memory is short, first to last: removed runs, and all that have ended but the latest."""
        ended = (entry for entry in self.runs[:-1] if entry.ticket.status.finished)
        return [*(entry for _, entry in self.removed), *ended]

    def forget(self, entry: VisitorRun) -> None:
        self.removed = [pair for pair in self.removed if pair[1] is not entry]
        self._keep(known for known in self.runs if known is not entry)

    def take_stock(self) -> None:
        """Catch up with runs that have ended: a repeated one gets a single row, and the table is saved."""
        done = [entry for entry in self.runs if _is_done(entry)]
        repeated = set(done) - set({entry.run: entry for entry in done}.values())
        self.runs = tuple(entry for entry in self.runs if entry not in repeated)
        if self.cache is None or self._secret is None or (table := self._table()) == self._saved:
            return
        for entry in self.runs:
            status = entry.ticket.status
            name = entry_name(entry.run, status)
            # The worker stores a run that it finishes.
            if name in table and name not in self._saved and name != entry.run.key:
                self.cache.store_run(status)
        self.cache.store_table(self._secret, table)
        self._saved = table

    def _table(self) -> dict[str, str]:
        # A user's system is not at hand when the table is read back, but `train` finds its runs too.
        return {
            entry_name(entry.run, entry.ticket.status): entry.label
            for entry in self.runs
            if entry.origin != "added" and not entry.run.private and _is_built_in(entry.run)
        }

    def _cached(self, run: Run, source: System | Snapshots | None) -> Status[Progress] | None:
        system = None if source is None else source.system
        return self.cache.load_run(run.key, system) if self.cache and not run.private else None

    def _list(self, entry: VisitorRun) -> VisitorRun:
        self.make_room(self.upload_bytes)
        entry = replace(entry, label=entry.label[:LABEL_LENGTH])
        others = [known for known in self.runs if known.ticket is not entry.ticket]
        finished = [known for known in others if known.ticket.status.finished]
        if len(others) >= KEPT_RUNS and finished:
            others.remove(finished[0])
        self._keep([*others, entry])
        return entry

    def _keep(self, runs: Iterable[VisitorRun]) -> None:
        self.runs = tuple(runs)
        self.take_stock()


def _is_done(entry: VisitorRun) -> bool:
    return entry.origin != "added" and entry.ticket.status.state is State.DONE


def _nearly_over(progress: Progress | None) -> bool:
    if progress is None or progress.remaining is None:
        return False
    return 2 * progress.step > progress.steps and progress.remaining < SECONDS_WORTH_WATCHING


def _is_built_in(run: Run) -> bool:
    return run.system is not None and run.system.fingerprint is None


def _ended(status: Status[Progress], label: str, origin: Literal["cache", "added"]) -> VisitorRun:
    assert status.record is not None
    ticket = Ticket.completed(status.record, status.state, status.error)
    return VisitorRun(status.record.best.run, label, ticket, origin)


def _records(
    run: Run, source: System | Snapshots | None, limits: Limits, cache: RunCache | None
) -> Iterator[Progress]:
    for progress in run_training(run, shared_snapshots(run, source)):
        limits.check_progress(progress)
        if progress.done and cache:
            cache.store_run(Status(State.DONE, progress))
        yield progress
