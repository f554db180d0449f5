"""Settings whose answer comes from the job queue, and is asked for again whenever they change."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any, ClassVar, Protocol

import param

from sympdash.engine.errors import InputError
from sympdash.models.queue import State, Status, Ticket
from sympdash.models.visitor import Visitor

REMEMBERED = 16


class Question(Hashable, Protocol):
    def records(self) -> Iterator[Any]:
        """Ever more complete answers."""


_answers: dict[Question, Any] = {}


def answer(question: Question) -> Iterator[Any]:
    """The question's records. The last is remembered, so that the next visitor waits in no queue for it."""
    for record in question.records():
        yield record
    _answers[question] = record
    for oldest in list(_answers)[:-REMEMBERED]:
        _answers.pop(oldest, None)


class Experiment(param.Parameterized):
    """Call `refresh` a few times a second. Until then nothing is computed."""

    settings: ClassVar[tuple[str, ...]]
    """What a link holds."""

    record = param.Parameter(doc="The latest answer. It stays until the next question has one.")
    status = param.ClassSelector(class_=Status, doc="Of the job for the present settings.")
    problem = param.String(doc="Why there is no answer, as plain text.")

    def __init__(self, visitor: Visitor, **params: Any) -> None:
        super().__init__(**params)
        self._visitor = visitor
        self._asked: Question | None = None
        self._ticket: Ticket[Any] | None = None

    def question(self) -> Question:
        """Raises InputError if the settings make none."""
        raise NotImplementedError

    def refresh(self) -> None:
        try:
            if (question := self.question()) != self._asked:
                self.cancel()
                known = _answers.get(question)
                work = partial(answer, question)
                self._ticket = (
                    self._visitor.submit(work, question) if known is None else Ticket.completed(known)
                )
                self._asked = question
        except InputError as error:
            self.cancel()
            self.param.update(status=None, problem=str(error))
            return
        assert self._ticket is not None
        status = self._ticket.status
        if status.state is State.CANCELLED:  # By the queue, while the visitor was away.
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
