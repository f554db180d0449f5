"""State, costate and control as the optimiser converges, and the result replayed on the full model."""

from __future__ import annotations

import numpy as np
import panel_material_ui as pmui
from bokeh.models import LinearColorMapper
from bokeh.palettes import interp_palette

from sympdash.app.components import layout, markup, theme
from sympdash.app.components.controls import control
from sympdash.app.components.plot import Curve, extent, positive_extent
from sympdash.app.pages.inverse.experiment import ExperimentView, small_plot
from sympdash.app.state.inverse.control import ACTUATORS, ControlExperiment, Convergence
from sympdash.engine.applications.control import Control
from sympdash.notation import number

_HEADER = [
    "Optimised on",
    "Predicted cost",
    "Cost on the full model",
    "Above the optimum",
    "Energy left",
    "Iterations",
]
_GOAL = "Minimise J = H(x(T)) + ½ w ∫|u|² dt. At the optimum the control mirrors the costate: u = −λ/w."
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
            small_plot(title, "time t") for title in ("State", "Costate λ at each actuator", "Control u")
        ]
        self._tracks = [[self.player.track("curves", "x", "y") for _ in _INPUT_COLORS] for _ in self._curves]
        for plot, tracks in zip(self._curves, self._tracks, strict=True):
            for track, color in zip(tracks, _INPUT_COLORS, strict=True):
                plot.moving(track.source, "line", color, line_width=2)
        self._tracks[2][0].source.name = "first control"
        self._picture, self._shades = self.player.track("images", "image"), LinearColorMapper(palette=_SIGNED)
        self._image = self._curves[0].picture(self._picture.source, self._shades)
        self._costs = small_plot("Cost J", "iteration", styles=("dashed", "line", "ring"), log=True)
        self._now = self.player.track("trail", "t")
        self._costs.cursor(self._now.source)
        title = "Energy of the full model under the final control"
        self._energy = small_plot(title, "time t", styles=["line"], shares=True)
        top, bottom = layout.grid(*self._curves, least="280px"), layout.grid(self._costs, self._energy)
        self.body = [top, bottom, self.player, self.table]
        self._key = markup.prose()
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
        return "Quiet the wave through a reduced model" if wave else "Bring the oscillators to rest", _GOAL

    def draw(self, record: Convergence) -> None:
        wave, result = record.request.dim is not None, record.control
        t_end, iterations = result.replay.times[-1], record.iterations
        shown = (np.empty((0, 0, 0)) if wave else record.states, record.costates, record.controls)
        for plot, tracks, frames in zip(self._curves, self._tracks, shown, strict=True):
            if frames.size:
                reach = 1.3 * np.abs(frames if frames is record.states else frames[-1]).max() or 1
                plot.frame((0, t_end), (-reach, reach))
            for index, track in enumerate(tracks):
                if index < frames.shape[2]:
                    track.show(iterations, x=record.times, y=plot.clipped(frames[..., index]))
                else:
                    track.clear()
        self._draw_picture(record, t_end)

        best, last = record.optimum, result.iterations
        costs = [
            Curve("line", _REDUCED_COLOR, "cost, as predicted", np.arange(len(result.costs)), result.costs),
            Curve("ring", _REDUCED_COLOR, "cost, as replayed", [last], [result.cost]),
            Curve("dashed", theme.FULL_COLOR, "full optimum", [-1e3, 1e3], best and [best.cost] * 2),
        ]
        self._costs.frame(
            extent(0, max(last, 1), padding=0.03), positive_extent(*(curve.y for curve in costs))
        )
        self._costs.show(*costs)
        self._now.show(iterations, t=iterations)
        self._energy.frame((0, t_end), (0, 1.1 * record.energy.max()))
        self._energy.show(Curve("line", _REDUCED_COLOR, "energy", result.replay.times, record.energy))

        rows = [_row("psd", f"PSD, dimension {record.request.dim}", result, best)] if wave else []
        self.table.object = markup.table(_HEADER, [*rows, _row("full", "Full model", best, best)])
        names = [f"node {node}" for node in ACTUATORS] if wave else ["oscillator 1", "oscillator 2"]
        inputs = (("line", color, name) for color, name in zip(_INPUT_COLORS, names, strict=False))
        self._key.object = markup.key(*inputs, *costs)

    def _draw_picture(self, record: Convergence, t_end: float) -> None:
        plot = self._curves[0]
        if record.request.dim is None:
            plot.figure.title.text, plot.figure.yaxis.axis_label = "State q", ""
            self._picture.clear()
            return
        plot.figure.title.text, plot.figure.yaxis.axis_label = "State p along the string", "node"
        nodes, reach = record.states.shape[2], 0.6 * float(np.abs(record.states[0]).max())
        plot.frame((0, t_end), (0, nodes))
        self._image.glyph.update(dw=t_end, dh=nodes)
        self._shades.update(low=-reach, high=reach)
        self._picture.show(record.iterations, image=record.states[:, ::2, ::2].mT)


def _row(method: str, name: str, result: Control | None, best: Control | None) -> list[str]:
    name = markup.swatch(theme.color(method), name)
    if result is None:
        return [name, *"…" * 5]
    left = result.energy_left or 0
    return [
        name,
        number(result.predicted_cost),
        markup.bold(number(result.cost)),
        "…"
        if best is None
        else "–"
        if result is best
        else markup.bold(f"{result.cost / best.cost - 1:z.1%}"),
        f"{100 * left:.2g}%" if left < 0.1 else f"{left:.0%}",
        str(result.iterations) + ("" if result.converged else ", not converged"),
    ]
