"""Computations that a page waits for, kept off the server's event loop."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Generic, NamedTuple, TypeVar

from sympdash.app.jobs.queue import JobQueue, Owner, State, Ticket
from sympdash.engine.errors import InputError

Value = TypeVar("Value")
PATIENCE_SECONDS = 5.0


class Onlooker(Owner):
    """A part of a page, which calls `attend` whenever it looks for its answer.

    It stops looking when its tab closes, or shows something else. Its job is then held, and soon given up.
    """

    @property
    def present(self) -> bool:
        return self.seconds_unseen < PATIENCE_SECONDS


class _Asked(NamedTuple):
    key: Hashable
    topic: Hashable
    ticket: Ticket


class Latest(Onlooker, Generic[Value]):
    """The answer to a question that keeps changing. One job runs at a time, and questions between are skipped.

    `value` or `error` answers `key`. `on_ready` is called from the worker's thread.
    """

    def __init__(self, queue: JobQueue, on_ready: Callable[[], None]) -> None:
        self._queue, self._on_ready = queue, on_ready
        self._asked: _Asked | None = None
        self.key: Hashable = None
        self.value: Value | None = None
        self.error: str | None = None

    def ask(
        self,
        key: Hashable,
        work: Callable[[], Value] | None,
        *,
        memory: Callable[[], int] = int,
        shared: bool = False,
        topic: Hashable = None,
    ) -> None:
        """Collect a finished answer, and start `work`, if there is any, unless that answer is for `key`.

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
            ticket = self._queue.submit(
                lambda: [work()], self, name, memory=needed, prompt=True, on_end=self._on_ready
            )
            self._asked = _Asked(key, topic, ticket)
            if self.error is not None:  # Unlike a value, it is of no use in the meantime.
                self.key = self.error = None

    @property
    def short_of_memory(self) -> bool:
        """Whether the job has to wait for memory that others are using."""
        return self._asked is not None and self._asked.ticket.status.short_of_memory

    def wait(self) -> bool:
        """Block until the job under way has ended. False if there is none."""
        if self._asked is not None:
            self._asked.ticket.wait()
        return self._asked is not None

    def cancel(self) -> None:
        if self._asked is not None:
            self._asked.ticket.cancel()
            self._asked = None
