"""Three-dimensional drawings on Bokeh canvases, projected in the browser through one shared camera."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
import param
from bokeh import models
from bokeh.core.properties import value

from sympdash.app.components import plot as plots
from sympdash.app.components import theme
from sympdash.app.components.component import Component
from sympdash.app.pages.lessons.stage import plot_height

BOX = np.array([1.0, 0.85, 0.42])
"""Half the sides of the box that a drawing fills."""
_AXIS_TIPS = np.diag([1.12, 1.25, 0.66])
_GRID_LINES = 5
_PATHS = ("xs", "ys", "alpha")
_COLUMNS = {"curve": _PATHS, "trail": _PATHS, "points": ("x", "y", "size"), "labels": ("x", "y", "text")}
# With pan-y, a touch that starts upward or downward still scrolls the page.
_CANVAS_CSS = """
:host { cursor: grab; }
:host, .bk-Canvas { touch-action: pan-y; user-select: none; }
"""


def in_box(points: np.ndarray, extent: np.ndarray) -> dict[str, np.ndarray]:
    """Columns x, y and z for points (K, 3) whose coordinates reach ±`extent`."""
    return dict(zip("xyz", np.ascontiguousarray((points * BOX / extent).T, np.float32), strict=True))


class Camera(Component):
    """Dragging any of its canvases turns them all. Nearer things are drawn larger and stronger.

    A source has columns x, y and z in units of `BOX`, and may be a player's track.
    """

    azimuth = param.Number(default=-28.0, bounds=(-180, 180), doc="Degrees about the vertical axis.")
    elevation = param.Number(default=30.0, bounds=(-90, 90), doc="Degrees above the floor.")

    _constants: ClassVar = {"home": [azimuth.default, elevation.default]}

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self._floor = _segments(_floor_lines())
        self._axes = _segments(np.stack([-np.diag(BOX), _AXIS_TIPS], axis=1))
        self._labels = plots.source()
        self.label_axes([""] * 3)

    def canvas(self, name: str) -> models.Plot:
        """A plot with a floor and labelled axes."""
        plot = models.Plot(
            name=name,
            x_range=models.Range1d(start=-1, end=1),
            y_range=models.Range1d(start=-1, end=1),
            height=200,  # only at first: the style sheet follows the window
            sizing_mode="stretch_width",
            toolbar_location=None,
            outline_line_color=None,
            background_fill_color=None,
            border_fill_color=None,
            min_border=0,
            stylesheets=[plot_height("min(51vh, 72vw)", least="8rem"), _CANVAS_CSS],
        )
        self._follow(plot)
        self.curve(plot, self._floor, theme.MUTED_COLOR, width=1, alpha=0.35)
        self.curve(plot, self._axes, theme.MUTED_COLOR, width=1.2)
        text = models.Text(
            text_color=theme.MUTED_COLOR,
            text_font=value(theme.PLOT_FONT),
            text_font_size="15px",
            text_font_style="bold",
            text_align="center",
            text_baseline="middle",
            text_line_height=1,
        )
        self._draw(plot, self._labels, "labels", 1, text, level="annotation")
        return plot

    def label_axes(self, labels: list[str]) -> None:
        self._labels.data = in_box(_AXIS_TIPS + 0.13 * np.eye(3), BOX) | {"text": labels}

    def curve(
        self, plot: models.Plot, source: Any, color: str, width: float, alpha: float = 1, **options: Any
    ) -> Any:
        """A line that fades with depth, or with age if `kind` is "trail". A NaN breaks it."""
        glyph = models.MultiLine(line_color=color, line_width=width, line_alpha="alpha", line_join="round")
        return self._draw(plot, source, options.pop("kind", "curve"), alpha, glyph, **options)

    def point(self, plot: models.Plot, source: Any, color: str, size: float, hollow: bool = False) -> Any:
        glyph = models.Scatter(
            size="size",
            fill_color=None if hollow else color,
            line_color=color if hollow else "white",
            line_width=2.5 if hollow else 1.5,
        )
        return self._draw(plot, source, "points", size, glyph, level="overlay")

    def _draw(
        self, plot: models.Plot, source: Any, kind: str, strength: float, glyph: Any, **options: Any
    ) -> Any:
        screen = plots.source(*_COLUMNS[kind], tags=[source, kind, strength])
        self._follow(screen)
        return plot.add_glyph(screen, glyph, selection_glyph=None, nonselection_glyph=None, **options)

    def _follow(self, model: models.Model) -> None:
        self.tags: list[models.Model] = [*self.tags, model]


def _floor_lines() -> np.ndarray:
    """Segments (count, 2, 3) of a grid under the box."""
    marks = np.linspace(-1, 1, _GRID_LINES)
    along_x = [[(-1, mark, -1), (1, mark, -1)] for mark in marks]
    along_y = [[(mark, -1, -1), (mark, 1, -1)] for mark in marks]
    return np.array(along_x + along_y) * BOX


def _segments(ends: np.ndarray) -> models.ColumnDataSource:
    """A source for straight lines, each cut into pieces that can fade with depth."""
    shares = np.append(np.linspace(0, 1, 9), np.nan)[None, :, None]
    points = ends[:, :1] + shares * (ends[:, 1:] - ends[:, :1])
    return models.ColumnDataSource(in_box(points.reshape(-1, 3), BOX), syncable=False)
