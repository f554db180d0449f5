"""Methods compared over dimensions, seeds and test parameters."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import panel as pn

from sympdash.app.compat.repaint import one_repaint
from sympdash.app.components import layout, markup
from sympdash.app.components.controls import button
from sympdash.app.components.downloads import download_button
from sympdash.app.pages.page import Context, PageView
from sympdash.app.pages.study import text
from sympdash.app.pages.study.form import Form
from sympdash.app.pages.study.plots import ErrorPlots
from sympdash.app.session import current_visitor
from sympdash.app.state.study import SETTINGS, Study
from sympdash.engine.errors import InputError
from sympdash.studies.figure import ErrorFigure
from sympdash.studies.results import Results

_BUTTON: dict[str, Any] = {"size": "small", "margin": (4, 4)}


class StudyPage(PageView):
    """`study.results` holds what is shown."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.study = study = Study(current_visitor(), context.system)
        context.link.keep(study, SETTINGS)
        self._heading = markup.prose(css="h2, p { margin: 0; }", margin=(4, 10, 0, 10), min_width=280)
        self._standing = markup.prose(css="p { margin: 0; }", margin=(2, 10))
        self._table = markup.prose(css=text.TABLE_CSS)
        self._plots = ErrorPlots()
        self._form = Form(study, context.notify)
        self._run = button("Run", self._start, icon="play_arrow", **_BUTTON)
        self._stop = button("Stop", study.stop, "contained", icon="stop", **_BUTTON)
        self._downloads = [self._download("csv", Results.to_csv), self._download("svg", Results.to_svg)]
        self._body = layout.column(self._plots.key, self._plots.grid, self._table)
        self._drawn: Results | None = None
        study.param.watch(lambda *_: self._draw(), ["results", "problem", "status"])
        self._draw()

    def main(self) -> list[Any]:
        buttons = pn.Row(self._run, self._stop, *self._downloads, margin=(0, 6))
        top = layout.row(self._heading, buttons, styles={"flex-wrap": "wrap"})
        return [layout.column(top, self._standing, self._body)]

    def sidebar(self) -> list[Any]:
        return self._form.objects

    def tick(self) -> None:
        self.study.refresh()

    def _start(self) -> None:
        try:
            self._form.check()
            if not self.study.start():
                self.context.notify(self.study.problem or "Every run of this study has its result already.")
        except InputError as error:
            self.context.notify(str(error))

    def _download(self, suffix: str, export: Callable[[Results], str]) -> Any:
        def contents() -> bytes:
            if (results := self.study.results) is None:
                raise InputError(self.study.problem)
            return export(results).encode()

        return download_button(
            suffix.upper(), contents, self.context.notify, filename=f"study.{suffix}", **_BUTTON
        )

    @one_repaint()
    def _draw(self) -> None:
        study, results = self.study, self.study.results
        self._heading.object, self._standing.object = text.heading(study), text.standing(study)
        # Run stays enabled: by the time that it is pressed, a field may hold other settings.
        variant = "contained" if results and results.missing else "outlined"
        self._run.param.update(visible=not study.busy, variant=variant)
        self._stop.visible = study.busy
        self._body.visible = results is not None
        if results is self._drawn:
            return
        self._drawn = results
        for download in self._downloads:
            download.disabled = not (results and results.summary)
        if results is not None:
            self._plots.show(chart := ErrorFigure.of(results))
            self._table.object = text.table(results, chart)
