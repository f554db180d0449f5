"""Three estimates of the wave's speed, each descending its own model's misfit curve."""

from __future__ import annotations

from typing import Any

import numpy as np
import panel_material_ui as pmui
from bokeh.events import Tap
from bokeh.models import ColumnDataSource

from sympdash.app.components import theme
from sympdash.app.components.controls import control
from sympdash.app.components.player import Player
from sympdash.app.pages.inverse.experiment import ExperimentView, one_line, table
from sympdash.app.pages.lessons import markup
from sympdash.app.pages.lessons.plots import Chart, padded
from sympdash.app.state.inverse.calibration import METHODS, WAVE, CalibrationExperiment, Estimate, Estimates

_NAMES = {"full": "Full model", "psd": "PSD", "sae": "Autoencoder"}
_TRUE_COLOR = "#C2447A"  # No method has it.
_ROW_HEIGHT = 1.3
_BUTTON: dict[str, Any] = {"variant": "outlined", "size": "small", "sizing_mode": "stretch_width"}


def _held(values: Any, count: int) -> np.ndarray:
    """A shorter descent waits at its end for the others."""
    return np.asarray(values)[np.minimum(np.arange(count), len(values) - 1)]


class _Descent(Chart):
    """One model's misfit over μ."""

    def __init__(self, method: str, player: Player) -> None:
        super().__init__(_NAMES[method], "speed μ")
        self._method, color = method, theme.color(method)
        self.figure.yaxis.axis_label = "RMS misfit"
        self._interval = ColumnDataSource({"low": [], "high": []}, syncable=False)
        self.figure.vstrip("low", "high", source=self._interval, color=color, fill_alpha=0.15, line_alpha=0)
        self.line("truth", _TRUE_COLOR, "dashed")
        self.line("misfit", color)
        self._steps, self._now = player.trail("x", "y", share=1), player.point("x", "y")
        self._now.source.name = f"{method} estimate"
        self.figure.scatter(
            "x", "y", source=self._steps.source, color=color, size=8, alpha=0.5, level="overlay"
        )
        self.figure.scatter("x", "y", source=self._now.source, color=color, size=15, level="overlay")

    def draw(self, estimate: Estimate | None, truth: float | None, top: float, frames: int) -> None:
        if estimate is None:
            self.show([], misfit=[], truth=[])
            self._interval.data = {"low": [], "high": []}
            self._steps.clear()
            self._now.clear()
            return
        result = estimate.calibration
        self.figure.title.text = f"{_NAMES[self._method]}, dimension {estimate.dim}"
        # The refinement's points sharpen the valley between those of the scan.
        mu, misfit = np.transpose(
            sorted((t.parameters["mu"], t.misfit) for t in (*result.scan, *result.path))
        )
        self.frame(padded(mu, 0.03), (-0.06 * top, top))
        self.show(mu, misfit=misfit)
        self.show([truth] * 2 if truth else [], truth=[-top, top] if truth else [])
        low, high = np.clip(result.intervals["mu"], 0, 1)
        self._interval.data = {"low": [low], "high": [high]}
        x, y = _held([(trial.parameters["mu"], trial.misfit) for trial in result.path], frames).T
        for track in (self._steps, self._now):
            track.show(np.arange(frames), x=x, y=y)


