"""Computations that a page waits for, kept off the server's event loop."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

from sympdash.app.jobs.queue import JobQueue, Owner, State, Status, Ticket
from sympdash.engine.errors import InputError

Value = TypeVar("Value")
PATIENCE_SECONDS = 5.0


class _Asked(NamedTuple):
    key: Hashable
    topic: Hashable
    ticket: Ticket


class Latest(Owner, Generic[Value]):
    """The result of a request that keeps changing. One job runs at a time, and requests between are skipped.

    `value` or `error` answers `key`. `on_ready` is called from the worker's thread. A page keeps asking, and stops
    when its tab closes or shows something else. Its job is then held, and soon given up.
    """

    def __init__(self, queue: JobQueue, on_ready: Callable[[], None] | None = None) -> None:
        self._queue, self._on_ready = queue, on_ready
        self._asked: _Asked | None = None
        self.key: Hashable = None
        self.value: Value | None = None
        self.error: str | None = None

    @property
    def present(self) -> bool:
        return self.seconds_unseen < PATIENCE_SECONDS

    def ask(self, key: Hashable, work: Callable[[], Value] | None, **options: Any) -> None:
        """`follow` for work with a single result."""
        self.follow(key, work and (lambda: [work()]), **options)

    def follow(
        self,
        key: Hashable,
        work: Callable[[], Iterable[Value]] | None,
        *,
        memory: Callable[[], int] = int,
        shared: bool = False,
        topic: Hashable = None,
    ) -> None:
        """Collect a finished result, and start `work`, if there is any, unless that result is for `key`.

        A job for an earlier key is stopped if it is heavy. A light one finishes, so that a dragged slider shows
        something, and so does one on the same `topic`. `memory` gives the work's bytes, or refuses it.
        With `shared`, the key names the work for every page, and they all wait for one job.
        """
        self.attend()
        if (asked := self._asked) is not None:
            status = asked.ticket.status
            if not status.finished:
                of_use = key == asked.key or (topic is not None and topic == asked.topic)
                if of_use or not asked.ticket.heavy:
                    return
            elif status.state is not State.CANCELLED:
                self.key, self.value, self.error = asked.key, status.record, status.error
            self.cancel()
        if work is not None and key != self.key:
            try:
                needed = memory()
            except InputError as refusal:
                self.key, self.value, self.error = key, None, str(refusal)
                return
            name = key if shared else None
            ticket = self._queue.submit(work, self, name, memory=needed, prompt=True, on_end=self._on_ready)
            self._asked = _Asked(key, topic, ticket)
            if self.error is not None:  # Unlike a value, it is of no use in the meantime.
                self.key = self.error = None

    @property
    def status(self) -> Status[Value]:
        """Of the job under way, with its latest record, or else of the last result."""
        if self._asked is not None:
            return self._asked.ticket.status
        return Status(State.FAILED if self.error else State.DONE, self.value, error=self.error)

    def wait(self) -> bool:
        """Block until the job under way has ended. False if there is none."""
        if self._asked is not None:
            self._asked.ticket.wait()
        return self._asked is not None

    def cancel(self) -> None:
        if self._asked is not None:
            self._asked.ticket.cancel()
            self._asked = None
