"""Where in space and time each model errs, and how fast the snapshots' singular values fall."""

from __future__ import annotations

import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource, HoverTool, LogColorMapper
from bokeh.models.annotations.geometry import Span
from bokeh.models.annotations.legends import ColorBar

from sympdash.app.components import theme
from sympdash.app.pages.workbench.axes import cover_decades, fixed_figure, span
from sympdash.app.pages.workbench.curve_plot import CurvePlot
from sympdash.app.pages.workbench.fields import SLOTS, Line, lines_of
from sympdash.app.pages.workbench.wording import run_name
from sympdash.app.state.workbench.bench import BASELINES, Workbench
from sympdash.app.state.workbench.scene import Scene
from sympdash.app.state.workbench.thinning import error_map

_SMALLEST_ERROR = 1e-4
_NO_MAP: dict[str, list[float]] = {name: [] for name in ("image", "x", "y", "dw", "dh")}


class ErrorMaps:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._shown = [Line()] * SLOTS
        mapper = LogColorMapper(palette="Magma256", low=_SMALLEST_ERROR, high=1)
        self._sources = [ColumnDataSource(dict(_NO_MAP), syncable=False) for _ in range(SLOTS - 1)]
        self._plots = [fixed_figure(" ", "space", y_label="time") for _ in self._sources]
        self._ends = [Span(dimension="width", line_color="white", line_dash="dashed") for _ in self._sources]
        for plot, source, end in zip(self._plots, self._sources, self._ends, strict=True):
            picture = plot.image("image", x="x", y="y", dw="dw", dh="dh", source=source, color_mapper=mapper)
            plot.add_tools(HoverTool(renderers=[picture], tooltips="@image at $x, t = $y", visible=False))
            plot.add_layout(ColorBar(color_mapper=mapper, width=8, padding=4), "right")
            plot.add_layout(end)
        note = theme.prose(
            '<p class="muted">The distance from the truth in (q, p) at each node, over the largest true value. '
            "On a two-dimensional grid this is the middle row. A dashed line marks the end of the data.</p>"
        )
        self.layout = pn.Column(theme.grid(*self._plots, min_width=290), note, sizing_mode="stretch_width")

    def update(self) -> None:
        scene = self._bench.scene
        lines = lines_of(scene)
        if lines == self._shown:
            return
        x, times = scene.testbed.grid[-1], scene.testbed.times(scene.case)
        half_cell = float(np.ptp(x)) / (2 * len(x) - 2) if len(x) > 1 else 0.5
        left, right = x[0] - half_cell, x[-1] + half_cell
        parts = zip(lines[1:], self._shown[1:], self._plots, self._sources, self._ends, strict=True)
        for line, shown, plot, source, end in parts:
            plot.title.text = line.name or " "
            span(plot.x_range, left, right)
            span(plot.y_range, times[0], times[-1])
            end.location = scene.data_end
            if line.thinned is None or scene.truth is None:
                source.data = dict(_NO_MAP)
            elif line != shown:
                picture = np.maximum(error_map(line.thinned, scene.truth), np.float32(_SMALLEST_ERROR))
                frame = {"x": left, "y": times[0], "dw": right - left, "dh": np.ptp(line.thinned.frame_times)}
                source.data = {"image": [picture], **{name: [float(value)] for name, value in frame.items()}}
        self._shown = lines


class SingularValues:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._scene: Scene | None = None
        self._curves = CurvePlot("Singular values, over the largest", "latent dimension", log=True)
        self._kept = Span(dimension="height", line_color=theme.MUTED_COLOR, line_dash="dashed", line_width=2)
        self._curves.plot.add_layout(self._kept)
        note = theme.prose(
            f"<p>{theme.swatch('pod')}POD takes the singular vectors of the states [q, p], a dimension each.<br>"
            f"{theme.swatch('psd')}PSD takes those of the q and the p side by side, two dimensions each.</p>"
            "<p>A linear basis loses everything to the right of the dashed line, the chosen dimension. Where the "
            "values fall slowly, as for a moving wave, no small basis is accurate. An autoencoder is not bound by "
            "them, because its states lie on a curved surface.</p>"
        )
        self.layout = theme.grid(self._curves.plot, note)

    def update(self) -> None:
        scene = self._bench.scene
        if self._scene and self._scene.compared[:2] == scene.compared[:2]:
            return
        self._scene = scene
        curves = []
        for model in (c.model for c in scene.compared[:2] if c.model and c.run.method in BASELINES):
            values = model.singular_values
            dims = np.arange(1, len(values) + 1) * (2 if model.method == "psd" else 1)
            curves.append((run_name(model.run), theme.color(model.method), "solid", dims, values / values[0]))
        columns = self._curves.show(curves)
        self._kept.location = scene.chosen.dim
        span(self._curves.plot.x_range, 0, max([scene.chosen.dim + 1, *(dims[-1] for dims in columns["xs"])]))
        cover_decades(self._curves.plot.y_range, columns["ys"])
