"""The two controls of the upload panel. Both set every text as text.

The stock file inputs check the size in the browser alone, and send a whole file without being asked for it.
"""

from __future__ import annotations

from typing import Any, ClassVar

import param

from sympdash.app.components import markup
from sympdash.app.components.component import Component
from sympdash.app.state.upload import SUFFIXES, Upload
from sympdash.engine.options import is_whole
from sympdash.files.snapshots.layout import Question

_LONGEST_ANSWER = 300


class FileDrop(Component):
    """Announces a file, and then sends the pieces that the server asks for."""

    accept = param.String(",".join(SUFFIXES), doc="The endings that the file dialog offers.")
    hint = param.String(doc="What may be dropped.")

    _stylesheets: ClassVar = [markup.CSS]

    def __init__(self, upload: Upload, **params: Any) -> None:
        super().__init__(**params)
        self._upload, self._turn = upload, ""

    def _handle_msg(self, message: Any) -> None:
        upload = self._upload
        match message:
            case {"turn": str(turn), "name": str(name), "size": size} if is_whole(size):
                self._turn = turn
                upload.begin(name, size)
            case {"turn": self._turn, "piece": bytes() | memoryview() as piece}:
                upload.receive(piece)
            case {"turn": self._turn}:
                upload.refuse(f"The browser could not read {upload.file_name}. Choose it again.")
            case _:
                return
        self._send_msg({"turn": self._turn, "offset": upload.next_offset})


class LayoutForm(Component):
    """A group of radio buttons for each question. One is chosen beforehand only where the file settles it."""

    questions = param.List([], doc="For each: its text, its choices, and the chosen one, and what is typed.")

    _stylesheets: ClassVar = [markup.CSS]

    def __init__(self, upload: Upload, **params: Any) -> None:
        super().__init__(**params)
        self._upload = upload

    def update(self) -> None:
        reading = self._upload.reading
        self.questions = [self._shown(question) for question in (reading.questions if reading else ())]

    def _shown(self, question: Question) -> dict[str, Any]:
        answers = self._upload.answers
        made = (index for index, choice in enumerate(question.choices) if choice.is_made(answers))
        choices = [
            (c.label, [name for name, value in c.options.items() if value is None]) for c in question.choices
        ]
        return {
            "topic": question.topic,
            "text": question.text,
            "choices": choices,
            "chosen": next(made, -1 if question.open else 0),
            "typed": {name: answers.get(name, "") for _, blanks in choices for name in blanks},
        }

    def _handle_msg(self, message: Any) -> None:
        for question in self._upload.reading.questions if self._upload.reading else ():
            match message:
                case [question.topic, int(index), *typed] if 0 <= index < len(question.choices):
                    typed = [value[:_LONGEST_ANSWER] if isinstance(value, str) else value for value in typed]
                    self._upload.answer(question, question.choices[index], *typed)
