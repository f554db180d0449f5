"""Settings whose answer comes from the job queue, and is asked for again whenever they change."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any, ClassVar, Protocol

import param

from sympdash.app.jobs.latest import Latest
from sympdash.app.jobs.memo import MEMO
from sympdash.app.jobs.queue import State, Status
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
        self._answers: Latest[Any] = Latest(visitor.queue)
        self._asked: Request | None = None

    def request(self) -> Request:
        """Raises InputError if the settings make none."""
        raise NotImplementedError

    def refresh(self) -> None:
        try:
            request = self.request()
        except InputError as error:
            self.cancel()
            self.param.update(status=None, problem=str(error))
            return
        known = MEMO.find((request,))
        if known is not None or request != self._asked:
            self.cancel()  # Also a light job: its records would be taken for those of the new settings.
            self._asked = request
        if known is not None:
            status = Status(State.DONE, known)
        else:
            self._answers.follow(request, partial(answer, request), memory=lambda: ANSWER_BYTES, shared=True)
            status = self._answers.status
        changes = {"status": status, "problem": status.error or "", "record": status.record or self.record}
        self.param.update({name: new for name, new in changes.items() if new != getattr(self, name)})

    def wait(self) -> None:
        """Block until the present settings are answered. For scripts and tests."""
        self.refresh()
        while self._answers.wait():
            self.refresh()

    def cancel(self) -> None:
        self._answers.cancel()
