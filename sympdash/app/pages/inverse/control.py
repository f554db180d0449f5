"""State, costate and control as the optimiser converges, and the result replayed on the full model."""

from __future__ import annotations

import numpy as np
import panel_material_ui as pmui
from bokeh.models import LinearColorMapper, PrintfTickFormatter
from bokeh.palettes import interp_palette

from sympdash.app.components import theme
from sympdash.app.components.controls import control
from sympdash.app.pages.inverse.experiment import ExperimentView, table
from sympdash.app.pages.lessons import markup
from sympdash.app.pages.lessons.plots import Chart, decades, padded
from sympdash.app.state.inverse.control import ACTUATORS, ControlExperiment, Convergence
from sympdash.engine.applications.control import Control

_INPUT_COLORS = ("#E69F00", "#CC79A7", "#009E73")
_REDUCED_COLOR = theme.color("psd")
# Clear at zero, so that rest is the page's own background in either theme.
_SIGNED = [*interp_palette(("#1C86D1FF", "#1C86D100"), 64), *interp_palette(("#D55E0000", "#D55E00FF"), 64)]


class ControlView(ExperimentView):
    experiment: ControlExperiment

    def __init__(self, experiment: ControlExperiment) -> None:
        super().__init__(experiment)
        self.player.seconds = 10
        self._curves = [
            Chart(title, "time t") for title in ("State", "Costate λ at each actuator", "Control u")
        ]
        self._tracks = [[self.player.curves("x", "y") for _ in _INPUT_COLORS] for _ in self._curves]
        for chart, tracks in zip(self._curves, self._tracks, strict=True):
            for track, color in zip(tracks, _INPUT_COLORS, strict=True):
                chart.figure.line("x", "y", source=track.source, color=color, line_width=2)
        self._tracks[2][0].source.name = "first control"
        self._picture, self._shades = self.player.images("p"), LinearColorMapper(palette=_SIGNED)
        self._image = self._curves[0].figure.image(
            "p", source=self._picture.source, x=0, y=0, dw=1, dh=1, color_mapper=self._shades
        )
        self._costs = Chart("Cost J", "iteration", log=True)
        self._costs.figure.yaxis.formatter = PrintfTickFormatter(format="%g")
        self._costs.line("optimum", theme.FULL_COLOR, "dashed")
        self._costs.line("predicted", _REDUCED_COLOR)
        self._costs.dot("replayed", _REDUCED_COLOR).glyph.update(fill_alpha=0, line_width=2.5)
        self._now = self.player.point("t")
        self._costs.cursor(self._now)
        self._energy = Chart("Energy of the full model under the final control", "time t", shares=True)
        self._energy.line("energy", _REDUCED_COLOR)
        self._table, self._key = markup.text(margin=(0, 10)), markup.text()
        self.body = [
            theme.grid(*(chart.figure for chart in self._curves), min_width=280),
            theme.grid(self._costs.figure, self._energy.figure),
            self.player,
            self._table,
        ]
        self._dim = control(experiment, "dim")
        self.controls = [
            pmui.RadioBoxGroup.from_param(experiment.param.system, margin=(10, 14)),
            pmui.RadioBoxGroup.from_param(experiment.param.weight, inline=True, width=270, margin=(10, 14)),
            self._dim,
            self._key,
        ]
        self.follow("system")

    def arrange(self) -> None:
        self._dim.visible = self.experiment.system == "wave"

    def summary(self) -> tuple[str, str]:
        wave = self.experiment.system == "wave"
        title = "Quiet the wave through a reduced model" if wave else "Bring the oscillators to rest"
        return (
            title,
            "Minimise J = H(x(T)) + ½ w ∫|u|² dt. At the optimum the control mirrors the costate: u = −λ/w.",
        )

    def draw(self, record: Convergence) -> None:
        wave, result = record.request.dim is not None, record.control
        t_end, iterations = result.replay.times[-1], record.iterations
        shown = (np.empty((0, 0, 0)) if wave else record.states, record.costates, record.controls)
        for chart, tracks, frames in zip(self._curves, self._tracks, shown, strict=True):
            if frames.size:
                reach = 1.3 * np.abs(frames if frames is record.states else frames[-1]).max() or 1
                chart.frame((0, t_end), (-reach, reach))
            for index, track in enumerate(tracks):
                if index < frames.shape[2]:
                    track.show(
                        iterations, x=record.times, y=np.clip(frames[..., index], -20 * reach, 20 * reach)
                    )
                else:
                    track.clear()
        self._draw_picture(record, t_end)

        costs, best = np.array(result.costs), record.optimum
        ends = np.array([result.cost, result.cost if best is None else best.cost])
        self._costs.frame(
            padded(np.array([0, max(result.iterations, 1)]), 0.03), decades(costs, ends, most=np.inf)
        )
        self._costs.figure.yaxis.ticker = _round_numbers(
            self._costs.figure.y_range.start, self._costs.figure.y_range.end
        )
        self._costs.show(np.arange(len(costs)), predicted=costs)
        self._costs.show([result.iterations], replayed=[result.cost])
        self._costs.show([-1e3, 1e3] if best else [], optimum=[best.cost] * 2 if best else [])
        self._now.show(iterations, t=iterations)
        self._energy.frame((0, t_end), (0, 1.1 * record.energy.max()))
        self._energy.show(result.replay.times, energy=record.energy)

        rows = [_row("psd", f"PSD, dimension {record.request.dim}", result, best)] if wave else []
        self._table.object = table(
            [
                "Optimised on",
                "Predicted cost",
                "Cost on the full model",
                "Above the optimum",
                "Energy left",
                "Iterations",
            ],
            [*rows, _row("full", "Full model", best, best)],
        )
        names = [f"node {node}" for node in ACTUATORS] if wave else ["oscillator 1", "oscillator 2"]
        self._key.object = markup.key(
            *(("line", color, name) for color, name in zip(_INPUT_COLORS, names, strict=False)),
            ("line", _REDUCED_COLOR, "cost, as predicted"),
            ("ring", _REDUCED_COLOR, "cost, as replayed"),
            ("dashed", theme.FULL_COLOR, "full optimum"),
        )

    def _draw_picture(self, record: Convergence, t_end: float) -> None:
        chart = self._curves[0]
        if record.request.dim is None:
            chart.figure.title.text, chart.figure.yaxis.axis_label = "State q", ""
            self._picture.clear()
            return
        chart.figure.title.text, chart.figure.yaxis.axis_label = "State p along the string", "node"
        nodes, reach = record.states.shape[2], 0.6 * float(np.abs(record.states[0]).max())
        chart.frame((0, t_end), (0, nodes))
        self._image.glyph.update(dw=t_end, dh=nodes)
        self._shades.update(low=-reach, high=reach)
        self._picture.show(record.iterations, p=record.states[:, ::2, ::2].mT)


def _round_numbers(low: float, high: float) -> list[float]:
    """Ticks for a logarithmic axis. Bokeh's own are linear where it spans less than two decades."""
    leading = (1,) if high > 300 * low else (1, 3) if high > 10 * low else (1, 2, 5)
    ticks = (float(f"{digit}e{power}") for power in range(-9, 9) for digit in leading)
    return [tick for tick in ticks if low <= tick <= high]


def _row(method: str, name: str, result: Control | None, best: Control | None) -> list[str]:
    if result is None:
        return [theme.swatch(method) + name, *"…" * 5]
    return [
        theme.swatch(method) + name,
        theme.number(result.predicted_cost),
        f"<b>{theme.number(result.cost)}</b>",
        "…" if best is None else "–" if result is best else f"<b>{result.cost / best.cost - 1:z.1%}</b>",
        f"{100 * (result.energy_left or 0):.2g}%"
        if (result.energy_left or 0) < 0.1
        else f"{result.energy_left:.0%}",
        str(result.iterations) + ("" if result.converged else ", not converged"),
    ]
