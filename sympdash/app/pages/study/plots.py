"""A panel of errors for each test point."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from bokeh.models import ColumnDataSource, FixedTicker, HoverTool, Range1d
from bokeh.models.annotations.geometry import BoxAnnotation

from sympdash.app.components import theme
from sympdash.studies.figure import OUTSIDE_COLOR, ErrorCurve, ErrorFigure
from sympdash.studies.results import MEASURES

_COLUMNS = {
    "bands": ("xs", "ys", "color"),
    "reduction": ("xs", "ys", "color"),
    "motion": ("xs", "ys", "color"),
    "projection": ("xs", "ys", "color"),
    "marks": ("x", "y", "color", "shape", "fill", "size", "label", "figure"),
}
_SYMBOLS = {"circle": "●", "square": "■", "triangle": "▲", "diamond": "◆"}
# Of each measure in the key: its mark on a ladder, and its line.
_KEYS = {"reduction": ("●", "3px solid"), "motion": ("+", "3px dotted"), "projection": ("○", "2px dashed")}
_KEY_CSS = """
p { display: flex; flex-wrap: wrap; gap: 0.1em 1.3em; margin: 0; }
b { font-weight: 400; margin-right: 0.3em; }
i { display: inline-block; width: 1.6em; margin-right: 0.3em; vertical-align: middle; }
"""


class ErrorPlots:
    """Figures are rebuilt only when the panels or the rungs change. New results go into their sources."""

    def __init__(self) -> None:
        self.key = theme.prose(css=_KEY_CSS, margin=(2, 10))
        self.grid = theme.grid(margin=(0, 4))
        # Four panels make two rows of two, and never three and one.
        self.grid.styles |= {
            "grid-template-columns": "repeat(auto-fit, minmax(min(max(25rem, 34%), 100%), 1fr))"
        }
        self._panels: list[_Panel] = []
        self._layout: tuple[Any, ...] = ()

    def show(self, chart: ErrorFigure) -> None:
        layout = (len(chart.panels), chart.ladder and len(chart.ticks))
        panels = self._panels if layout == self._layout else [_Panel(chart) for _ in chart.panels]
        for panel, (title, curve) in zip(panels, chart.panels.items(), strict=True):
            panel.show(chart, title, curve)
        if panels is not self._panels:
            self._layout, self._panels = layout, panels
            self.grid[:] = [panel.figure for panel in panels]
        self.key.object = _key(chart)


class _Panel:
    def __init__(self, chart: ErrorFigure) -> None:
        x_type, y_type = chart.oriented("linear", "log")
        least = max(15, 1.3 * len(chart.ticks) + 5) if chart.ladder else 15
        self.figure = plot = theme.figure(
            "Errors",
            *chart.axis_labels,
            # Two rows of panels fill the window, whatever its height.
            styles={"height": f"clamp({least}rem, 50vh - 7.5rem, 30rem)"},
            x_axis_type=x_type,
            y_axis_type=y_type,
            x_range=Range1d(start=1, end=2),
            y_range=Range1d(start=1, end=2),
        )
        for axis, grid in ((plot.xaxis, plot.xgrid), (plot.yaxis, plot.ygrid)):
            axis.ticker = grid.ticker = FixedTicker()
        self._shade = BoxAnnotation(fill_color=OUTSIDE_COLOR, fill_alpha=1, line_color=None, level="underlay")
        plot.add_layout(self._shade)
        self._sources = data = {
            name: ColumnDataSource({column: [] for column in columns}, name=name)
            for name, columns in _COLUMNS.items()
        }
        outline = {"line_width": 7, "line_alpha": 0.3} if chart.ladder else {"line_alpha": 0.2}
        plot.patches("xs", "ys", color="color", fill_alpha=0.2, source=data["bands"], **outline)
        plot.multi_line(
            "xs", "ys", color="color", line_width=1.5, line_dash="dashed", source=data["projection"]
        )
        plot.multi_line("xs", "ys", color="color", line_width=3, line_dash=[3, 7], source=data["motion"])
        plot.multi_line("xs", "ys", color="color", line_width=theme.LINE_WIDTH, source=data["reduction"])
        marks = plot.scatter(
            "x", "y", size="size", marker="shape", color="color", fill_alpha="fill", line_width=1.5,
            source=data["marks"],
        )  # fmt: skip
        # Bokeh shows these fields as text, which it would not in an HTML template.
        plot.add_tools(
            HoverTool(renderers=[marks], tooltips=[("Method", "@label"), ("Error", "@figure")], visible=False)
        )

    def show(self, chart: ErrorFigure, title: str, panel: list[ErrorCurve]) -> None:
        plot = self.figure
        plot.title.text = chart.heading(title)
        self._shade.visible = title in chart.outside
        ends, ticks = chart.oriented(chart.span, chart.errors), chart.oriented(chart.ticks, chart.error_ticks)
        for axis, extent, (start, end), marked in zip(
            (plot.xaxis, plot.yaxis), (plot.x_range, plot.y_range), ends, ticks, strict=True
        ):
            extent.update(start=start, end=end, reset_start=start, reset_end=end)
            axis.ticker.ticks, axis.major_label_overrides = list(marked), _short(marked)
        rows = _rows(chart, panel)
        for name, columns in _COLUMNS.items():
            self._sources[name].data = {
                c: [row[index] for row in rows[name]] for index, c in enumerate(columns)
            }


def _short(ticks: dict[float, str]) -> dict[float, str]:
    """A long list of options would leave no room for the plot. The table and the tooltips have it whole."""
    return {at: text if len(text) <= 28 else f"{text[:13]}…{text[-14:]}" for at, text in ticks.items()}


def _rows(chart: ErrorFigure, panel: list[ErrorCurve]) -> dict[str, list[tuple[Any, ...]]]:
    rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    for curve in panel:
        color, shape = chart.styles[curve.label]
        solid, shape = curve.measure == "reduction", "cross" if curve.measure == "motion" else shape
        for marks in curve.stretches:
            places, _, medians, lows, highs = map(list, zip(*marks, strict=True))
            rows[curve.measure].append((*chart.oriented(places, medians), color))
            if lows != highs:
                rows["bands"].append((*chart.oriented(places + places[::-1], lows + highs[::-1]), color))
        for mark in curve.marks:
            text = f"{MEASURES[curve.measure]} {theme.number(mark.median)} at 2n = {mark.dim}"
            if mark.low < mark.high:
                text += f", from {theme.number(mark.low)} to {theme.number(mark.high)}"
            size = (6 + solid + 3 * chart.ladder) * (1 if shape in ("circle", "square") else 1.3)
            place = chart.oriented(mark.place, mark.median)
            rows["marks"].append((*place, color, shape, float(solid), size, curve.label, text))
        for at, steps in curve.diverged.items():
            text = f"Diverged at step {', '.join(map(str, steps))}"
            rows["marks"].append(
                (*chart.oriented(at, chart.diverged_level), color, "x", 1.0, 15, curve.label, text)
            )
    return rows


def _key(chart: ErrorFigure) -> str:
    named = {} if chart.ladder else chart.styles
    entries = [
        f'<b style="color:{color}">{_SYMBOLS[shape]}</b>{theme.as_text(label)}'
        for label, (color, shape) in named.items()
    ]
    for measure in chart.measures:
        mark, line = _KEYS[measure]
        sample = f"<b>{mark}</b>" if chart.ladder else f'<i style="border-top:{line}"></i>'
        entries.append(f"{sample}{measure} error")
    if chart.has_bands:
        entries.append(f'<i style="height:0.7em;background:{theme.FULL_COLOR}55"></i>range over seeds')
    if chart.has_diverged:
        entries.append("<b>✕</b>diverged")
    return "<p>" + "".join(f"<span>{entry}</span>" for entry in entries) + "</p>"
