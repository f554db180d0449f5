"""Settings whose answer comes from the job queue, and is asked for again whenever they change."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any, ClassVar, Protocol

import param

from sympdash.app.jobs.latest import Onlooker
from sympdash.app.jobs.memo import MEMO
from sympdash.app.jobs.queue import State, Status, Ticket
from sympdash.app.jobs.visitor import Visitor
from sympdash.engine.errors import InputError

ANSWER_BYTES = 50_000_000


class Request(Hashable, Protocol):
    def records(self) -> Iterator[Any]:
        """Ever more complete answers."""


def answer(request: Request) -> Iterator[Any]:
    """The request's records. The last is remembered for the next visitor."""
    for record in request.records():
        yield record
    MEMO.keep((request,), record)


class Experiment(param.Parameterized):
    """Call `refresh` a few times a second. Until then nothing is computed."""

    settings: ClassVar[tuple[str, ...]]
    """What a link holds."""

    record = param.Parameter(doc="The latest answer. It stays until the next request has one.")
    status = param.ClassSelector(class_=Status, doc="Of the job for the present settings.")
    problem = param.String(doc="Why there is no answer, as plain text.")

    def __init__(self, visitor: Visitor, **params: Any) -> None:
        super().__init__(**params)
        self._queue, self._onlooker = visitor.queue, Onlooker()
        self._asked: Request | None = None
        self._ticket: Ticket[Any] | None = None

    def request(self) -> Request:
        """Raises InputError if the settings make none."""
        raise NotImplementedError

    def refresh(self) -> None:
        self._onlooker.attend()
        try:
            if (request := self.request()) != self._asked:
                self.cancel()
                self._asked, self._ticket = request, self._ask(request)
        except InputError as error:
            self.cancel()
            self.param.update(status=None, problem=str(error))
            return
        assert self._ticket is not None
        status = self._ticket.status
        if status.state is State.CANCELLED:  # By the queue, while something else was shown.
            self._asked = None
        changes = {"status": status, "problem": status.error or "", "record": status.record or self.record}
        self.param.update({name: new for name, new in changes.items() if new != getattr(self, name)})

    def wait(self) -> None:
        """Block until the present settings are answered. For scripts and tests."""
        self.refresh()
        if self._ticket is not None:
            self._ticket.wait()
        self.refresh()

    def cancel(self) -> None:
        if self._ticket is not None:
            self._ticket.cancel()
        self._asked = self._ticket = None

    def _ask(self, request: Request) -> Ticket[Any]:
        if (known := MEMO.find((request,))) is not None:
            return Ticket.completed(known)
        work = partial(answer, request)
        return self._queue.submit(work, self._onlooker, request, memory=ANSWER_BYTES, prompt=True)
