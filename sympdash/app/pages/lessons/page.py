"""The frame of every lesson: question, stage, player, findings and controls."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar, TypeVar

import panel as pn

from sympdash.app.compat.repaint import one_repaint
from sympdash.app.components import theme
from sympdash.app.components.alarm import Alarm
from sympdash.app.components.player import Player
from sympdash.app.jobs.latest import Latest
from sympdash.app.jobs.queue import QUEUE
from sympdash.app.pages.lessons.plots import filling
from sympdash.app.pages.lessons.quiz import ANSWER, Quiz
from sympdash.app.pages.page import Context, PageView
from sympdash.app.state.lessons.lesson import Lesson
from sympdash.engine.errors import InputError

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
        self._quiz = Quiz(
            title=lesson.title,
            revealed=lesson.revealed,
            guess=lesson.guess,
            sizing_mode="stretch_width",
            margin=(4, 10, 8, 10),
        )
        self._quiz.link(lesson, revealed="revealed", guess="guess", bidirectional=True)
        self._problem = theme.prose(visible=False)
        self._sections = theme.prose(css=_SECTIONS_CSS)
        self._stage = filling(pn.Column(*self.stage(), self.player, sizing_mode="stretch_width"))
        self._findings = pn.Column(
            self.answer_block(self._sections, *self.findings()), sizing_mode="stretch_width"
        )
        first_screen = pn.Column(
            self._quiz, self._problem, self._stage, sizing_mode="stretch_width", stylesheets=[_SCREEN_CSS]
        )
        self._body = pn.Column(
            first_screen, self._findings, sizing_mode="stretch_width", stylesheets=[_STALE_CSS]
        )
        self._waiting = theme.prose(css=_WAITING_CSS, margin=0)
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
        return [self._body, self._waiting]

    def sidebar(self) -> list[Any]:
        # An exported lesson has no controls, and must not load their library.
        from sympdash.app.components.controls import control, reset_button

        controls = [control(self.lesson, name) for name in self.lesson.settings()]
        return [*controls, reset_button(self.context.link.reset)]

    def tick(self) -> None:
        """On a server, new settings are computed by a worker, so that other visitors do not wait for them."""
        values, results = self.lesson.values, self._results
        if values != self._drawn:
            results.ask(values, partial(self.lesson.compute, *values))
            if results.key == values:
                self._show(results.value, results.error)
        self._mark_stale(values != self._drawn)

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
                self._quiz.words = {}
                self._problem.object = theme.notice(problem)
            self._problem.visible = problem is not None
            self._stage.visible = self._findings.visible = problem is None
            self._mark_stale(False)

    def _mark_stale(self, stale: bool) -> None:
        self._body.css_classes = ["stale"] if stale else []
        self._waiting.object = '<p role="status">Recomputing…</p>' if stale else ""

    def _tell(self, result: Any) -> None:
        story = result.story
        self._quiz.tell(story)
        self._sections.object = '<div class="sections">{}</div>'.format(
            "".join(
                f"<section><h3>{theme.as_text(heading)}</h3><p>{theme.as_text(text)}</p></section>"
                for heading, text in story.sections
            )
        )
        self.draw(result)


# On a projector the question, the stage and the player fill the window below the header.
_SCREEN_CSS = ":host { min-height: calc(var(--projector, 0) * (100vh - 72px)) !important; }"
_STALE_CSS = ":host(.stale) { opacity: 0.4; transition: opacity 0.2s 0.1s; }"
_WAITING_CSS = """
p { position: fixed; z-index: 10; top: 45%; left: 50%; padding: 0.4em 1em; border-radius: 1em; background: #17324d;
    color: white; font-weight: 700; animation: appear 0.2s 0.1s backwards; }
@keyframes appear { from { opacity: 0; } }
"""
_SECTIONS_CSS = """
.sections { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr)); gap: 0 2em; }
"""
