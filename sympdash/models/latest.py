"""Short computations that a page waits for, kept off the server's event loop and out of the training queue."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import Generic, TypeVar

from sympdash.models.queue import JobQueue, Ticket

Value = TypeVar("Value")

# Separate queues, so that a slider never waits behind somebody's snapshots and SVDs.
SOLVES = JobQueue(workers=3)
BASES = JobQueue(workers=2)
LESSONS = JobQueue(workers=2)


class Latest(Generic[Value]):
    """The answer to a question that keeps changing. One job runs at a time, and questions between are skipped.

    `value` or `error` answers `key`. `on_ready` is called from the worker's thread.
    """

    def __init__(self, queue: JobQueue, on_ready: Callable[[], None]) -> None:
        self._queue, self._on_ready = queue, on_ready
        self._asked: tuple[Hashable, Ticket[Value]] | None = None
        self.key: Hashable = None
        self.value: Value | None = None
        self.error: str | None = None

    def ask(self, key: Hashable, work: Callable[[], Value] | None) -> None:
        """Collect a finished answer, and start `work`, if there is any, unless that answer is for `key`."""
        if self._asked is not None:
            status = self._asked[1].status
            if status.record is None and not status.finished:
                return
            self.key, self.value, self.error = self._asked[0], status.record, status.error
            self._asked = None
        if work is not None and key != self.key:
            self._asked = key, self._queue.submit(lambda: self._answer(work))

    def wait(self) -> bool:
        """Block until the job under way has ended. False if there is none."""
        if self._asked is not None:
            self._asked[1].wait()
        return self._asked is not None

    def cancel(self) -> None:
        if self._asked is not None:
            self._asked[1].cancel()
            self._asked = None

    def _answer(self, work: Callable[[], Value]) -> Iterator[Value]:
        yield work()
        self._on_ready()
