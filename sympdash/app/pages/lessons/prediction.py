"""Lesson 3: the same basis reconstructing a wave, and predicting it."""

from __future__ import annotations

from typing import Any

from sympdash.app.components import markup, theme
from sympdash.app.components.plot import Curve, positive_extent
from sympdash.app.pages.lessons.page import LessonPage, scores
from sympdash.app.pages.lessons.stage import TRUE_WAVE, StagePlot, WavePlot, filling, side_by_side
from sympdash.app.state.lessons.prediction import Prediction, PredictionLesson
from sympdash.engine.geometry.symplectic import halves


class PredictionPage(LessonPage):
    lesson_type = PredictionLesson

    def stage(self) -> list[Any]:
        self.player.seconds = 7
        self._fit = WavePlot("Handed each state: the fit of p", self.player)
        self._fit.add("pod", "dashed")
        self._prediction = WavePlot("Running alone: the prediction of p", self.player)
        for method in ("pod", "psd"):
            self.with_answer(self._prediction.add(method))
        self._errors = StagePlot(
            "Error against time", "time t", styles=("dashed", "line"), log=True, shares=True
        )
        self._cursor = self.player.track("trail", "t")
        self._errors.cursor(self._cursor.source)
        return [side_by_side(self._fit, self._prediction), self.key, filling(self.answer_block(self._errors))]

    def draw(self, result: Prediction) -> None:
        truth, times, pod, psd = result.truth, result.truth.times, result.pod, result.psd
        fitted, *predicted = (halves(states)[1] for states in (pod.fitted, pod.predicted, psd.predicted))
        self._fit.play(times, result.grid, truth.p, fitted, padding=0.4)
        self._prediction.play(times, result.grid, truth.p, *predicted, padding=0.4)
        self._cursor.show(times, t=times)
        errors = []
        for name, model in (("POD", pod), ("PSD", psd)):
            color = theme.color(model.method)
            errors.append(Curve("dashed", color, f"{name}'s fit", times, model.fit_error))
            errors.append(Curve("line", color, f"{name}'s prediction", times, model.prediction_error))
        self._errors.frame(times, positive_extent(*(curve.y for curve in errors), most=1e3))
        self._errors.show(*errors)
        self.key.object = markup.key(TRUE_WAVE, *errors)
        self.table.object = scores(result.plain, result.balanced, psd)