class CalibrationView(ExperimentView):
    experiment: CalibrationExperiment

    def __init__(self, experiment: CalibrationExperiment) -> None:
        super().__init__(experiment)
        self._descents = {method: _Descent(method, self.player) for method in METHODS}
        self._traces = Chart("What each sensor reads, and each model's fit", "time t")
        self._traces.figure.yaxis.axis_label = "q at node"
        self._traces.dot("observed", theme.MUTED_COLOR).glyph.update(size=3, fill_alpha=0.6, line_alpha=0)
        self._fits = {method: self.player.curves("x", "y") for method in METHODS}
        for method, track in self._fits.items():
            style = {"line_width": 6, "alpha": 0.4} if method == "full" else {"line_width": theme.LINE_WIDTH}
            color = theme.color(method)
            self._traces.figure.line("x", "y", source=track.source, color=color, level="overlay", **style)
        self._string = Chart("Click to place or remove a sensor", "node")
        self._string.frame((-2, WAVE.size + 1), (-0.15, 1.15))
        self._string.line("pulses", theme.FULL_COLOR)
        self._string.dot("sensors", _TRUE_COLOR).glyph.marker = "triangle"
        self._string.figure.on_event(Tap, lambda event: experiment.toggle_sensor(event.x))
        self._table = markup.text(margin=(0, 10))
        self.body = [
            theme.grid(*(chart.figure for chart in self._descents.values()), min_width=280),
            theme.grid(self._traces.figure, self._string.figure),
            self.player,
            self._table,
        ]

        self._speed = control(experiment, "mu")
        self._hide = pmui.Button(label="Hide a random μ", on_click=lambda _: experiment.hide(), **_BUTTON)
        self._reveal = pmui.Button(label="Reveal μ", on_click=lambda _: experiment.reveal(), **_BUTTON)
        self.controls = [
            self._speed,
            self._hide,
            self._reveal,
            pmui.MultiChoice.from_param(
                experiment.param.sensors, sizing_mode="stretch_width", margin=(16, 10)
            ),
            control(experiment, "noise"),
            pmui.Button(label="Draw new noise", on_click=self._redraw_noise, **_BUTTON),
            control(experiment, "psd_dim"),
            markup.text(
                markup.key(("dashed", _TRUE_COLOR, "true μ"), ("band", theme.FULL_COLOR, "95% interval"))
                + '<p class="muted">Each model scans μ, and then descends by the adjoint gradient. '
                "An interval counts the noise and the model's own error.</p>"
            ),
        ]
        self.follow("secret", "sensors")

    def arrange(self) -> None:
        hidden = bool(self.experiment.secret)
        self._speed.visible, self._reveal.visible = not hidden, hidden

    def summary(self) -> tuple[str, str]:
        truth = (
            "The true μ is hidden." if self.experiment.secret else f"The true μ is {self.experiment.mu:g}."
        )
        return "How fast is the wave?", f"{truth} Each model sees only the noisy sensors."

    def draw(self, record: Estimates) -> None:
        experiment, found, request = self.experiment, record.by_method, record.request
        truth = None if experiment.secret or request.mu != experiment.mu else request.mu
        frames = 2 + max((len(estimate.readings) for estimate in found.values()), default=0)
        misfits = [t.misfit for e in found.values() for t in e.calibration.scan if np.isfinite(t.misfit)]
        for method, descent in self._descents.items():
            descent.draw(found.get(method), truth, 1.1 * max(misfits, default=0) or 1, frames)

        rows = _ROW_HEIGHT * np.arange(len(request.sensors))
        times = one_line(np.tile(record.truth.times[:, None], len(rows)))
        self._traces.frame((0, WAVE.t_end), (-0.4, rows[-1] + _ROW_HEIGHT))
        labels = {row: str(sensor) for row, sensor in zip(rows.tolist(), request.sensors, strict=True)}
        self._traces.figure.yaxis.update(ticker=list(labels), major_label_overrides=labels)
        self._traces.show(times, observed=one_line(record.observations + rows))
        for method, track in self._fits.items():
            if method in found:
                track.show(
                    np.arange(frames), x=times, y=one_line(_held(found[method].readings, frames) + rows)
                )
            else:
                track.clear()

        # A hidden speed could be read off the pulses.
        self._string.figure.xaxis.axis_label = "node, with the pulse at t = 0, ½ and 1" if truth else "node"
        pulses = record.truth.q[[0, len(record.truth) // 2, -1]].T
        nodes = np.tile(np.arange(WAVE.size)[:, None], 3)
        self._string.show(one_line(nodes), pulses=one_line(pulses if truth else 0 * pulses))
        self._string.show(experiment.sensors, sensors=np.full(len(experiment.sensors), -0.06))
        self._table.object = table(
            ["Model", "Estimate of μ", "95% interval", "Error", "Misfit"],
            (_row(method, found.get(method), truth) for method in METHODS),
        ) + "".join(
            f'<p class="muted">{_NAMES[method]}: {theme.as_text(" ".join(estimate.calibration.warnings))}</p>'
            for method, estimate in found.items()
            if estimate.calibration.warnings
        )

    def _redraw_noise(self, _: Any) -> None:
        self.experiment.seed = (self.experiment.seed + 1) % 2**31


def _row(method: str, estimate: Estimate | None, truth: float | None) -> list[str]:
    name = theme.swatch(method) + _NAMES[method]
    if estimate is None:
        return [name, *"…" * 4]
    result = estimate.calibration
    mu, (low, high) = result.parameters["mu"], result.intervals["mu"]
    interval = f"± {(high - low) / 2:.4f}" if high - low < 20 else "any value"
    error = "hidden" if truth is None else f"<b>{abs(mu / truth - 1):.2%}</b>"
    return [name, f"{mu:.4f}", interval, error, f"{result.misfit:.4f}"]
