"""The frame of every lesson: question, stage, player, findings and controls."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

from sympdash.app.compat.repaint import one_repaint
from sympdash.app.components import layout, markup, theme
from sympdash.app.components.player import Player
from sympdash.app.jobs.latest import Latest
from sympdash.app.jobs.queue import QUEUE
from sympdash.app.pages.lessons.quiz import ANSWER, Quiz
from sympdash.app.pages.lessons.stage import filling
from sympdash.app.pages.page import Context, PageView
from sympdash.app.session import Alarm
from sympdash.app.state.lessons.lesson import Lesson, Story
from sympdash.app.state.lessons.linear import Assessment
from sympdash.engine.errors import InputError
from sympdash.notation import percent


class LessonPage(PageView):
    """A subclass builds its stage and findings once. `draw` fills them, and the panes `key` and `table`."""

    lesson_type: ClassVar[type[Lesson]]

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.lesson = lesson = self.lesson_type()
        self.player = Player(margin=(0, 10))
        context.link.keep(lesson, [*lesson.settings(), "revealed", "guess"])
        context.link.keep(self.player, ["playing", "position"])
        self._quiz = Quiz(lesson, sizing_mode="stretch_width", margin=(4, 10, 8, 10))
        self._problem, self._sections = markup.prose(visible=False), markup.prose(css=_SECTIONS_CSS)
        self.key, self.table = markup.prose(), markup.prose()
        self._stage = filling(layout.column(*self.stage(), self.player))
        self._findings = layout.column(self.answer_block(self._sections, *self.findings()))
        first_screen = layout.column(self._quiz, self._problem, self._stage, stylesheets=[_SCREEN_CSS])
        self._body = layout.column(first_screen, self._findings, stylesheets=[_STALE_CSS])
        self._waiting = markup.prose(css=_WAITING_CSS, margin=0)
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
        return [self.table]

    def draw(self, result: Any) -> None:
        raise NotImplementedError

    def with_answer(self, item: Any) -> Any:
        """Keep a pane or a Bokeh renderer hidden while the question is open."""
        item.tags, item.visible = [ANSWER], self.lesson.revealed
        return item

    def answer_block(self, *items: Any) -> Any:
        """`with_answer` for layouts. A grid cannot hide itself, since it sets its own `display`."""
        return self.with_answer(layout.column(*items))

    def main(self) -> list[Any]:
        return [self._body, self._waiting]

    def sidebar(self) -> list[Any]:
        # An exported lesson has no controls, and must not load their library.
        from sympdash.app.components.controls import WIDE, button, control

        controls = [control(self.lesson, name) for name in self.lesson.settings()]
        return [*controls, button("Reset lesson", self.context.link.reset, **WIDE)]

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
            self._show(self.lesson.result, None)
        except InputError as error:
            self._show(None, str(error))

    def _show(self, result: Any, problem: str | None) -> None:
        self._drawn = self.lesson.values
        with one_repaint():
            if problem is None:
                self._quiz.tell(story := result.story)
                self._sections.object = _sections(story)
                self.draw(result)
            else:
                self._quiz.words = {}
                self._problem.object = markup.notice(problem)
            self._problem.visible = problem is not None
            self._stage.visible = self._findings.visible = problem is None
            self._mark_stale(False)

    def _mark_stale(self, stale: bool) -> None:
        self._body.css_classes = ["stale"] if stale else []
        self._waiting.object = markup.status("Recomputing…") if stale else ""


def scores(*models: Assessment) -> str:
    def row(model: Assessment) -> list[str]:
        prediction = (
            f"diverged at step {model.diverged_at}" if model.diverged_at else percent(model.reduction)
        )
        name = markup.swatch(theme.color(model.method), model.label)
        return [name, percent(model.projection), prediction, percent(model.energy_drift)]

    return markup.table(["Model", "Fit error", "Prediction error", "Energy drift"], [*map(row, models)])


def _sections(story: Story) -> str:
    sections = (
        f"<section><h3>{markup.as_text(heading)}</h3><p>{markup.as_text(text)}</p></section>"
        for heading, text in story.sections
    )
    return f'<div class="sections">{"".join(sections)}</div>'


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
