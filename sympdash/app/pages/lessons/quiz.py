"""The head of a lesson: first its question, then its headline."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

import param
from panel.custom import JSComponent

from sympdash.app.state.lessons.lesson import CHOICES, Story

ANSWER = "answer"
"""The tag of layouts and Bokeh renderers that are shown only with the result."""


class Quiz(JSComponent):
    """Reveals what the lesson has tagged `ANSWER`, in the browser alone, so in an exported file too."""

    title = param.String(doc="The lesson's title.")
    words = param.Dict(default={}, doc="The parts of the story that are shown here, as plain text.")
    revealed = param.Boolean(doc="Whether the result is shown.")
    guess = param.String(doc="The letter of the reader's prediction, if any.")

    _esm = Path(__file__).with_suffix(".js")
    _constants: ClassVar = {"letters": CHOICES, "tag": ANSWER}
    _stylesheets: ClassVar = [Path(__file__).with_suffix(".css").read_text(encoding="utf-8")]

    def tell(self, story: Story) -> None:
        names = ("setup", "question", "choices", "answer", "headline")
        self.words = {name: getattr(story, name) for name in names}
