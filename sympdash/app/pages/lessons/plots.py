"""The lessons' flat plots. Their ranges are fixed, so that an animation repaints only what moves."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np
from bokeh.models import ColumnDataSource, CustomJSTickFormatter, Range1d

from sympdash.app.components import theme
from sympdash.app.components.player import Player, Track

Layout = TypeVar("Layout", bound=Any)

_FILLING_CSS = ":host { flex: 1 0 auto !important; height: auto !important; }"
_PERCENT = """
return tick.toLocaleString("en", {style: "percent", maximumSignificantDigits: 3})
"""
_STYLES: dict[str, dict[str, Any]] = {
    "line": {"line_width": theme.LINE_WIDTH},
    "wide": {"line_width": 2.5 * theme.LINE_WIDTH, "line_alpha": 0.55},
    "dashed": {"line_width": theme.LINE_WIDTH, "line_dash": [8, 6]},
}


def plot_height(usual: str, least: str) -> str:
    """A plot's style sheet. On a projector it has the room that `filling` layouts give it, and at least `least`."""
    height = f"max({least}, (1 - var(--projector, 0)) * {usual})"
    return f":host {{ min-height: {height} !important; }}" + _FILLING_CSS


def filling(layout: Layout) -> Layout:
    """Let a layout take its share of the height that its column has to spare."""
    layout.stylesheets = [*layout.stylesheets, _FILLING_CSS]
    return layout


def side_by_side(*items: Any, **params: Any) -> Any:
    """A row of the stage. It stays one row beside the controls on a projector 1024 pixels wide."""
    return filling(theme.grid(*items, min_width=310, **params))


class Chart:
    """Curves that change with the settings, under an optional time cursor or moving curves."""

    def __init__(
        self, title: str, x_label: str, log: bool = False, shares: bool = False, staged: bool = True
    ) -> None:
        """With `shares`, the vertical axis reads in per cent. A `staged` chart stands above the player."""
        self.figure = theme.figure(
            title,
            x_label,
            height=200,  # only at first: the style sheet follows the window
            margin=(0, 10, 0, 0),
            stylesheets=[plot_height("max(13rem, min(29vh, 55vw))", least="9rem" if staged else "13rem")],
            tools="",
            toolbar_location=None,
            x_range=Range1d(start=0, end=1),
            y_range=Range1d(start=0.1, end=1),
            y_axis_type="log" if log else "linear",
        )
        if not log:
            self.figure.yaxis.ticker.desired_num_ticks = 4
        if shares:
            self.figure.yaxis.formatter = CustomJSTickFormatter(code=_PERCENT)
        self._sources: dict[str, ColumnDataSource] = {}
        self._tracks: dict[str, Track] = {}

    def line(self, name: str, color: str, style: str = "line") -> Any:
        return self.figure.line("x", "y", source=self._source(name), color=color, **_STYLES[style])

    def dot(self, name: str, color: str) -> Any:
        return self.figure.scatter("x", "y", source=self._source(name), color=color, size=14)

    def moving_line(self, name: str, player: Player, color: str, style: str = "line") -> Any:
        track = self._tracks[name] = player.curves("x", "y")
        track.source.name = f"{self.figure.title.text}: {name}"
        return self.figure.line("x", "y", source=track.source, color=color, level="overlay", **_STYLES[style])

    def cursor(self, track: Track) -> None:
        self.figure.vspan(x="t", source=track.source, color=theme.MUTED_COLOR, line_width=1, level="overlay")

    def show(self, x: Any, **curves: Any) -> None:
        for name, y in curves.items():
            self._sources[name].data = {"x": np.asarray(x, np.float32), "y": self._drawable(y)}

    def play(self, times: np.ndarray, x: np.ndarray, **curves: np.ndarray) -> None:
        for name, frames in curves.items():
            self._tracks[name].show(times, x=x, y=self._drawable(frames))

    def frame(self, x: tuple[float, float], y: tuple[float, float]) -> None:
        """Set the ranges. Call it before `show` and `play`."""
        self.figure.x_range.update(start=float(x[0]), end=float(x[1]))
        self.figure.y_range.update(start=float(y[0]), end=float(y[1]))

    def _source(self, name: str) -> ColumnDataSource:
        return self._sources.setdefault(name, ColumnDataSource({"x": [], "y": []}, syncable=False))

    def _drawable(self, values: Any) -> np.ndarray:
        """A canvas stalls on lines that leave it by millions of pixels, as those of a blown-up model do."""
        low, high = self.figure.y_range.start, self.figure.y_range.end
        reach = 20 * (high - low)
        return np.clip(values, low / 100 if low > 0 else low - reach, high + reach).astype(np.float32)


def padded(values: np.ndarray, share: float = 0.15) -> tuple[float, float]:
    """The range of the values, with room on both sides."""
    low, high = np.nanmin(values), np.nanmax(values)
    return low - share * (high - low), high + share * (high - low)


def decades(*curves: np.ndarray, most: float) -> tuple[float, float]:
    """A logarithmic range that holds the curves, but ends at `most`."""
    values = np.concatenate(curves)
    values = values[values > 0]
    return values.min() / 2, min(2 * values.max(), most)
