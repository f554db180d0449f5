"""Where in space and time each model errs, and how fast the snapshots' singular values fall."""

from __future__ import annotations

import numpy as np
from bokeh.models import LogColorMapper
from bokeh.models.annotations.geometry import Span

from sympdash.app.components import layout, markup, theme
from sympdash.app.components.plot import Curve, Plot, decades, source
from sympdash.app.pages.workbench.fields import SLOTS, Line, lines_of
from sympdash.app.pages.workbench.wording import run_name
from sympdash.app.state.workbench.bench import BASELINES, Workbench
from sympdash.app.state.workbench.thinning import error_map

_SMALLEST_ERROR = 1e-4
_TOOLS = "pan,wheel_zoom,reset,save"
_ABOUT_MAPS = """
<p class="muted">The distance from the truth in (q, p) at each node, over the largest true value. On a
two-dimensional grid this is the middle row. A dashed line marks the end of the data.</p>
"""
_ABOUT_VALUES = f"""
<p>{markup.swatch(theme.color("pod"), "POD")} takes the singular vectors of the states [q, p], a dimension each.<br>
{markup.swatch(theme.color("psd"), "PSD")} takes those of the q and the p side by side, two dimensions each.</p>
<p>A linear basis loses everything to the right of the dashed line, the chosen dimension. Where the values fall
slowly, as for a moving wave, no small basis is accurate. An autoencoder is not bound by them, because its states
lie on a curved surface.</p>
"""


class ErrorMaps:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._shown = [Line()] * SLOTS
        mapper = LogColorMapper(palette="Magma256", low=_SMALLEST_ERROR, high=1)
        self._plots = [Plot(" ", "space", "time", tools=_TOOLS) for _ in range(SLOTS - 1)]
        self._pictures = [plot.picture(source("image"), mapper, bar=True) for plot in self._plots]
        self._end = Span(dimension="width", line_color="white", line_dash="dashed")
        for plot, picture in zip(self._plots, self._pictures, strict=True):
            plot.hover([picture], "@image at $x, t = $y")
            plot.figure.add_layout(self._end)
        self.layout = layout.column(layout.grid(*self._plots, least="290px"), markup.prose(_ABOUT_MAPS))

    def update(self) -> None:
        scene = self._bench.scene
        if (lines := lines_of(scene)) == self._shown:
            return
        x, times = scene.testbed.grid[-1], scene.testbed.times(scene.case)
        half_cell = float(np.ptp(x)) / (2 * len(x) - 2) if len(x) > 1 else 0.5
        left, right = x[0] - half_cell, x[-1] + half_cell
        self._end.location = scene.data_end
        for line, shown, plot, picture in zip(
            lines[1:], self._shown[1:], self._plots, self._pictures, strict=True
        ):
            plot.retitle(line.name)
            plot.frame((left, right), times)
            if line.solution is None or scene.truth is None:
                picture.data_source.data = {"image": []}
            elif line != shown:
                picture.glyph.update(
                    x=left, y=times[0], dw=right - left, dh=np.ptp(line.solution.frame_times)
                )
                errors = np.maximum(error_map(line.solution, scene.truth), np.float32(_SMALLEST_ERROR))
                picture.data_source.data = {"image": [errors]}
        self._shown = lines


class SingularValues:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._shown: object = None
        title = "Singular values, over the largest"
        self._plot = Plot(title, "latent dimension", styles=["line"], log=True, hover=True, tools=_TOOLS)
        self._kept = Span(dimension="height", line_color=theme.MUTED_COLOR, line_dash="dashed", line_width=2)
        self._plot.figure.add_layout(self._kept)
        self.layout = layout.grid(self._plot, markup.prose(_ABOUT_VALUES))

    def update(self) -> None:
        scene = self._bench.scene
        if (baselines := scene.compared[:2]) == self._shown:
            return
        self._shown, curves = baselines, []
        for model in (c.model for c in baselines if c.model and c.run.method in BASELINES):
            values = model.singular_values
            dims = np.arange(1, len(values) + 1) * (2 if model.method == "psd" else 1)
            curves.append(
                Curve("line", theme.color(model.method), run_name(model.run), dims, values / values[0])
            )
        self._kept.location = scene.dim
        last = max([scene.dim + 1, *(curve.x[-1] for curve in curves)])
        self._plot.frame((0, last), decades(*(curve.y for curve in curves)))
        self._plot.show(*curves)
