"""The one plot of the pages: a Bokeh figure whose curves are replaced several times a second.

Its ranges are set, not fitted: fitted ones would follow each frame of an animation.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from bokeh import models, plotting
from bokeh.models.annotations.legends import ColorBar

from sympdash.app.compat.wire import for_sending
from sympdash.app.components import theme
from sympdash.app.components.log_axis import label_log_axis

LINE_WIDTH = 2.5
LINES: dict[str, dict[str, Any]] = {
    "line": {"line_width": LINE_WIDTH},
    # For the truth, so that it still shows behind a model that matches it.
    "wide": {"line_width": 8, "line_alpha": 0.5},
    "dashed": {"line_width": LINE_WIDTH, "line_dash": [8, 6]},
    "thin dashed": {"line_width": 1.5, "line_dash": "dashed"},
    "dotted": {"line_width": 3, "line_dash": [3, 7]},
}
POINTS: dict[str, dict[str, Any]] = {
    "dot": {"size": 14},
    "large dot": {"size": 22},
    "small dot": {"size": 8},
    "speck": {"size": 3, "fill_alpha": 0.6, "line_alpha": 0},
    "ring": {"size": 14, "fill_alpha": 0, "line_width": LINE_WIDTH},
    "large ring": {"size": 26, "fill_alpha": 0, "line_width": LINE_WIDTH},
    "triangle": {"size": 14, "marker": "triangle"},
}
_PERCENT = 'return tick.toLocaleString("en", {style: "percent", maximumSignificantDigits: 3})'
_MOST_DECADES = 17
Ends = Sequence[float] | np.ndarray


class Curve(NamedTuple):
    """`style` is a key of `LINES` or `POINTS`. It begins as an entry of `markup.key` does."""

    style: str
    color: str
    name: str
    x: Any
    y: Any
    """None leaves the curve out."""


class Plot:
    """It shows curves in the `styles` given, the later on top. `options` go to `bokeh.plotting.figure`.

    With `shares`, the vertical axis reads in per cent.
    """

    def __init__(
        self,
        title: str,
        x_label: str = "",
        y_label: str = "",
        *,
        styles: Sequence[str] = (),
        # Two rows of plots and the text around them fill the window, whatever its height.
        height: str = "clamp(14rem, 50vh - 10rem, 30rem)",
        log: bool = False,
        shares: bool = False,
        hover: bool = False,
        **options: Any,
    ) -> None:
        defaults: dict[str, Any] = {
            "sizing_mode": "stretch_width",
            "styles": {"height": height},
            "tools": "",
            "toolbar_location": "right" if options.get("tools") else None,
            "active_drag": None,
            "x_range": models.Range1d(start=0.01, end=1),
            "y_range": models.Range1d(start=0.01, end=1),
            "y_axis_type": "log" if log else "linear",
        }
        labels: dict[str, Any] = {
            "title": title,
            "x_axis_label": x_label or None,
            "y_axis_label": y_label or None,
        }
        self.figure: Any = plotting.figure(height=200, **labels, **defaults | options)
        for axis in self.figure.axis:
            cast(models.ContinuousTicker, axis.ticker).desired_num_ticks = 4
        finish(self.figure)
        if shares:
            self.figure.yaxis.formatter = models.CustomJSTickFormatter(code=_PERCENT)
        self._layers = {style: self._layer(style) for style in styles}
        if hover:
            lines = [layer for style, layer in self._layers.items() if style in LINES]
            self.hover(lines, "@name: $snap_y at $snap_x", line_policy="nearest")

    def __panel__(self) -> Any:
        return self.figure

    def retitle(self, title: str) -> None:
        self.figure.title.text = title or " "  # An empty one would give up its room.

    def hover(self, renderers: list[Any], tooltips: Any, **options: Any) -> None:
        self.figure.add_tools(
            models.HoverTool(renderers=renderers, tooltips=tooltips, visible=False, **options)
        )

    def frame(self, x: Ends | None = None, y: Ends | None = None) -> None:
        """Set the ranges. Do so before `show`, which cuts curves off far outside them."""
        for axis, ends in ((self.figure.x_range, x), (self.figure.y_range, y)):
            if ends is not None:
                start, end = float(ends[0]), float(ends[-1])
                axis.update(start=start, end=end, reset_start=start, reset_end=end)

    def cover(self, padding: float = 0.08, **extents: Ends) -> None:
        """`frame` with room to spare. An axis stays while the values fill half of it, so that plots do not twitch."""
        for name, (low, high) in extents.items():
            axis = getattr(self.figure, f"{name}_range")
            room = padding * (high - low) or 0.1 * abs(low) or 1.0
            start, end = axis.reset_start, axis.reset_end
            inside = start is not None and start + room / 3 <= low <= high <= end - room / 3
            if not inside or end - start > 2 * (high - low + room):
                self.frame(**{name: (low - room, high + room)})

    def show(self, *curves: Curve) -> None:
        """Replace all that the plot shows in its `styles`."""
        for style, layer in self._layers.items():
            own = [curve for curve in curves if curve.style == style and curve.y is not None]
            rows = [
                (c.name, c.color, for_sending(c.x, float), for_sending(self.clipped(c.y), float)) for c in own
            ]
            if style in POINTS:
                rows = [
                    (name, color, *point) for name, color, x, y in rows for point in zip(x, y, strict=True)
                ]
            fill(layer.data_source, rows)

    def clipped(self, y: Any) -> np.ndarray:
        """A canvas stalls on lines that leave it by millions of pixels, as those of a blown-up model do."""
        low, high = sorted((self.figure.y_range.reset_start or 0, self.figure.y_range.reset_end or 0))
        reach, log = 20 * (high - low), isinstance(self.figure.y_scale, models.LogScale)
        return np.clip(np.asarray(y, float), low / 100 if log else low - reach, high + reach)

    def moving(self, source: Any, style: str, color: str, x: str = "x", y: str = "y", **options: Any) -> Any:
        """Draw a player's track, on the level that is repainted without the rest."""
        draw = self.figure.line if style in LINES else self.figure.scatter
        return draw(x, y, source=source, color=color, level="overlay", **(LINES | POINTS)[style] | options)

    def cursor(self, source: Any) -> None:
        self.figure.vspan(x="t", source=source, color=theme.MUTED_COLOR, line_width=1, level="overlay")

    def strip(self, color: str, *spans: Ends) -> Any:
        """Shade spans of the horizontal axis. `fill` the source that it returns to move them."""
        fill(strips := source("x0", "x1"), spans)
        self.figure.vstrip("x0", "x1", source=strips, color=color, fill_alpha=0.16, line_alpha=0)
        return strips

    def picture(self, source: Any, mapper: Any, bar: bool = False) -> Any:
        """Draw the source's column "image". The renderer's glyph has its place: `x`, `y`, `dw` and `dh`."""
        if bar:
            self.figure.add_layout(ColorBar(color_mapper=mapper, width=8, padding=4), "right")
        return self.figure.image("image", x=0, y=0, dw=1, dh=1, source=source, color_mapper=mapper)

    def _layer(self, style: str) -> Any:
        draw = self.figure.multi_line if style in LINES else self.figure.scatter
        data = source("name", "color", "x", "y", name=f"{self.figure.title.text}: {style}")
        return draw("x", "y", source=data, color="color", **(LINES | POINTS)[style])


