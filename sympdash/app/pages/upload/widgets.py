"""The two controls of the upload panel. Both set every text as text.

The stock file inputs check the size in the browser alone, and send a whole file without being asked for it.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from sympdash.app.components import theme
from sympdash.app.state.upload import SUFFIXES, Upload
from sympdash.engine.options import is_whole
from sympdash.files.snapshots.layout import Question

_LONGEST_ANSWER = 300
_CSS = f"""
:host {{ font-size: 0.9375rem; line-height: 1.45; overflow-wrap: anywhere; }}
input {{ font: inherit; color: inherit; accent-color: var(--panel-primary-color); }}
.drop {{ display: block; position: relative; padding: 0.8em 1em; text-align: center; cursor: pointer;
    border: 2px dashed color-mix(in srgb, currentColor 35%, transparent); border-radius: 8px; }}
.drop:is(:hover, :focus-within, .over) {{ border-color: var(--panel-primary-color); }}
.drop input {{ position: absolute; inset: 0; width: 100%; opacity: 0; cursor: pointer; }}
.drop b {{ color: var(--panel-primary-color); }}
.drop small {{ display: block; color: {theme.MUTED_TEXT}; font-size: 0.875em; }}
progress {{ width: 100%; }}
fieldset {{ margin: 0 0 0.6em; padding: 0 0 0 0.7em; border: 0; border-left: 4px solid {theme.DIVIDER}; }}
fieldset:not(:has(:checked)) {{ border-color: {theme.WARNING_COLOR}; }}
legend {{ float: left; width: 100%; padding: 0; font-weight: 600; }}
fieldset label {{ display: block; clear: left; cursor: pointer; }}
input[type=radio] {{ width: 1.1em; height: 1.1em; margin: 0 0.5em 0.15em 0; vertical-align: middle; }}
input:is([type=number], [type=text]) {{ width: 7em; margin-left: 0.5em; padding: 0 0.3em; background: none;
    border-radius: 4px; border: 1px solid color-mix(in srgb, currentColor 40%, transparent); }}
"""


class FileDrop(JSComponent):
    """Announces a file, and then sends the pieces that the server asks for."""

    accept = param.String(",".join(SUFFIXES), doc="The endings that the file dialog offers.")
    hint = param.String(doc="What may be dropped.")

    _esm = Path(__file__).with_name("file_drop.js")
    _stylesheets: ClassVar = [_CSS]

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


class LayoutForm(JSComponent):
    """A group of radio buttons for each question. One is chosen beforehand only where the file settles it."""

    questions = param.List([], doc="For each: its text, its choices, and the chosen one, and what is typed.")

    _esm = Path(__file__).with_name("layout_form.js")
    _stylesheets: ClassVar = [_CSS]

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
