"""Three estimates of the wave's speed, each descending its own model's misfit curve."""

from __future__ import annotations

from typing import Any

import numpy as np
import panel_material_ui as pmui
from bokeh.events import Tap

from sympdash.app.components import layout, markup, theme
from sympdash.app.components.controls import WIDE, button, control
from sympdash.app.components.player import Player
from sympdash.app.components.plot import Curve, extent, fill
from sympdash.app.pages.inverse.experiment import ExperimentView, one_line, small_plot
from sympdash.app.state.inverse.calibration import METHODS, WAVE, CalibrationExperiment, Estimate, Estimates

_NAMES = {"full": "Full model", "psd": "PSD", "sae": "Autoencoder"}
_TRUE_COLOR = "#C2447A"  # No method has it.
_ROW_HEIGHT = 1.3
_HEADER = ["Model", "Estimate of μ", "95% interval", "Error", "Misfit"]
_METHOD = (
    "Each model scans μ, and then descends by the adjoint gradient. "
    "An interval counts the noise and the model's own error."
)
_BUTTON: dict[str, Any] = WIDE | {"size": "small"}


def _held(values: Any, count: int) -> np.ndarray:
    """A shorter descent waits at its end for the others."""
    return np.asarray(values)[np.minimum(np.arange(count), len(values) - 1)]


class _Descent:
    """One model's misfit over μ."""

    def __init__(self, method: str, player: Player) -> None:
        self._name, self._color = _NAMES[method], theme.color(method)
        self.plot = small_plot(self._name, "speed μ", "RMS misfit", styles=("dashed", "line"))
        self._interval = self.plot.strip(self._color)
        self._steps = player.track("trail", "x", "y")
        self._now = player.track("trail", "x", "y", name=f"{method} estimate")
        self._steps.share = 1
        self.plot.moving(self._steps.source, "small dot", self._color, alpha=0.5)
        self.plot.moving(self._now.source, "dot", self._color)

    def draw(self, estimate: Estimate | None, truth: float | None, top: float, frames: int) -> None:
        if estimate is None:
            self.plot.show()
            fill(self._interval, [])
            self._steps.clear()
            self._now.clear()
            return
        result = estimate.calibration
        self.plot.retitle(f"{self._name}, dimension {estimate.dim}")
        scan, path = (
            [(t.parameters["mu"], t.misfit) for t in trials] for trials in (result.scan, result.path)
        )
        # The refinement's points sharpen the valley between those of the scan.
        mu, misfit = np.transpose(sorted(scan + path))
        self.plot.frame(extent(mu, padding=0.03), (-0.06 * top, top))
        self.plot.show(
            Curve("dashed", _TRUE_COLOR, "true μ", [truth] * 2, truth and [-top, top]),
            Curve("line", self._color, "misfit", mu, misfit),
        )
        fill(self._interval, [np.clip(result.intervals["mu"], 0, 1)])
        x, y = _held(path, frames).T
        for track in (self._steps, self._now):
            track.show(np.arange(frames), x=x, y=y)


class CalibrationView(ExperimentView):
    experiment: CalibrationExperiment

    def __init__(self, experiment: CalibrationExperiment) -> None:
        super().__init__(experiment)
        self._descents = {method: _Descent(method, self.player) for method in METHODS}
        self._traces = small_plot(
            "What each sensor reads, and each model's fit", "time t", "q at node", styles=["speck"]
        )
        self._fits = {method: self.player.track("curves", "x", "y") for method in METHODS}
        for method, track in self._fits.items():
            self._traces.moving(track.source, "wide" if method == "full" else "line", theme.color(method))
        self._string = small_plot("Click to place or remove a sensor", "node", styles=("line", "triangle"))
        self._string.frame((-2, WAVE.size + 1), (-0.15, 1.15))
        self._string.figure.on_event(Tap, lambda event: experiment.toggle_sensor(event.x))
        descents = layout.grid(*(descent.plot for descent in self._descents.values()), least="280px")
        self.body = [descents, layout.grid(self._traces, self._string), self.player, self.table]

        self._speed = control(experiment, "mu")
        self._reveal = button("Reveal μ", experiment.reveal, **_BUTTON)
        key = markup.key(("dashed", _TRUE_COLOR, "true μ"), ("band", theme.FULL_COLOR, "95% interval"))
        self.controls = [
            self._speed,
            button("Hide a random μ", experiment.hide, **_BUTTON),
            self._reveal,
            pmui.MultiChoice.from_param(experiment.param.sensors, margin=(16, 10), **WIDE),
            control(experiment, "noise"),
            button("Draw new noise", experiment.redraw_noise, **_BUTTON),
            control(experiment, "psd_dim"),
            markup.prose(key + markup.muted(_METHOD)),
        ]
        self.follow("secret", "sensors")

    def arrange(self) -> None:
        hidden = bool(self.experiment.secret)
        self._speed.visible, self._reveal.visible = not hidden, hidden

    def summary(self) -> tuple[str, str]:
        truth = "hidden" if self.experiment.secret else f"{self.experiment.mu:g}"
        return "How fast is the wave?", f"The true μ is {truth}. Each model sees only the noisy sensors."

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
        self._traces.show(Curve("speck", theme.MUTED_COLOR, "", times, one_line(record.observations + rows)))
        for method, track in self._fits.items():
            if method in found:
                fits = _held(found[method].readings, frames) + rows
                track.show(np.arange(frames), x=times, y=one_line(fits))
            else:
                track.clear()

        # A hidden speed could be read off the pulses.
        self._string.figure.xaxis.axis_label = "node, with the pulse at t = 0, ½ and 1" if truth else "node"
        pulses = record.truth.q[[0, len(record.truth) // 2, -1]].T
        nodes = np.tile(np.arange(WAVE.size)[:, None], 3)
        self._string.show(
            Curve(
                "line", theme.FULL_COLOR, "pulses", one_line(nodes), one_line(pulses if truth else 0 * pulses)
            ),
            Curve("triangle", _TRUE_COLOR, "sensors", experiment.sensors, [-0.06] * len(experiment.sensors)),
        )
        warnings = {_NAMES[method]: " ".join(e.calibration.warnings) for method, e in found.items()}
        notes = "".join(markup.muted(f"{name}: {text}") for name, text in warnings.items() if text)
        self.table.object = markup.table(_HEADER, [_row(m, found.get(m), truth) for m in METHODS]) + notes


def _row(method: str, estimate: Estimate | None, truth: float | None) -> list[str]:
    name = markup.swatch(theme.color(method), _NAMES[method])
    if estimate is None:
        return [name, *"…" * 4]
    result = estimate.calibration
    mu, (low, high) = result.parameters["mu"], result.intervals["mu"]
    interval = f"± {(high - low) / 2:.4f}" if high - low < 20 else "any value"
    error = "hidden" if truth is None else markup.bold(f"{abs(mu / truth - 1):.2%}")
    return [name, f"{mu:.4f}", interval, error, f"{result.misfit:.4f}"]
