"""Axis ranges that are set, not fitted: fitted ones would follow each frame of the animation."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from bokeh.models import Range1d

from sympdash.app.components import theme

_MOST_DECADES = 17
# Two rows of plots and the text around them fill the window, whatever its height.
_HEIGHT = "clamp(14rem, 50vh - 10rem, 30rem)"


def fixed_figure(
    title: str, x_label: str, log: bool = False, tools: str = "pan,wheel_zoom,reset,save", **options: Any
) -> Any:
    ranges: dict[str, Any] = {
        "x_range": Range1d(start=0, end=1),
        "y_range": Range1d(start=0.01, end=1),
        "y_axis_type": "log" if log else "linear",
    }
    plot = theme.figure(title, x_label, styles={"height": _HEIGHT}, tools=tools, **ranges | options)
    plot.toolbar_location = "right" if tools else None
    for axis in plot.xaxis if log else plot.axis:
        axis.ticker.desired_num_ticks = 4
    return plot


def extent(arrays: Iterable[np.ndarray | None]) -> tuple[float, float]:
    values = np.concatenate([[], *(np.ravel(array) for array in arrays if array is not None)])
    values = values[np.isfinite(values)]
    return (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)


def span(axis: Any, low: float, high: float) -> None:
    axis.update(start=float(low), end=float(high), reset_start=float(low), reset_end=float(high))


def cover(axis: Any, low: float, high: float, padding: float = 0.08) -> None:
    """Show these values. The axis stays as it is while they fill half of it, so that plots do not twitch."""
    room = padding * (high - low) or 0.1 * abs(low) or 1.0
    start, end = axis.reset_start, axis.reset_end
    if (
        start is None
        or not start + room / 3 <= low <= high <= end - room / 3
        or end - start > 2 * (high - low + room)
    ):
        span(axis, low - room, high + room)


def cover_decades(axis: Any, arrays: Iterable[np.ndarray | None]) -> None:
    low, high = extent(array[array > 0] for array in arrays if array is not None)
    first, last = math.floor(math.log10(low or 0.01)), math.log10(high) + 0.1
    first = max(first, -16)
    last = min(math.ceil(2 * last) / 2, first + _MOST_DECADES)
    span(axis, 10.0 ** min(first, math.floor(last) - 1), 10.0**last)
