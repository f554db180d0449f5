"""A study's figure as an SVG file, with its legend and labels as editable text."""

from __future__ import annotations

import io
import math
import threading
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from sympdash.studies.figure import OUTSIDE_COLOR, ErrorCurve, ErrorFigure, Style
from sympdash.studies.results import Results

_MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D"}
_LINES: dict[str, dict[str, Any]] = {
    "reduction": {},
    "motion": {"linestyle": ":", "linewidth": 2, "marker": "+", "markersize": 8},
    "projection": {"linestyle": "--", "linewidth": 1, "markerfacecolor": "w"},
}
_KEY_COLOR = "#444444"
_DIVERGED: dict[str, Any] = {"marker": "x", "markersize": 8, "markeredgewidth": 2, "linestyle": ""}
# Labels are the user's text and not formulas, and the same results give the same file.
_SETTINGS: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sympdash",
    "text.parse_math": False,
    "text.usetex": False,
}
_ONE_AT_A_TIME = threading.Lock()  # Matplotlib's settings belong to the whole process.


def to_svg(results: Results) -> str:
    chart = ErrorFigure.of(results)
    columns = min(2, len(chart.panels))
    rows = math.ceil(len(chart.panels) / columns)
    height = max(2.9, 0.34 * len(chart.ticks) + 0.8) if chart.ladder else 2.9
    with _ONE_AT_A_TIME, matplotlib.rc_context(_SETTINGS):
        figure = Figure((4.2 * columns + 2.6, height * rows + 0.4), layout="constrained")
        for index, (title, panel) in enumerate(chart.panels.items()):
            axes = figure.add_subplot(rows, columns, index + 1)
            for curve in panel:
                _draw(axes, chart, curve)
            _frame(axes, chart, title, first_column=index % columns == 0)
        handles, names = zip(*_legend(chart), strict=True)
        place: Any = "outside lower center" if chart.ladder else "outside right center"
        figure.legend(handles, names, loc=place, ncols=len(names) if chart.ladder else 1, frameon=False)
        figure.suptitle(results.sweep.system.label)
        figure.savefig(file := io.StringIO(), format="svg", metadata={"Date": None})
    return file.getvalue()


def _line(style: Style, measure: str) -> dict[str, Any]:
    return {"color": style.color, "marker": _MARKERS[style.shape], "markersize": 5} | _LINES[measure]


def _draw(axes: Any, chart: ErrorFigure, curve: ErrorCurve) -> None:
    style = chart.styles[curve.label]
    for band in chart.bands(curve):
        # A band at a single place has no area, and is drawn as a bar.
        axes.fill(
            *band, color=style.color, alpha=0.2, linewidth=7 if len(band[0]) == 2 else 0, joinstyle="bevel"
        )
    for line in chart.lines(curve):
        axes.plot(*line, **_line(style, curve.measure))
    levels = [chart.diverged_level] * len(curve.diverged)
    axes.plot(*chart.oriented(list(curve.diverged), levels), color=style.color, **_DIVERGED)


def _frame(axes: Any, chart: ErrorFigure, title: str, first_column: bool) -> None:
    axes.set(**dict(zip(("xscale", "yscale"), chart.oriented("linear", "log"), strict=True)))
    ticks = chart.oriented(chart.ticks, chart.error_ticks)
    for axis, marked, label in zip((axes.xaxis, axes.yaxis), ticks, chart.axis_labels, strict=True):
        axis.set_ticks(list(marked), list(marked.values()))
        axis.set_minor_locator(NullLocator())
        axis.set_label_text(label)
    x_ends, y_ends = chart.oriented(chart.span, chart.errors)
    axes.set(xlim=x_ends, ylim=y_ends, facecolor=OUTSIDE_COLOR if title in chart.outside else "white")
    axes.set_title(chart.heading(title), fontsize=11)
    axes.tick_params(labelleft=first_column or not chart.ladder)
    axes.grid(color="#dddddd", linewidth=0.6)


def _legend(chart: ErrorFigure) -> list[tuple[Any, str]]:
    named = {} if chart.ladder else chart.styles
    entries: list[tuple[Any, str]] = [
        (Line2D([], [], **_line(style, "reduction")), label.replace(":", ":\n  "))
        for label, style in named.items()
    ]
    for measure in chart.measures:
        entries.append((Line2D([], [], **_line(Style(_KEY_COLOR, "circle"), measure)), f"{measure} error"))
    if chart.has_bands:
        entries.append((Patch(color=_KEY_COLOR, alpha=0.2, linewidth=0), "range over seeds"))
    if chart.has_diverged:
        entries.append((Line2D([], [], color=_KEY_COLOR, **_DIVERGED), "diverged"))
    return entries
