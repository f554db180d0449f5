"""Lesson 2: a moving pulse, its best linear fit, and the count of vectors that it takes."""

from __future__ import annotations

from typing import Any

import numpy as np

from sympdash.app.components import markup, theme
from sympdash.app.components.plot import Curve
from sympdash.app.pages.lessons.page import LessonPage
from sympdash.app.pages.lessons.stage import TRUE_WAVE, StagePlot, WavePlot, filling, side_by_side
from sympdash.app.state.lessons.moving_wave import MovingWave, MovingWaveLesson
from sympdash.engine.geometry.symplectic import halves

_DIMS = np.arange(41)


class MovingWavePage(LessonPage):
    lesson_type = MovingWaveLesson

    def stage(self) -> list[Any]:
        self.player.seconds = 6
        self._waves = [WavePlot(title, self.player) for title in ("Displacement q", "Momentum p")]
        for plot in self._waves:
            self.with_answer(plot.add("pod"))
            self.with_answer(plot.add("sae"))
        styles = ("dashed", "line", "dot")
        self._errors = StagePlot(
            "Least error of any linear basis", "dimension", styles=styles, log=True, shares=True
        )
        self._needed = StagePlot("Vectors needed for the target error", "distance travelled", styles=["line"])
        answer = self.answer_block(self.key, side_by_side(self._errors, self._needed))
        return [side_by_side(*self._waves), filling(answer)]

    def draw(self, result: MovingWave) -> None:
        travel, truth, pod = result.travel, result.travel.truth, theme.color("pod")
        columns = (halves(states) for states in (truth.states, result.linear_fit, travel.network_fit))
        for plot, *waves in zip(self._waves, *columns, strict=True):
            plot.play(truth.times, travel.grid, *waves, padding=0.3)
        best = Curve("line", pod, f"best {result.dim} vectors (POD)", _DIMS, travel.errors[_DIMS])
        network = (theme.color("sae"), f"shipped autoencoder, {travel.network_dim} coordinates")
        target = Curve("dashed", theme.MUTED_COLOR, "target error", _DIMS[[0, -1]], [result.target] * 2)
        self._errors.frame(_DIMS, (min(result.target, best.y[-1]) / 2, 1.5))
        self._errors.show(
            target,
            best,
            Curve("dot", pod, best.name, [result.dim], [travel.errors[result.dim]]),
            Curve("dot", *network, [travel.network_dim], [travel.network_error]),
        )
        self._needed.frame(travel.distances, (0, 1.15 * max(result.needed)))
        self._needed.show(Curve("line", pod, "needed", travel.distances, result.needed))
        self.key.object = markup.key(TRUE_WAVE, best, ("line", *network), target)