def source(*columns: str, **params: Any) -> Any:
    """An empty source, whose changes in the browser stay there."""
    return models.ColumnDataSource({column: [] for column in columns}, syncable=False, **params)


def fill(source: Any, rows: Sequence[Any]) -> None:
    source.data = {column: [row[index] for row in rows] for index, column in enumerate(source.data)}


def extent(*arrays: Any, padding: float = 0) -> tuple[float, float]:
    """The ends of the finite values, with that share of their distance added on both sides."""
    values = np.concatenate([[], *(np.ravel(array) for array in arrays if array is not None)])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    return low - padding * (high - low), high + padding * (high - low)


def positive_extent(*arrays: Any, most: float = math.inf) -> tuple[float, float]:
    """A logarithmic range that holds the values with a factor of two to spare, but ends at `most`."""
    low, high = extent(*(np.extract(np.greater(array, 0), array) for array in arrays if array is not None))
    return (low or 0.01) / 2, min(2 * high, most)


def decades(*arrays: Any) -> tuple[float, float]:
    """A logarithmic range with round ends, which stays as it is while the values change a little."""
    low, high = np.log10(positive_extent(*arrays)) + np.log10([2, 0.63])
    first = max(math.floor(low), -16)
    last = min(math.ceil(2 * high) / 2, first + _MOST_DECADES)
    return 10.0 ** min(first, math.floor(last) - 1), 10.0**last


def finish(figure: Any) -> None:
    """What every figure has in common, also one that HoloViews has made."""
    figure.toolbar.update(logo=None, autohide=True)
    figure.toolbar_inner = True
    figure.axis.axis_label_text_font = figure.axis.major_label_text_font = theme.PLOT_FONT
    figure.title.text_font = theme.PLOT_FONT
    for axis, lines in zip([*figure.xaxis, *figure.yaxis], [*figure.xgrid, *figure.ygrid], strict=False):
        if isinstance(axis, models.LogAxis):
            label_log_axis(axis, lines)
    # The browser's restyling of these would come back to the server, a message for each.
    for part in (figure, figure.title, figure.toolbar, *figure.axis, *figure.grid):
        part.syncable = False
