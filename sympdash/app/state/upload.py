"""A file on its way from one visitor's browser: receiving it, reading it, and asking about its layout."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from dataclasses import replace
from enum import StrEnum
from pathlib import PurePath
from typing import Any

import param

from sympdash.app.jobs.latest import Latest
from sympdash.app.jobs.visitor import Visitor
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.systems import BuiltinSystem
from sympdash.files import model_file
from sympdash.files.snapshots import reading as snapshot_files
from sympdash.files.snapshots.contents import size_text
from sympdash.files.snapshots.layout import Choice, Question, check_layout
from sympdash.files.snapshots.reading import Reading, interpret

MODEL_SUFFIX = ".safetensors"
SUFFIXES = (*snapshot_files.SUFFIXES, MODEL_SUFFIX)
_LONGEST_NAME = 255
_LARGEST_KEPT = 8 * 2**20
"""A file up to this size stays after it has been opened, so that it can be read another way."""
_READING_COPIES = 5
"""Of a file's size, held while it is read."""


class Stage(StrEnum):
    EMPTY = "empty"
    RECEIVING = "receiving"
    READING = "reading"
    ASKING = "asking"
    OPENED = "opened"
    REFUSED = "refused"


class Upload(param.Parameterized):
    """The file stays in this object's memory, and never reaches a disk or another visitor.

    A model, and snapshots whose layout is settled, go to their callback at once. Others wait for `accept`.
    """

    stage: Any = param.Selector(default=Stage.EMPTY, objects=list(Stage), doc="How far the file has come.")
    file_name = param.String("", doc="The visitor's own text.")
    problem = param.String("", doc="Why the file cannot be used as it is, as plain text.")
    reading: Any = param.ClassSelector(
        class_=Reading, doc="The questions, and the snapshots as they read now."
    )
    answers = param.Dict({}, doc="The layout options that the visitor has chosen.")

    def __init__(
        self,
        visitor: Visitor,
        on_snapshots: Callable[[Snapshots, str], None],
        on_model: Callable[[ReducedModel, str], None],
        system: System | None = None,
    ) -> None:
        super().__init__()
        self._limits, self._system = visitor.limits, system
        self._on_snapshots, self._on_model = on_snapshots, on_model
        self.max_bytes = min(self._limits.upload_bytes, model_file.MAX_BYTES)
        self._latest: Latest[Reading | ReducedModel] = Latest(visitor.queue)
        self._received, self._size, self._request = io.BytesIO(), 0, 0

    def begin(self, name: str, size: int) -> None:
        """Judge a file by its name and size, before any of it is sent. It replaces an unfinished one."""
        self.close()
        self._size, name = size, name[-_LONGEST_NAME:]
        self.param.update(stage=Stage.RECEIVING, file_name=name, problem="", reading=None, answers={})
        if PurePath(name).suffix.lower() not in SUFFIXES:
            self.refuse(f"{name} is not a kind of file that opens here. Choose one of {', '.join(SUFFIXES)}.")
        elif size <= 0:
            self.refuse(f"{name} is empty. Save or copy it again.")
        elif size > self.max_bytes:
            self.refuse(
                f"{name} has {size_text(size)}, and the limit here is {size_text(self.max_bytes)}. "
                "Save less, or use it in Python or with the sympdash command."
            )

    @property
    def next_offset(self) -> int | None:
        """Where the next piece starts, while one is wanted."""
        return self._received.tell() if self.stage is Stage.RECEIVING else None

    def receive(self, piece: bytes | memoryview) -> None:
        if self.stage is not Stage.RECEIVING:
            return
        if not 0 < len(piece) <= self._size - self._received.tell():
            self.refuse(f"{self.file_name} changed while it was sent. Choose it again.")
            return
        self._received.write(piece)
        if self._received.tell() == self._size:
            self._read()

    def answer(self, question: Question, choice: Choice, *typed: float | str | None) -> None:
        """`typed` are the values that the choice leaves open, such as the time step. Too few take it back."""
        if self.stage not in (Stage.READING, Stage.ASKING):
            return
        rivals = {name for other in question.choices for name in other.options}
        others = {name: value for name, value in self.answers.items() if name not in rivals}
        blanks = (name for name, value in choice.options.items() if value is None)
        chosen = {**choice.options, **dict(zip(blanks, typed, strict=False))}
        if any(value in (None, "") for value in chosen.values()):
            chosen = {}
        try:
            self.answers = check_layout(others | chosen)
        except InputError as error:
            self.param.update(answers=others, problem=str(error))
        else:
            self._read()

    @property
    def ready(self) -> bool:
        """Every question has an answer, and the snapshots follow from them."""
        return self.stage is Stage.ASKING and not self.problem and not self.reading.open_questions

    def accept(self) -> None:
        if self.ready:
            self._hand_over(self._on_snapshots, self.reading.snapshots)

    @property
    def can_reopen(self) -> bool:
        """The snapshots have been handed over, and the file is still at hand."""
        return self.stage is Stage.OPENED and self.reading is not None and bool(self._received.tell())

    def reopen(self) -> None:
        """Go back to the questions, including those that the file seemed to settle."""
        if self.can_reopen:
            self.stage = Stage.ASKING

    def refresh(self) -> None:
        """Start the reading that is due, and apply one that has finished."""
        if self.stage is not Stage.READING:
            return
        data, name, answers = self._received.getvalue(), self.file_name, self.answers
        self._latest.ask(
            self._request,
            lambda: self._parse(data, name, answers),
            memory=lambda: _READING_COPIES * len(data),
        )
        if self._latest.key == self._request:
            found, self._latest.value = self._latest.value, None
            if found is None:
                self.refuse(self._latest.error or "Reading was stopped. Choose the file again.")
            elif isinstance(found, Reading):
                self._apply(found)
            else:
                self._hand_over(self._on_model, found)

    def wait(self) -> None:
        """Block until the reading under way has been applied. For scripts: a page calls `refresh`."""
        while self.stage is Stage.READING:
            self._latest.wait()
            self.refresh()

    def refuse(self, problem: str) -> None:
        self.close()
        self.param.update(stage=Stage.REFUSED, problem=problem, reading=None)

    def close(self) -> None:
        """Let go of the file."""
        self._latest.cancel()
        self._received = io.BytesIO()

    def _read(self) -> None:
        self._request += 1
        self.stage = Stage.READING
        self.refresh()

    def _apply(self, reading: Reading) -> None:
        first = self.reading is None
        if first and reading.refused and not (reading.curable and reading.questions):
            self.refuse(reading.problem or "")
            return
        if (fitting := _still_offered(self.answers, reading)) != self.answers:
            self.answers = fitting  # An answer has changed the questions after it.
            self._read()
            return
        problem = reading.problem if reading.refused else self._too_large(reading)
        if first and problem and not reading.curable:
            self.refuse(problem)
            return
        self.param.update(stage=Stage.ASKING, reading=reading, problem=problem or "")
        if first:
            self.accept()

    def _too_large(self, reading: Reading) -> str | None:
        try:
            if reading.snapshots is not None and not reading.open_questions:
                self._limits.check_snapshots(reading.snapshots)
        except InputError as error:
            return f"{self.file_name}: {error}"
        return None

    def _hand_over(self, callback: Callable[[Any, str], None], result: Any) -> None:
        try:
            callback(result, self.file_name)
        except InputError as error:
            self.refuse(str(error))
        else:
            if self.reading is None or self._size > _LARGEST_KEPT:
                self.close()
            self.stage = Stage.OPENED

    def _parse(self, data: bytes, name: str, answers: Mapping[str, Any]) -> Reading | ReducedModel:
        if name.lower().endswith(MODEL_SUFFIX):
            return self._model(data, name)
        return interpret(io.BytesIO(data), name, answers, self.max_bytes)

    def _model(self, data: bytes, name: str) -> ReducedModel:
        # The training is over, so its options do not count.
        model = model_file.from_bytes(
            data, name=name, check=lambda run: self._limits.check_run(replace(run, resolved=()))
        )
        needs_users_system = model.run.system is not None and model.system is None
        if needs_users_system and self._system is not None and not isinstance(self._system, BuiltinSystem):
            model = model.with_system(self._system)
        self._limits.check_model(model)
        return model


def _still_offered(answers: Mapping[str, Any], reading: Reading) -> dict[str, Any]:
    choices = (choice for question in reading.questions for choice in question.choices)
    return {name: answers[name] for choice in choices if choice.is_made(answers) for name in choice.options}
