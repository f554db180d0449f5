"""One queue of background jobs for the whole process.

A job is a generator of immutable records. It touches no page: it stores the latest record, and each page polls
its ticket. A job that nobody is watching is held within a moment, and one that nobody wants is stopped.
"""

from __future__ import annotations

import atexit
import itertools
import math
import os
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Generic, TypeVar
from weakref import WeakSet

from sympdash.app.jobs.job import Job, Part
from sympdash.app.jobs.page_clock import PAGE_CLOCK
from sympdash.app.jobs.scheduling import Policy, with_awaited
from sympdash.engine.errors import InputError

Record = TypeVar("Record")
WATCHING_SECONDS = 1.0
"""Four of a page's ticks."""
LINGER_SECONDS = 0.3
"""An abandoned job is held this long before it is stopped, since its successor may need the part that it is at."""
DISPATCH_SECONDS = 0.05
JOBS_BYTES = 2_400_000_000
_QUEUES: WeakSet[JobQueue] = WeakSet()


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    CANCELLED = "cancelled"
    FAILED = "failed"


@dataclass(frozen=True)
class Status(Generic[Record]):
    """What a ticket shows at one moment. A page redraws when `record` is a new object."""

    state: State
    record: Record | None = None
    position: int | None = None  # 1 is next; None unless queued
    error: str | None = None  # plain text, which may quote a user's input
    short_of_memory: bool = False  # whether that is what it is queued for

    @property
    def finished(self) -> bool:
        return self.state in (State.DONE, State.CANCELLED, State.FAILED)


class Owner:
    """Whoever submits jobs. The queue is fair between owners, and drops the jobs of one who is not `present`."""

    last_round = -1
    _seen_at: float | None = None

    def attend(self) -> None:
        """Once this has been called, the owner's jobs proceed only while it keeps being called."""
        self._seen_at = PAGE_CLOCK.now()

    @property
    def seconds_unseen(self) -> float:
        return 0.0 if self._seen_at is None else max(0.0, PAGE_CLOCK.now() - self._seen_at)

    @property
    def present(self) -> bool:
        return True


class Ticket(Generic[Record]):
    """One owner's claim on a job. Pausing or cancelling it leaves the job running for anyone else."""

    def __init__(self, queue: JobQueue, owner: Owner, job: Job | None) -> None:
        self._queue, self._owner, self._job = queue, owner, job
        self._held: Status[Record] | None = None  # what a paused or finished ticket shows
        self._waiters = 0
        self._on_end: Callable[[], None] | None = None
        self.joined = job is not None and bool(job.tickets)
        """Whether someone else had asked for the job already."""
        self.place = (0, 0)
        self.active = False
        """Whether, at the queue's last look, it was neither paused nor unwatched."""

    @classmethod
    def completed(cls, record: Record, state: State = State.DONE, error: str | None = None) -> Ticket[Record]:
        """A ticket for a result that is already there."""
        ticket = cls(QUEUE, Owner(), None)
        ticket._held = Status(state, record, error=error)
        return ticket

    @property
    def status(self) -> Status[Record]:
        with self._queue._changed:
            if self._held is not None:
                return self._held
            job = self._job
            assert job is not None
            if job.position is None:
                return Status(State.RUNNING, job.latest)
            return Status(State.QUEUED, job.latest, job.position, short_of_memory=not job.fits)

    @property
    def heavy(self) -> bool:
        """Whether the job has outlasted its first turn, or is still waiting for memory."""
        return (job := self._job) is not None and (self._queue.policy.is_heavy(job) or not job.fits)

    def pause(self) -> None:
        with self._queue._changed:
            if self._job is not None and self._held is None:
                self._held = Status(State.PAUSED, self._job.latest)
                self._queue._dispatch()

    def resume(self) -> None:
        with self._queue._changed:
            if self._job is not None and self._held is not None:
                self._queue._line_up(self)

    def cancel(self) -> None:
        """Give the job up. The ticket keeps the last record that it showed."""
        with self._queue._changed:
            self._queue._cancel(self)
            self._queue._dispatch()

    def wait(self, timeout: float | None = None) -> Status[Record]:
        """Block until the ticket is finished or the time is up. For scripts: a page polls `status`."""
        with self._queue._changed:
            self._waiters += 1
            try:
                self._queue._changed.wait_for(lambda: self._job is None, timeout)
            finally:
                self._waiters -= 1
            return self.status


