"""Lesson 3: the same basis reconstructing a wave, and predicting it."""

from __future__ import annotations

from typing import Any

from sympdash.app.components import theme
from sympdash.app.pages.lessons import markup
from sympdash.app.pages.lessons.page import LessonPage
from sympdash.app.pages.lessons.plots import Chart, decades, filling, padded, side_by_side
from sympdash.app.state.lessons.prediction import Prediction, PredictionLesson
from sympdash.engine.geometry.symplectic import halves


class PredictionPage(LessonPage):
    lesson_type = PredictionLesson

    def stage(self) -> list[Any]:
        self.player.seconds = 7
        pod, psd = theme.color("pod"), theme.color("psd")
        self._fit = Chart("Handed each state: the fit of p", "position ξ")
        self._prediction = Chart("Running alone: the prediction of p", "position ξ")
        for chart in (self._fit, self._prediction):
            chart.moving_line("full", self.player, theme.FULL_COLOR, "wide")
        self._fit.moving_line("fit", self.player, pod, "dashed")
        self.with_answer(self._prediction.moving_line("pod", self.player, pod))
        self.with_answer(self._prediction.moving_line("psd", self.player, psd))
        self._errors = Chart("Error against time", "time t", log=True, shares=True)
        for method in ("pod", "psd"):
            self._errors.line(f"{method}_fit", theme.color(method), "dashed")
            self._errors.line(method, theme.color(method))
        self._cursor = self.player.point("t")
        self._errors.cursor(self._cursor)
        self._scores = markup.text()
        key = markup.key(
            ("wide", theme.FULL_COLOR, "true wave"),
            ("dashed", pod, "POD's fit"),
            ("line", pod, "POD's prediction"),
            ("dashed", psd, "PSD's fit"),
            ("line", psd, "PSD's prediction"),
        )
        return [
            side_by_side(self._fit.figure, self._prediction.figure),
            markup.text(key),
            filling(self.answer_block(self._errors.figure)),
        ]

    def findings(self) -> list[Any]:
        return [self._scores]

    def draw(self, result: Prediction) -> None:
        truth, pod, psd, grid = result.truth, result.pod, result.psd, result.grid
        for chart in (self._fit, self._prediction):
            chart.frame((grid[0], grid[-1]), padded(truth.p, 0.4))
            chart.play(truth.times, grid, full=truth.p)
        self._fit.play(truth.times, grid, fit=halves(pod.fitted)[1])
        self._prediction.play(truth.times, grid, pod=halves(pod.predicted)[1], psd=halves(psd.predicted)[1])
        errors = {
            "pod_fit": pod.fit_error,
            "pod": pod.prediction_error,
            "psd_fit": psd.fit_error,
            "psd": psd.prediction_error,
        }
        self._errors.frame((0, truth.times[-1]), decades(*errors.values(), most=1e3))
        self._errors.show(truth.times, **errors)
        self._cursor.show(truth.times, t=truth.times)
        self._scores.object = markup.scores([result.plain, result.balanced, psd])
