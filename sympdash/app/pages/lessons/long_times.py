"""Lesson 4: energy and error side by side, over many round trips of a wave."""

from __future__ import annotations

from typing import Any

import numpy as np

from sympdash.app.components import theme
from sympdash.app.pages.lessons import markup
from sympdash.app.pages.lessons.page import LessonPage
from sympdash.app.pages.lessons.plots import Chart, decades, filling, padded, side_by_side
from sympdash.app.state.lessons.long_times import ROUND_TRIP, TRAINING_TRIPS, LongTimes, LongTimesLesson
from sympdash.engine.geometry.symplectic import halves

_SECONDS_PER_TRIP = 1.5
_HIGHEST_ENERGY = 3.0


class LongTimesPage(LessonPage):
    lesson_type = LongTimesLesson

    def stage(self) -> list[Any]:
        pod, psd = theme.color("pod"), theme.color("psd")
        self._wave = Chart("Momentum p", "position ξ")
        self._wave.moving_line("full", self.player, theme.FULL_COLOR, "wide")
        for method in ("pod", "psd"):
            self.with_answer(self._wave.moving_line(method, self.player, theme.color(method)))
        self._energy = Chart("Energy, against the true energy", "time t", shares=True)
        self._errors = Chart("Prediction error", "time t", log=True, shares=True)
        self._errors.line("fit", pod, "dashed")
        self._cursor = self.player.point("t")
        for chart in (self._energy, self._errors):
            chart.line("small_psd", psd, "dashed")
            chart.line("pod", pod)
            chart.line("psd", psd)
            chart.cursor(self._cursor)
            chart.figure.vstrip(
                x0=[0], x1=[TRAINING_TRIPS * ROUND_TRIP], color=theme.MUTED_COLOR, alpha=0.15, line_width=0
            )
        self._key, self._scores = markup.text(), markup.text()
        return [
            self._wave.figure,
            filling(self.answer_block(self._key, side_by_side(self._energy.figure, self._errors.figure))),
        ]

    def findings(self) -> list[Any]:
        return [self._scores]

    def draw(self, result: LongTimes) -> None:
        times, grid, pod, psd = result.times, result.grid, result.pod, result.psd
        models = {"pod": pod, "psd": psd, "small_psd": result.small_psd}
        self.player.seconds = _SECONDS_PER_TRIP * result.trips
        full, by_pod, by_psd = (halves(states)[1] for states in (result.states, pod.predicted, psd.predicted))
        self._wave.frame((grid[0], grid[-1]), padded(full, 0.1))
        self._wave.play(times, grid, full=full, pod=by_pod, psd=by_psd)
        energies = {name: model.energy / result.energy for name, model in models.items()}
        highest = min(np.nanmax(list(energies.values())), _HIGHEST_ENERGY)
        self._energy.frame((0, times[-1]), (0, 1.15 * highest))
        self._energy.show(times, **energies)
        errors = {name: model.prediction_error for name, model in models.items()} | {"fit": pod.fit_error}
        self._errors.frame((0, times[-1]), decades(*errors.values(), most=1e3))
        self._errors.show(times, **errors)
        self._cursor.show(times, t=times)
        self._key.object = markup.key(
            ("wide", theme.FULL_COLOR, "true wave"),
            ("line", theme.color("pod"), pod.label),
            ("line", theme.color("psd"), "PSD"),
            ("dashed", theme.color("psd"), result.small_psd.label),
            ("dashed", theme.color("pod"), "POD's fit"),
            ("band", theme.MUTED_COLOR, "training data"),
        )
        self._scores.object = markup.scores(models.values())
