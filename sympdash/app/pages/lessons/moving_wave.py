"""Lesson 2: a moving pulse, its best linear fit, and the count of vectors that it takes."""

from __future__ import annotations

from typing import Any

import numpy as np

from sympdash.app.components import theme
from sympdash.app.pages.lessons import markup
from sympdash.app.pages.lessons.page import LessonPage
from sympdash.app.pages.lessons.plots import Chart, filling, padded, side_by_side
from sympdash.app.state.lessons.moving_wave import MovingWave, MovingWaveLesson
from sympdash.engine.geometry.symplectic import halves

_DIMS_SHOWN = 40


class MovingWavePage(LessonPage):
    lesson_type = MovingWaveLesson

    def stage(self) -> list[Any]:
        self.player.seconds = 6
        pod, sae = theme.color("pod"), theme.color("sae")
        self._waves = [Chart(title, "position ξ") for title in ("Displacement q", "Momentum p")]
        for chart in self._waves:
            chart.moving_line("full", self.player, theme.FULL_COLOR, "wide")
            self.with_answer(chart.moving_line("linear", self.player, pod))
            self.with_answer(chart.moving_line("network", self.player, sae))
        self._errors = Chart("Least error of any linear basis", "dimension", log=True, shares=True)
        self._errors.line("target", theme.MUTED_COLOR, "dashed")
        self._errors.line("best", pod)
        self._errors.dot("chosen", pod)
        self._errors.dot("network", sae)
        self._needed = Chart("Vectors needed for the target error", "distance travelled")
        self._needed.line("needed", pod)
        self._key = markup.text()
        charts = side_by_side(self._errors.figure, self._needed.figure)
        return [
            side_by_side(*(chart.figure for chart in self._waves)),
            filling(self.answer_block(self._key, charts)),
        ]

    def draw(self, result: MovingWave) -> None:
        travel, truth = result.travel, result.travel.truth
        columns = (halves(states) for states in (truth.states, result.linear_fit, travel.network_fit))
        for chart, full, linear, network in zip(self._waves, *columns, strict=True):
            chart.frame((travel.grid[0], travel.grid[-1]), padded(full, 0.3))
            chart.play(truth.times, travel.grid, full=full, linear=linear, network=network)
        self._errors.frame((0, _DIMS_SHOWN), (min(result.target, travel.errors[_DIMS_SHOWN]) / 2, 1.5))
        self._errors.show(np.arange(_DIMS_SHOWN + 1), best=travel.errors[: _DIMS_SHOWN + 1])
        self._errors.show([0, _DIMS_SHOWN], target=[result.target] * 2)
        self._errors.show([result.dim], chosen=[travel.errors[result.dim]])
        self._errors.show([travel.network_dim], network=[travel.network_error])
        self._needed.frame((0, travel.distances[-1]), (0, 1.15 * max(result.needed)))
        self._needed.show(travel.distances, needed=result.needed)
        self._key.object = markup.key(
            ("wide", theme.FULL_COLOR, "true wave"),
            ("line", theme.color("pod"), f"best {result.dim} vectors (POD)"),
            ("line", theme.color("sae"), f"shipped autoencoder, {travel.network_dim} coordinates"),
            ("dashed", theme.MUTED_COLOR, "target error"),
        )
