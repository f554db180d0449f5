"""The HoloViews elements of the `plot` methods, thinned to what a screen can show."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from sympdash.app.components.plot import LINE_WIDTH, finish
from sympdash.app.notebook.loading import holoviews, prepare_notebook
from sympdash.engine.options import Option

CURVE_POINTS = 20_000
IMAGE_SIDE = 400
_LEGEND = {"orientation": "horizontal", "padding": 2, "margin": 2, "border_line_alpha": 0}
_LOOK: dict[str, Any] = {
    "height": 300,
    "responsive": True,
    "show_grid": True,
    "shared_axes": False,
    "active_tools": [],
    "hooks": [lambda plot, _: finish(plot.state)],
}
hv = holoviews()


def draw(kinds: Mapping[str, Callable[..., Any]], kind: str, /, *subjects: Any) -> Any:
    chosen = kinds[Option("plot", "", "", str, tuple(kinds)).check(kind)]
    prepare_notebook()
    return chosen(*subjects)


def evenly_along(axis: np.ndarray, most: int) -> np.ndarray:
    """At most `most` indices of the entries nearest to an even spacing of `axis`, which is monotonic."""
    order = np.argsort(axis)
    even = np.linspace(axis[order[0]], axis[order[-1]], min(len(axis), most))
    return np.rint(np.interp(even, axis[order], order)).astype(int)


def curve(x: Any, y: Any, names: tuple[str, str], label: str = "", **style: Any) -> Any:
    stride = -(-len(x) // CURVE_POINTS) or 1
    element = hv.Curve((np.asarray(x)[::stride], np.asarray(y)[::stride]), *names, label=label)
    return element.opts(backend="bokeh", **{"line_width": LINE_WIDTH, "tools": ["hover"]} | style)


def panel(curves: Iterable[Any], title: str, **options: Any) -> Any:
    look = _LOOK | {"legend_position": "top_right", "legend_opts": _LEGEND}
    return hv.Overlay(list(curves)).opts(backend="bokeh", title=title, **look, **options)


def image(x: np.ndarray, y: np.ndarray, values: np.ndarray, names: list[str], title: str) -> Any:
    """`values[i, j]` is at about (x[j], y[i]), both evenly spaced."""
    axes = [np.linspace(axis[0], axis[-1], len(axis)) for axis in (x, y)]
    bounds = [axis if len(axis) > 1 else np.r_[axis, axis + 1] for axis in axes]  # no extent, no image
    filled = np.broadcast_to(values, (len(bounds[1]), len(bounds[0])))
    look = _LOOK | {
        "cmap": "RdBu_r",
        "symmetric": True,
        "colorbar": True,
        "tools": ["hover"],
        "show_grid": False,
    }
    element = hv.Image((*bounds, filled), names[:2], names[2], rtol=1e-3)
    return element.opts(backend="bokeh", title=title, **look)


def side_by_side(panels: Iterable[Any]) -> Any:
    options = {"shared_axes": False, "sizing_mode": "stretch_width", "merge_tools": False, "toolbar": None}
    return hv.Layout(list(panels)).opts(backend="bokeh", **options).cols(2)
