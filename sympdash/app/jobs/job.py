"""One job of the queue: a thread that can be held, or stopped, at any of the engine's interruption points."""

from __future__ import annotations

import ctypes
import logging
import os
import sys
import threading
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from sympdash.engine.errors import Diverged, InputError
from sympdash.engine.interruption import interruption_point, supervised

if TYPE_CHECKING:
    from sympdash.app.jobs.queue import JobQueue, Ticket

Value = TypeVar("Value")
log = logging.getLogger(__name__)
_current: ContextVar[Job | None] = ContextVar("job", default=None)


class Stopped(BaseException):
    """Ends a job that nobody wants. No `except Exception` may take it for a failure."""


@dataclass(eq=False)
class Job:
    queue: JobQueue
    work: Callable[[], Iterable[Any]]
    key: Hashable | None
    memory: int
    resting_memory: int
    prompt: bool
    tickets: list[Ticket] = field(default_factory=list)
    latest: Any = None
    seconds: float = 0.0
    """For how long it has run."""
    position: int | None = None
    """In its line. None while it has a worker."""
    fits: bool = True
    """Whether there is memory for it."""
    awaited: Job | None = None
    """The job that is computing a part of this one."""
    abandoned_at: float | None = None
    held: bool = False
    _thread: threading.Thread | None = None
    _go: threading.Event = field(default_factory=threading.Event)
    _stopped: bool = False
    _lowered: bool = False

    @property
    def started(self) -> bool:
        return self._thread is not None

    @property
    def memory_held(self) -> int:
        rests = self.held and not self._go.is_set() and self.latest is not None
        return self.resting_memory if rests else self.memory * self.started

    @property
    def wanted_by(self) -> list[Ticket]:
        return [ticket for ticket in self.tickets if ticket.active]

    @property
    def place(self) -> tuple[int, int]:
        return min(ticket.place for ticket in self.wanted_by)

    def proceed(self) -> None:
        self._go.set()
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, name="sympdash-worker", daemon=True)
            self._thread.start()

    def hold(self) -> None:
        if not self._stopped:
            self._go.clear()

    def stop(self) -> None:
        self._stopped = True
        self._go.set()

    def lower_priority(self, niceness: int) -> None:
        """Only Linux gives each thread a niceness of its own."""
        if sys.platform == "linux" and self._thread and self._thread.native_id and not self._lowered:
            self._lowered = True
            usual = os.getpriority(os.PRIO_PROCESS, os.getpid())
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._thread.native_id, usual + niceness)

    def _intervene(self) -> None:
        if not self._go.is_set():
            self.held = True
            self._go.wait()
            self.held = False
        if self._stopped:
            raise Stopped

    def _run(self) -> None:
        _current.set(self)
        failure = None
        try:
            with supervised(self._intervene):
                for self.latest in self.work():  # noqa: B020
                    interruption_point()
        except Stopped:
            pass
        except (InputError, Diverged) as error:
            failure = str(error)
        except BaseException as error:  # even a user's sys.exit() is only a failed job
            log.exception("A background job failed.")
            failure = f"{type(error).__name__}: {error}"
        self.queue.finish(self, failure)
        if self.seconds >= self.queue.policy.prompt_turn and (trim := _malloc_trim()):
            trim(0)


@cache
def _malloc_trim() -> Callable[[int], int] | None:
    """glibc keeps what each thread has freed, the compiler's scratch memory too, until it is asked for it."""
    return getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


@dataclass(eq=False)
class Part:
    """A computation under way in one job, for which others may wait."""

    job: Job
    ended: threading.Event = field(default_factory=threading.Event)
    result: list[Any] = field(default_factory=list)


def once(key: Hashable, compute: Callable[[], Value]) -> Value:
    """`compute()`, or the result of the job that is already at it, which then goes on for this one's sake."""
    if (job := _current.get()) is None:
        return compute()
    parts, mine = job.queue.parts, Part(job)
    while (part := parts.setdefault(key, mine)) is not mine:
        job.awaited = part.job
        try:
            while not part.ended.wait(0.1):
                interruption_point()
        finally:
            job.awaited = None
        if part.result:
            return part.result[0]
    try:
        mine.result.append(compute())
        return mine.result[0]
    finally:
        del parts[key]
        mine.ended.set()
