"""Error and energy against time, the latent phase portrait, and the training curves."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from sympdash.app.components import layout, theme
from sympdash.app.components.player import Player
from sympdash.app.components.plot import Curve, Plot, decades, extent, fill
from sympdash.app.notebook.tables import validation_name
from sympdash.app.pages.workbench.fields import lines_of
from sympdash.app.state.workbench.bench import Workbench, trains
from sympdash.app.state.workbench.scene import Scene
from sympdash.engine.reduction.progress import Progress

# The energy axis shows at most this many times the true energy to either side.
_ENERGY_REACH = 1.5


class Overview:
    def __init__(self, bench: Workbench, player: Player) -> None:
        self._bench = bench
        plot = partial(Plot, hover=True)
        self._error = plot("Relative error", "time", styles=("line", "dashed"), log=True)
        self._energy = plot("Energy", "time", styles=("wide", "line", "dashed"))
        self._latent = plot("Latent phase portrait", "p₁ against q₁", styles=("wide", "line"))
        self._training = plot("Training", "step", styles=("line", "small dot"), log=True)
        self._now = player.track("trail", "t", "q", "p", sets_clock=False)
        self._dot = self._latent.moving(self._now.source, "dot", theme.FULL_COLOR, "q", "p", line_color=None)
        self._beyond = [over_time.strip(theme.WARNING_COLOR) for over_time in (self._error, self._energy)]
        self._error.cursor(self._now.source)
        self._energy.cursor(self._now.source)
        self._lines: object = None
        self._history: tuple[Any, ...] | None = None
        self.layout = layout.grid(self._error, self._energy, self._latent, self._training, least="230px")
        *_, self._latent_pane, self._training_pane = self.layout

    def update(self) -> None:
        scene = self._bench.scene
        if (lines := lines_of(scene)) != self._lines:
            self._lines = lines
            self._show_over_time(scene)
            self._show_latent(scene)
        self._show_training()
        # A method that never trains has no curves, and a regression has no latent space.
        progress = self._bench.status and self._bench.status.record
        if progress and progress.done and self._bench.searches:
            progress = Progress.finished(progress.best)  # Of the winner alone.
        self._training_pane.visible = bool(progress.steps) if progress else trains(scene.chosen)
        self._latent_pane.visible = scene.has_dynamics

    def _show_over_time(self, scene: Scene) -> None:
        solved = [(line, line.solution) for line in lines_of(scene) if line.solution]
        errors = [Curve(line.style, line.color, line.name, s.times, s.error) for line, s in solved]
        energies = [Curve(line.style, line.color, line.name, s.times, s.energy) for line, s in solved]
        times = scene.testbed.times(scene.case)
        # A model that starts exactly would stretch the axis down to rounding errors.
        self._error.frame(times, decades(*(c.y[len(c.y) // 20 :] for c in errors if c.y is not None)))
        self._error.show(*errors)
        low, high = extent(*(curve.y for curve in energies))
        if scene.truth is not None and scene.truth.energy is not None:
            true = float(scene.truth.energy[0])
            reach = _ENERGY_REACH * abs(true) or np.inf
            low, high = max(low, true - reach), min(high, true + reach)
            if high - low < 1e-6 * abs(true):
                low = high = true
        self._energy.frame(times)
        self._energy.cover(y=(low, high))
        self._energy.show(*energies)
        self._energy.retitle(
            "Energy: needs a Hamiltonian" if scene.truth and scene.truth.energy is None else "Energy"
        )
        for strip in self._beyond:
            fill(strip, [] if scene.data_end is None else [(scene.data_end, times[-1])])

    def _show_latent(self, scene: Scene) -> None:
        solved = [compared.run for compared in scene.compared if scene.solution(compared.run)]
        run = scene.chosen if scene.chosen in solved or not solved else solved[-1]
        solution, color = scene.solution(run), theme.color(run.method)
        if solution is None or not scene.has_dynamics:
            self._latent.show()
            self._now.clear()
            return
        paths = {
            ("wide", theme.FULL_COLOR, "Truth, encoded"): solution.encoded,
            ("line", color, "Solved"): solution.latent,
        }
        curves = [Curve(*look, path[:, 0], path[:, 1]) for look, path in paths.items() if path is not None]
        self._latent.cover(0.15, x=extent(curves[0].x), y=extent(curves[0].y))
        self._latent.show(*curves)
        self._dot.glyph.fill_color = color
        self._now.show(solution.times, t=solution.times, q=curves[-1].x, p=curves[-1].y)

    def _show_training(self) -> None:
        progress = self._bench.status and self._bench.status.record
        history = progress.history if progress else ()
        if history is self._history:
            return
        self._history = history
        judged = [checkpoint for checkpoint in history if checkpoint.validation is not None]
        noun, color = (
            validation_name(progress.model) if progress else "",
            theme.color(self._bench.scene.chosen.method),
        )
        loss = Curve("line", theme.MUTED_COLOR, "Loss", [c.step for c in history], [c.loss for c in history])
        errors = Curve(
            "line", color, noun.capitalize(), [c.step for c in judged], [c.validation for c in judged]
        )
        # A short run has a single checkpoint, through which no line goes.
        dotted = [errors, loss] if len(history) == 1 else [errors]
        spline = "; spline at 0" * any(not c.step and not self._bench.scene.has_dynamics for c in history)
        self._training.retitle(f"Loss (grey), {noun}{spline}" if history else "Training: none yet")
        # A search's steps count all its trials, and the curves are of one.
        steps = history[-1].step if history and self._bench.searches else progress and progress.steps
        self._training.frame((0, 1.04 * steps if steps else 1), decades(loss.y, errors.y))
        self._training.show(loss, errors, *(curve._replace(style="small dot") for curve in dotted))
