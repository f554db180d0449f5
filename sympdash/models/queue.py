"""One bounded queue of background threads for the whole process.

A job is a generator of immutable records. Workers touch no page: they store the latest record, and each
page polls its ticket. Between two records a job is only a suspended generator, so pausing it or ending its
turn frees the worker.
"""

from __future__ import annotations

import atexit
import itertools
import logging
import os
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from sympdash.engine.errors import Diverged, InputError

Record = TypeVar("Record")
log = logging.getLogger(__name__)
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

    @property
    def finished(self) -> bool:
        return self.state in (State.DONE, State.CANCELLED, State.FAILED)


class Owner:
    """Whoever submits jobs. The queue is fair between owners, and drops the jobs of one who has left."""

    last_round = -1

    @property
    def present(self) -> bool:
        return True


@dataclass(eq=False)
class _Job:
    work: Callable[[], Iterable[Any]]
    key: Hashable | None
    tickets: list[Ticket] = field(default_factory=list)
    records: Iterator[Any] | None = None
    latest: Any = None
    running: bool = False

    @property
    def wanted_by(self) -> list[Ticket]:
        return [ticket for ticket in self.tickets if ticket._held is None]

    @property
    def place(self) -> tuple[int, int]:
        return min(ticket._place for ticket in self.wanted_by)


class Ticket(Generic[Record]):
    """One owner's claim on a job. Pausing or cancelling it leaves the job running for anyone else."""

    def __init__(self, queue: JobQueue, owner: Owner, job: _Job | None) -> None:
        self._queue, self._owner, self._job = queue, owner, job
        self._held: Status[Record] | None = None  # what a paused or finished ticket shows
        self._place = (0, 0)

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
            assert self._job is not None
            if self._job.running:
                return Status(State.RUNNING, self._job.latest)
            return Status(State.QUEUED, self._job.latest, self._queue._line().index(self._job) + 1)

    def pause(self) -> None:
        with self._queue._changed:
            if self._job is not None and self._held is None:
                self._held = Status(State.PAUSED, self._job.latest)

    def resume(self) -> None:
        with self._queue._changed:
            if self._job is not None and self._held is not None:
                self._queue._line_up(self)

    def cancel(self) -> None:
        """Give the job up. The ticket keeps the last record that it showed."""
        with self._queue._changed:
            self._queue._release(self, Status(State.CANCELLED, self.status.record))

    def wait(self, timeout: float | None = None) -> Status[Record]:
        """Block until the ticket is finished or the time is up. For scripts: a page polls `status`."""
        with self._queue._changed:
            self._queue._changed.wait_for(lambda: self._job is None, timeout)
            return self.status


