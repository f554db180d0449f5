"""A plot of curves that are replaced several times a second."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from bokeh.models import ColumnDataSource, HoverTool, Line, MultiLine

from sympdash.app.compat.wire import for_sending
from sympdash.app.components import theme
from sympdash.app.pages.workbench.axes import fixed_figure
from sympdash.app.pages.workbench.fields import TRUTH_STYLE

Curve = tuple[str, str, str, Any, Any]
"""A name, a colour, a dash pattern, and the values of x and y."""


class CurvePlot:
    """Any number of curves as one glyph, with their values on hover. The truth's is drawn as a band too."""

    def __init__(
        self, title: str, x_label: str, log: bool = False, has_truth: bool = False, **options: Any
    ) -> None:
        self.plot = fixed_figure(title, x_label, log, **options)
        self._truth = ColumnDataSource({"x": [], "y": []}, syncable=False) if has_truth else None
        if self._truth is not None:
            self.plot.add_glyph(self._truth, Line(line_color=theme.FULL_COLOR, **TRUTH_STYLE))
        self._source = ColumnDataSource(_columns([]), name=title, syncable=False)
        lines = self.plot.add_glyph(
            self._source, MultiLine(line_color="color", line_dash="dash", line_width=2)
        )
        tooltips = "@name: $snap_y at $snap_x"
        self.plot.add_tools(
            HoverTool(renderers=[lines], tooltips=tooltips, line_policy="nearest", visible=False)
        )

    def show(self, curves: Iterable[Curve]) -> dict[str, list[Any]]:
        """Draw the curves that have values, and return their columns."""
        self._source.data = columns = _columns([curve for curve in curves if curve[-1] is not None])
        if self._truth is not None:
            found = columns["color"][:1] == [theme.FULL_COLOR]
            self._truth.data = {axis: columns[f"{axis}s"][0] if found else [] for axis in "xy"}
        return columns


def _columns(curves: list[Curve]) -> dict[str, list[Any]]:
    names, colors, dashes, xs, ys = zip(*curves, strict=True) if curves else [()] * 5
    return {
        "name": list(names),
        "color": list(colors),
        "dash": list(dashes),
        "xs": [for_sending(x, float) for x in xs],
        "ys": [for_sending(y, float) for y in ys],
    }
