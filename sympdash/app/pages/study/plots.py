"""A panel of errors for each test point."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bokeh.models import FixedTicker
from bokeh.models.annotations.geometry import BoxAnnotation

from sympdash.app.components import layout, markup, theme
from sympdash.app.components.plot import Curve, Plot, fill, source
from sympdash.notation import at_dim, number
from sympdash.studies.figure import OUTSIDE_COLOR, ErrorCurve, ErrorFigure
from sympdash.studies.results import MEASURES

_SYMBOLS = {"circle": "●", "square": "■", "triangle": "▲", "diamond": "◆"}
_LINES = {"projection": "thin dashed", "motion": "dotted", "reduction": "line"}
_ON_LADDER = {"projection": "○", "motion": "+", "reduction": "●"}


class ErrorPlots:
    """Plots are rebuilt only when the panels or the rungs change."""

    def __init__(self) -> None:
        self.key = markup.prose(margin=(2, 10))
        # Four panels make two rows of two, and never three and one.
        self.grid = layout.grid(least="max(25rem, 34%)", margin=(0, 4))
        self._panels: list[_Panel] = []
        self._shape: tuple[Any, ...] = ()

    def show(self, chart: ErrorFigure) -> None:
        shape = (len(chart.panels), chart.ladder and len(chart.ticks))
        panels = self._panels if shape == self._shape else [_Panel(chart) for _ in chart.panels]
        for panel, title in zip(panels, chart.panels, strict=True):
            panel.draw(chart, title)
        if panels is not self._panels:
            self._shape, self._panels = shape, panels
            self.grid[:] = panels
        self.key.object = _key(chart)


class _Panel(Plot):
    def __init__(self, chart: ErrorFigure) -> None:
        least = max(15, 1.3 * len(chart.ticks) + 5) if chart.ladder else 15
        super().__init__(
            "Errors",
            *chart.axis_labels,
            styles=list(_LINES.values()),
            height=f"clamp({least}rem, 50vh - 7.5rem, 30rem)",
            log=not chart.ladder,
            x_axis_type="log" if chart.ladder else "linear",
            tools="box_zoom,reset,save",
        )
        figure = self.figure
        for axis, grid in ((figure.xaxis, figure.xgrid), (figure.yaxis, figure.ygrid)):
            axis.ticker = grid.ticker = FixedTicker()
        self._shade = BoxAnnotation(fill_color=OUTSIDE_COLOR, fill_alpha=1, line_color=None, level="underlay")
        figure.add_layout(self._shade)
        self._bands = source("xs", "ys", "color")
        self._marks = source("x", "y", "color", "shape", "fill", "size", "label", "figure", name="marks")
        outline = {"line_width": 7, "line_alpha": 0.3} if chart.ladder else {"line_alpha": 0.2}
        figure.patches("xs", "ys", color="color", fill_alpha=0.2, source=self._bands, **outline)
        look = {"size": "size", "marker": "shape", "color": "color", "fill_alpha": "fill", "line_width": 1.5}
        # Bokeh shows these fields as text, which it would not in an HTML template.
        self.hover(
            [figure.scatter("x", "y", source=self._marks, **look)],
            [("Method", "@label"), ("Error", "@figure")],
        )

    def draw(self, chart: ErrorFigure, title: str) -> None:
        self.retitle(chart.heading(title))
        self._shade.visible = title in chart.outside
        self.frame(*chart.oriented(chart.span, chart.errors))
        axes = (self.figure.xaxis, self.figure.yaxis)
        for axis, ticks in zip(axes, chart.oriented(chart.ticks, chart.error_ticks), strict=True):
            axis.ticker.ticks, axis.major_label_overrides = list(ticks), _short(ticks)
        lines, bands = [], []
        for curve in chart.panels[title]:
            color = chart.styles[curve.label].color
            lines += [Curve(_LINES[curve.measure], color, curve.label, *line) for line in chart.lines(curve)]
            bands += [(*band, color) for band in chart.bands(curve)]
        self.show(*lines)
        fill(self._bands, bands)
        fill(self._marks, [mark for curve in chart.panels[title] for mark in _marks(chart, curve)])


def _short(ticks: dict[float, str]) -> dict[float, str]:
    """A long list of options would leave no room for the plot. The table and the tooltips have it whole."""
    return {at: text if len(text) <= 28 else f"{text[:13]}…{text[-14:]}" for at, text in ticks.items()}


def _marks(chart: ErrorFigure, curve: ErrorCurve) -> Iterator[tuple[Any, ...]]:
    color, shape = chart.styles[curve.label]
    solid, shape = curve.measure == "reduction", "cross" if curve.measure == "motion" else shape
    size = (6 + solid + 3 * chart.ladder) * (1 if shape in ("circle", "square") else 1.3)
    for mark in curve.marks:
        text = f"{MEASURES[curve.measure]} {number(mark.median)}{at_dim(mark.dim, '2n =')}"
        if mark.low < mark.high:
            text += f", from {number(mark.low)} to {number(mark.high)}"
        yield *chart.oriented(mark.place, mark.median), color, shape, float(solid), size, curve.label, text
    for at, steps in curve.diverged.items():
        text = f"Diverged at step {', '.join(map(str, steps))}"
        yield *chart.oriented(at, chart.diverged_level), color, "x", 1.0, 15, curve.label, text


def _key(chart: ErrorFigure) -> str:
    named, marks = ({}, _ON_LADDER) if chart.ladder else (chart.styles, _LINES)
    return markup.key(
        *((_SYMBOLS[shape], color, label) for label, (color, shape) in named.items()),
        *((marks[measure], "currentColor", f"{measure} error") for measure in chart.measures),
        *[("band", theme.FULL_COLOR, "range over seeds")] * chart.has_bands,
        *[("✕", "currentColor", "diverged")] * chart.has_diverged,
    )
