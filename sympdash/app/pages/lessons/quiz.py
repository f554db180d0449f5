"""The head of a lesson: first its question, then its headline."""

from __future__ import annotations

from typing import Any, ClassVar

import param

from sympdash.app.components.component import Component
from sympdash.app.state.lessons.lesson import CHOICES, Lesson, Story

ANSWER = "answer"
"""The tag of layouts and Bokeh renderers that are shown only with the result."""


class Quiz(Component):
    """Reveals what the lesson has tagged `ANSWER`, in the browser alone, so in an exported file too."""

    title = param.String(doc="The lesson's title.")
    words = param.Dict(default={}, doc="The parts of the story that are shown here, as plain text.")
    revealed = param.Boolean(doc="Whether the result is shown.")
    guess = param.String(doc="The letter of the reader's prediction, if any.")

    _constants: ClassVar = {"letters": CHOICES, "tag": ANSWER}

    def __init__(self, lesson: Lesson, **params: Any) -> None:
        super().__init__(title=lesson.title, revealed=lesson.revealed, guess=lesson.guess, **params)
        self.link(lesson, revealed="revealed", guess="guess", bidirectional=True)

    def tell(self, story: Story) -> None:
        names = ("setup", "question", "choices", "answer", "headline")
        self.words = {name: getattr(story, name) for name in names}