class JobQueue:
    """Serves owners in rounds, one job of each per round, within `memory` bytes by the jobs' own estimates.

    `scheduling` says which jobs run. Threads exist only while there is work.
    """

    def __init__(
        self,
        workers: int = 1,
        capacity: int = 200,
        turn: float = 10.0,
        prompt_turn: float = 0.5,
        memory: float = math.inf,
    ) -> None:
        self.capacity, self.policy = capacity, Policy(workers, turn, prompt_turn, memory)
        self._memory = memory
        self.niceness = 0
        """By how much to lower the priority of jobs in the background."""
        self.parts: dict[Hashable, Part] = {}
        self._changed = threading.Condition()
        self._jobs: list[Job] = []
        self._dispatched_at: float | None = None  # None while no dispatcher runs
        self._round = 0
        self._arrivals = itertools.count()
        _QUEUES.add(self)

    def submit(
        self,
        work: Callable[[], Iterable[Record]],
        owner: Owner | None = None,
        key: Hashable | None = None,
        *,
        memory: int = 0,
        resting_memory: int | None = None,
        prompt: bool = False,
        on_end: Callable[[], None] | None = None,
    ) -> Ticket[Record]:
        """Iterate over `work()` in the background. Unfinished jobs with the same key are computed once.

        A `prompt` job is one that a page needs in order to show its settings. It waits for no training.
        Once it has given a record, a job that is held counts for only its `resting_memory`.
        `on_end` is called from the job's thread once the ticket shows that it is done or has failed.
        """
        with self._changed:
            job = next(
                (job for job in self._jobs if key is not None and job.tickets and job.key == key), None
            )
            if job is None:
                if not prompt and len({ticket._job for ticket in self.unfinished()}) >= self.capacity:
                    raise InputError(f"The queue is full, with {self.capacity} jobs. Try again in a minute.")
                job = Job(
                    self, work, key, memory, memory if resting_memory is None else resting_memory, prompt
                )
                self._jobs.append(job)
            ticket: Ticket[Record] = Ticket(self, owner or Owner(), job)
            ticket._on_end = on_end
            job.tickets.append(ticket)
            self._line_up(ticket)
            return ticket

    def set_aside(self, memory: int) -> None:
        """Leave this much of the memory to something else, but never more than half."""
        self.policy = replace(self.policy, memory=max(self._memory - memory, self._memory / 2))

    def unfinished(self, owner: Owner | None = None) -> list[Ticket]:
        """The queued, running and paused tickets of one owner, or of all. Prompt jobs do not count."""
        with self._changed:
            tickets = [ticket for job in self._jobs if not job.prompt for ticket in job.tickets]
            return [ticket for ticket in tickets if owner is None or ticket._owner is owner]

    def stop(self, timeout: float = 5.0) -> bool:
        """Cancel everything. False if a job is still inside one long step when the time is up."""
        with self._changed:
            for job in self._jobs:
                job.stop()
                for ticket in list(job.tickets):
                    self._cancel(ticket)
            self._dispatch()
            return self._changed.wait_for(lambda: not self._jobs, timeout)

    def finish(self, job: Job, error: str | None) -> None:
        """The last act of a job's thread."""
        with self._changed:
            listeners = [ticket._on_end for ticket in job.tickets if ticket._on_end]
            outcome = Status(State.DONE if error is None else State.FAILED, job.latest, error=error)
            for ticket in list(job.tickets):
                self._release(ticket, outcome)
            self._jobs.remove(job)
            # The dispatcher starts the next job, which would otherwise inherit this thread's low priority.
            self._changed.notify_all()
        for listener in listeners:
            listener()

    def _dispatch(self) -> None:
        """Start, hold and stop jobs, as things stand now."""
        with self._changed:
            now = time.monotonic()
            if self._dispatched_at is None:
                if not self._jobs:
                    return
                threading.Thread(target=self._keep_dispatching, name="sympdash-queue", daemon=True).start()
            elapsed, self._dispatched_at = now - (self._dispatched_at or now), now
            for job in self._jobs:
                job.seconds += elapsed if job.started and not job.held else 0
                for ticket in list(job.tickets):
                    self._look_at(ticket)
            self._jobs = [job for job in self._jobs if job.tickets or job.started]
            needed = {needed for job in self._jobs if job.tickets for needed in with_awaited(job)}
            chosen = self.policy.choose(self._jobs)
            for job in self._jobs:
                if job in chosen:
                    self._let_proceed(job)
                elif job not in needed and now - (job.abandoned_at or now) > LINGER_SECONDS:
                    job.stop()
                else:
                    job.hold()
                if self.niceness and self.policy.is_background(job):
                    job.lower_priority(self.niceness)

    def _keep_dispatching(self) -> None:
        with self._changed:
            while self._jobs:
                self._dispatch()
                self._changed.wait(DISPATCH_SECONDS)
            self._dispatched_at = None

    def _look_at(self, ticket: Ticket) -> None:
        if not ticket._waiters and not ticket._owner.present:
            self._cancel(ticket)
        watched = ticket._waiters > 0 or ticket._owner.seconds_unseen < WATCHING_SECONDS
        ticket.active = watched and ticket._held is None
        if ticket._job is not None and not ticket._job.wanted_by:
            ticket._job.position = ticket._job.position or 1  # It has given up its worker.

    def _let_proceed(self, job: Job) -> None:
        if not job.started and not job.prompt:
            self._round = max(self._round, job.place[0])
            for ticket in job.wanted_by:
                ticket._owner.last_round = self._round
        job.proceed()

    def _line_up(self, ticket: Ticket) -> None:
        others = [t for t in self.unfinished(ticket._owner) if t is not ticket and t._held is None]
        taken = max([ticket._owner.last_round, *(other.place[0] for other in others)])
        ticket.place, ticket._held = (max(self._round, taken + 1), next(self._arrivals)), None
        ticket.active = True
        self._dispatch()

    def _cancel(self, ticket: Ticket) -> None:
        self._release(ticket, Status(State.CANCELLED, ticket.status.record))

    def _release(self, ticket: Ticket, status: Status) -> None:
        job = ticket._job
        if job is None:
            return
        ticket._job, ticket._held, ticket._on_end = None, status, None
        job.tickets.remove(ticket)
        if not job.tickets:
            job.abandoned_at = time.monotonic()
        self._changed.notify_all()


@atexit.register
def stop_all(timeout: float = 3.0) -> bool:
    """`stop` for every queue, so that the interpreter does not shut down under a running worker."""
    deadline, queues = time.monotonic() + timeout, list(_QUEUES)
    for queue in queues:
        queue.stop(0)
    return all(queue.stop(deadline - time.monotonic()) for queue in queues)


# One training already spreads over several cores, and more threads than that only slow the pages.
QUEUE = JobQueue(workers=max(1, min(4, (os.cpu_count() or 1) // 4)), memory=JOBS_BYTES)
