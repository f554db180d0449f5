"""The frame of every lesson: question, stage, player, findings and controls."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar, TypeVar

import panel as pn

from sympdash.engine.errors import InputError
from sympdash.models.latest import Latest
from sympdash.models.lessons.lesson import Lesson
from sympdash.models.queue import QUEUE
from sympdash.views import theme
from sympdash.views.alarm import Alarm
from sympdash.views.lessons.question import ANSWER, Question
from sympdash.views.page import Context, PageView
from sympdash.views.player import Player
from sympdash.views.repaint import one_repaint

Shown = TypeVar("Shown", bound=Any)


class LessonPage(PageView):
    """A subclass builds its stage and findings once, and fills them in `draw`."""

    lesson_type: ClassVar[type[Lesson]]

    def __init__(self, context: Context, lesson: Lesson | None = None) -> None:
        super().__init__(context)
        self.lesson = lesson = lesson or self.lesson_type()
        self.player = Player(margin=(0, 10))
        context.link.keep(lesson, [*lesson.settings(), "revealed", "guess"])
        context.link.keep(self.player, ["playing", "position"])
        self._question = Question(
            title=lesson.title,
            revealed=lesson.revealed,
            guess=lesson.guess,
            sizing_mode="stretch_width",
            margin=(4, 10, 8, 10),
        )
        self._question.link(lesson, revealed="revealed", guess="guess", bidirectional=True)
        self._problem = theme.prose(visible=False)
        self._sections = theme.prose(css=_SECTIONS_CSS)
        self._body = pn.Column(
            *self.stage(),
            self.player,
            self.answer_block(self._sections, *self.findings()),
            sizing_mode="stretch_width",
        )
        self._alarm = Alarm(self.tick)
        self._results: Latest[Any] = Latest(QUEUE, self._alarm.ring)
        self._compute_now()
        follow = self.tick if self._alarm.connected else self._compute_now
        lesson.param.watch(lambda *_: follow(), lesson.settings())

    def stage(self) -> list[Any]:
        """What stands between the question and the player."""
        raise NotImplementedError

    def findings(self) -> list[Any]:
        """What follows the text, once the result is shown."""
        return []

    def draw(self, result: Any) -> None:
        raise NotImplementedError

    def with_answer(self, item: Shown) -> Shown:
        """Keep a pane or a Bokeh renderer hidden while the question is open."""
        item.tags, item.visible = [ANSWER], self.lesson.revealed
        return item

    def answer_block(self, *items: Any) -> pn.Column:
        """`with_answer` for layouts. A grid cannot hide itself, since it sets its own `display`."""
        return self.with_answer(pn.Column(*items, sizing_mode="stretch_width"))

    def main(self) -> list[Any]:
        return [pn.Column(self._question, self._problem, self._body, sizing_mode="stretch_width")]

    def sidebar(self) -> list[Any]:
        # An exported lesson has no controls, and must not load their library.
        from sympdash.views.lessons.controls import control

        return [control(self.lesson, name) for name in self.lesson.settings()]

    def tick(self) -> None:
        """On a server, new settings are computed by a worker, so that other visitors do not wait for them."""
        values, results = self.lesson.values, self._results
        if values != self._drawn:
            results.ask(values, partial(self.lesson.compute, *values))
            if results.key == values:
                self._show(results.value, results.error)

    def close(self) -> None:
        self._alarm.close()
        self._results.cancel()

    def _compute_now(self) -> None:
        try:
            result = self.lesson.result
        except InputError as error:
            self._show(None, str(error))
        else:
            self._show(result, None)

    def _show(self, result: Any, problem: str | None) -> None:
        self._drawn = self.lesson.values
        with one_repaint():
            if problem is None:
                self._tell(result)
            else:
                self._question.words = {}
                self._problem.object = theme.notice(problem)
            self._problem.visible, self._body.visible = problem is not None, problem is None

    def _tell(self, result: Any) -> None:
        story = result.story
        self._question.tell(story)
        self._sections.object = '<div class="sections">{}</div>'.format(
            "".join(
                f"<section><h3>{theme.as_text(heading)}</h3><p>{theme.as_text(text)}</p></section>"
                for heading, text in story.sections
            )
        )
        self.draw(result)


_SECTIONS_CSS = """
.sections { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr)); gap: 0 2em; }
"""
