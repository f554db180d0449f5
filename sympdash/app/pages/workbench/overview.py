"""Error and energy against time, the latent phase portrait, and the training curves."""

from __future__ import annotations

from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource, Scatter, VSpan, VStrip

from sympdash.app.components import theme
from sympdash.app.components.player import Player
from sympdash.app.notebook.tables import validation_name
from sympdash.app.pages.workbench.axes import cover, cover_decades, extent, span
from sympdash.app.pages.workbench.curve_plot import CurvePlot
from sympdash.app.pages.workbench.fields import lines_of
from sympdash.app.state.workbench.bench import Workbench
from sympdash.app.state.workbench.scene import Scene

# The energy axis shows at most this many times the true energy to either side.
_ENERGY_REACH = 1.5


class Overview:
    def __init__(self, bench: Workbench, player: Player) -> None:
        self._bench = bench
        self._error = CurvePlot("Relative error", "time", log=True, tools="")
        self._energy = CurvePlot("Energy", "time", has_truth=True, tools="")
        self._latent = CurvePlot("Latent phase portrait", "p₁ against q₁", has_truth=True, tools="")
        self._training = CurvePlot("Training", "step", log=True, tools="")
        # A short run has a single checkpoint, through which no line goes.
        self._checkpoints = ColumnDataSource(
            {"x": [], "y": [], "color": []}, name="checkpoints", syncable=False
        )
        self._training.plot.add_glyph(self._checkpoints, Scatter(size=8, fill_color="color", line_color=None))
        self._now = player.point("t", "q", "p", sets_clock=False)
        self._dot = Scatter(x="q", y="p", size=11, line_color=None)
        self._latent.plot.add_glyph(self._now.source, self._dot, level="overlay")
        self._beyond = ColumnDataSource({"x0": [], "x1": []}, syncable=False)
        band = VStrip(fill_color=theme.WARNING_COLOR, fill_alpha=0.18, line_color=None)
        cursor = VSpan(x="t", line_color=theme.MUTED_COLOR)
        for plot in (self._error.plot, self._energy.plot):
            plot.add_glyph(self._beyond, band)
            plot.add_glyph(self._now.source, cursor, level="overlay")
        self._scene: Scene | None = None
        self._history: tuple[Any, ...] | None = None
        plots = (self._error, self._energy, self._latent, self._training)
        self.layout = theme.grid(*(curves.plot for curves in plots), min_width=230)

    def update(self) -> None:
        scene = self._bench.scene
        if scene is not self._scene:
            earlier, self._scene = self._scene, scene
            if earlier is None or lines_of(earlier) != lines_of(scene):
                self._show_over_time(scene)
                self._show_latent(scene)
            self._show_training()

    def _show_over_time(self, scene: Scene) -> None:
        drawn = [(line.name, theme.color(line.method), line.dash, line.thinned) for line in lines_of(scene)]
        errors = self._error.show((name, hue, dash, s.times, s.error) for name, hue, dash, s in drawn if s)
        energies = self._energy.show(
            (name, hue, dash, s.times, s.energy) for name, hue, dash, s in drawn if s
        )
        # A model that starts exactly would stretch the axis down to rounding errors.
        cover_decades(self._error.plot.y_range, (error[len(error) // 20 :] for error in errors["ys"]))
        low, high = extent(energies["ys"])
        if scene.truth is not None and scene.truth.energy is not None:
            true = float(scene.truth.energy[0])
            reach = _ENERGY_REACH * abs(true) or np.inf
            low, high = max(low, true - reach), min(high, true + reach)
            if high - low < 1e-6 * abs(true):
                low = high = true
        cover(self._energy.plot.y_range, low, high)
        unknown = scene.truth is not None and scene.truth.energy is None
        self._energy.plot.title.text = "Energy: needs a Hamiltonian" if unknown else "Energy"
        times = scene.testbed.times(scene.case)
        for curves in (self._error, self._energy):
            span(curves.plot.x_range, times[0], times[-1])
        beyond = scene.data_end is not None
        self._beyond.data = {"x0": [scene.data_end] * beyond, "x1": [float(times[-1])] * beyond}

    def _show_latent(self, scene: Scene) -> None:
        solved = [c.run for c in scene.compared if scene.thinned(c.run)]
        run = scene.chosen if scene.chosen in solved or not solved else solved[-1]
        thinned, color = scene.thinned(run), theme.color(run.method)
        paths = (
            [("Truth, encoded", theme.FULL_COLOR, thinned.encoded), ("Solved", color, thinned.latent)]
            if thinned
            else []
        )
        columns = self._latent.show(
            (name, hue, "solid", path[:, 0], path[:, 1]) for name, hue, path in paths if path is not None
        )
        cover(self._latent.plot.x_range, *extent(columns["xs"][:1]), padding=0.15)
        cover(self._latent.plot.y_range, *extent(columns["ys"][:1]), padding=0.15)
        self._dot.fill_color = color
        if thinned is None or (path := thinned.encoded if thinned.latent is None else thinned.latent) is None:
            self._now.clear()
        else:
            self._now.show(thinned.times, t=thinned.times, q=path[:, 0], p=path[:, 1])

    def _show_training(self) -> None:
        status = self._bench.status
        progress = status.record if status else None
        history = progress.history if progress else ()
        if history is self._history:
            return
        self._history = history
        judged = [checkpoint for checkpoint in history if checkpoint.validation is not None]
        noun = validation_name(progress.model) if progress else ""
        color = theme.color(self._bench.scene.chosen.method)
        columns = self._training.show([
            ("Loss", theme.MUTED_COLOR, "solid", [c.step for c in history], [c.loss for c in history]),
            (noun.capitalize(), color, "solid", [c.step for c in judged], [c.validation for c in judged]),
        ])  # fmt: skip
        dots = [(c.step, c.validation, color) for c in judged]
        dots += [(c.step, c.loss, theme.MUTED_COLOR) for c in history] * (len(history) == 1)
        finite = [dot for dot in dots if np.isfinite(dot[1])]
        self._checkpoints.data = {
            name: [dot[index] for dot in finite] for index, name in enumerate(("x", "y", "color"))
        }
        plot = self._training.plot
        plot.title.text = f"Loss (grey), {noun}" if history else "Training: none yet"
        span(plot.x_range, 0, 1.04 * progress.steps if progress and progress.steps else 1)
        cover_decades(plot.y_range, columns["ys"])