class JobQueue:
    """Serves owners in rounds, one job of each per round.

    A job that has held a worker for `turn` seconds lines up again if others wait. Workers exist only while
    there is work.
    """

    def __init__(self, workers: int = 1, capacity: int = 200, turn: float = 30.0) -> None:
        self.workers, self.capacity, self.turn = workers, capacity, turn
        self._changed = threading.Condition()
        self._jobs: list[_Job] = []
        self._busy_workers = 0
        self._round = 0
        self._arrivals = itertools.count()
        _QUEUES.add(self)

    def submit(
        self, work: Callable[[], Iterable[Record]], owner: Owner | None = None, key: Hashable | None = None
    ) -> Ticket[Record]:
        """Iterate over `work()` in the background. Unfinished jobs with the same key are computed once."""
        with self._changed:
            self._drop_unwatched()
            job = next((job for job in self._jobs if key is not None and job.key == key), None)
            if job is None:
                if len(self._jobs) >= self.capacity:
                    raise InputError(f"The queue is full, with {self.capacity} jobs. Try again in a minute.")
                job = _Job(work, key)
                self._jobs.append(job)
            ticket: Ticket[Record] = Ticket(self, owner or Owner(), job)
            self._line_up(ticket)
            job.tickets.append(ticket)
            return ticket

    def unfinished(self, owner: Owner | None = None) -> list[Ticket]:
        """The queued, running and paused tickets of one owner, or of all."""
        with self._changed:
            tickets = [ticket for job in self._jobs for ticket in job.tickets]
            return [ticket for ticket in tickets if owner is None or ticket._owner is owner]

    def stop(self, timeout: float = 5.0) -> bool:
        """Cancel everything. False if a worker is still inside one long step when the time is up."""
        with self._changed:
            for ticket in self.unfinished():
                ticket.cancel()
            return self._changed.wait_for(lambda: not self._busy_workers, timeout)

    def _line(self) -> list[_Job]:
        waiting = [job for job in self._jobs if not job.running and job.wanted_by]
        return sorted(waiting, key=lambda job: job.place)

    def _line_up(self, ticket: Ticket) -> None:
        others = [t for t in self.unfinished(ticket._owner) if t is not ticket and t._held is None]
        taken = max([ticket._owner.last_round, *(other._place[0] for other in others)])
        ticket._place, ticket._held = (max(self._round, taken + 1), next(self._arrivals)), None
        if self._busy_workers < self.workers:
            self._busy_workers += 1
            threading.Thread(target=self._work, name="sympdash-worker", daemon=True).start()

    def _release(self, ticket: Ticket, status: Status) -> None:
        job = ticket._job
        if job is None:
            return
        ticket._job, ticket._held = None, status
        job.tickets.remove(ticket)
        if not job.tickets:
            self._jobs.remove(job)
        self._changed.notify_all()

    def _drop_unwatched(self) -> None:
        for ticket in self.unfinished():
            if not ticket._owner.present:
                ticket.cancel()

    def _work(self) -> None:
        while job := self._take():
            turn_ends = time.monotonic() + self.turn
            while self._advance(job) and self._keeps_worker(job, turn_ends):
                pass

    def _take(self) -> _Job | None:
        with self._changed:
            self._drop_unwatched()
            job = next(iter(self._line()), None)
            if job is None:
                self._busy_workers -= 1
                self._changed.notify_all()
                return None
            self._round = max(self._round, job.place[0])
            for ticket in job.wanted_by:
                ticket._owner.last_round = self._round
            job.running = True
            return job

    def _advance(self, job: _Job) -> bool:
        """Compute one record, outside the lock. False once the job has ended."""
        try:
            if job.records is None:
                job.records = iter(job.work())
            job.latest = next(job.records)
            return True
        except StopIteration:
            outcome = Status(State.DONE, job.latest)
        except (InputError, Diverged) as error:
            outcome = Status(State.FAILED, job.latest, error=str(error))
        except BaseException as error:  # even a user's sys.exit() must not take the worker with it
            log.exception("A background job failed.")
            outcome = Status(State.FAILED, job.latest, error=f"{type(error).__name__}: {error}")
        with self._changed:
            for ticket in list(job.tickets):
                self._release(ticket, outcome)
        return False

    def _keeps_worker(self, job: _Job, turn_ends: float) -> bool:
        with self._changed:
            self._drop_unwatched()
            turn_is_over = time.monotonic() >= turn_ends and bool(self._line())
            if turn_is_over:
                for ticket in job.wanted_by:
                    self._line_up(ticket)
            job.running = bool(job.wanted_by) and not turn_is_over
            return job.running


@atexit.register
def stop_all(timeout: float = 3.0) -> bool:
    """`stop` for every queue, so that the interpreter does not shut down under a running worker."""
    deadline, queues = time.monotonic() + timeout, list(_QUEUES)
    for queue in queues:
        queue.stop(0)
    return all(queue.stop(deadline - time.monotonic()) for queue in queues)


# One training already spreads over several cores, and more threads than that only slow the pages.
QUEUE = JobQueue(workers=max(1, min(4, (os.cpu_count() or 1) // 4)))
