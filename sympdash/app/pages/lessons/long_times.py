"""Lesson 4: energy and error side by side, over many round trips of a wave."""

from __future__ import annotations

from typing import Any

import numpy as np

from sympdash.app.components import markup, theme
from sympdash.app.components.plot import Curve, positive_extent
from sympdash.app.pages.lessons.page import LessonPage, scores
from sympdash.app.pages.lessons.stage import TRUE_WAVE, StagePlot, WavePlot, filling, side_by_side
from sympdash.app.state.lessons.long_times import ROUND_TRIP, TRAINING_TRIPS, LongTimes, LongTimesLesson
from sympdash.engine.geometry.symplectic import halves

_SECONDS_PER_TRIP = 1.5
_HIGHEST_ENERGY = 3.0


class LongTimesPage(LessonPage):
    lesson_type = LongTimesLesson

    def stage(self) -> list[Any]:
        self._wave = WavePlot("Momentum p", self.player)
        for method in ("pod", "psd"):
            self.with_answer(self._wave.add(method))
        over_time: dict[str, Any] = {"styles": ("dashed", "line"), "shares": True}
        self._energy = StagePlot("Energy, against the true energy", "time t", **over_time)
        self._errors = StagePlot("Prediction error", "time t", log=True, **over_time)
        self._cursor = self.player.track("trail", "t")
        for plot in (self._energy, self._errors):
            plot.cursor(self._cursor.source)
            plot.strip(theme.MUTED_COLOR, (0, TRAINING_TRIPS * ROUND_TRIP))
        return [self._wave, filling(self.answer_block(self.key, side_by_side(self._energy, self._errors)))]

    def draw(self, result: LongTimes) -> None:
        times, pod, psd = result.times, result.pod, result.psd
        self.player.seconds = _SECONDS_PER_TRIP * result.trips
        momenta = (halves(states)[1] for states in (result.states, pod.predicted, psd.predicted))
        self._wave.play(times, result.grid, *momenta, padding=0.1)
        self._cursor.show(times, t=times)

        models = (pod, psd, result.small_psd)
        errors = [
            Curve(style, theme.color(model.method), model.label, times, model.prediction_error)
            for style, model in zip(("line", "line", "dashed"), models, strict=True)
        ]
        energies = [
            c._replace(y=model.energy / result.energy) for c, model in zip(errors, models, strict=True)
        ]
        errors.append(Curve("dashed", theme.color("pod"), "POD's fit", times, pod.fit_error))
        self._energy.frame(times, (0, 1.15 * min(np.nanmax([c.y for c in energies]), _HIGHEST_ENERGY)))
        self._energy.show(*energies)
        self._errors.frame(times, positive_extent(*(c.y for c in errors), most=1e3))
        self._errors.show(*errors)
        self.key.object = markup.key(TRUE_WAVE, *errors, ("band", theme.MUTED_COLOR, "training data"))
        self.table.object = scores(*models)
