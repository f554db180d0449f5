"""Colours, figures and text that look the same on every page.

The shell restyles axes, legends and backgrounds in the browser when the theme changes, and enlarges type and
lines in projector mode. So a page gives sizes in `em`, and uses colours that read on white and on near-black.
"""

from __future__ import annotations

import html
import math
from types import ModuleType
from typing import Any

import panel as pn
from bokeh import plotting
from bokeh.models import LogAxis

from sympdash.app.components.log_axis import label_log_axis
from sympdash.palette import METHOD_COLORS

FULL_COLOR = "#8A9099"
MUTED_COLOR = "#80868F"
WARNING_COLOR = "#C98500"
LINE_WIDTH = 2.5
# Bokeh names Helvetica alone, and Firefox draws a serif face where that is missing.
PLOT_FONT = "Helvetica, Arial, sans-serif"
# For `css` and `styles`: these follow the theme switch.
MUTED_TEXT = "var(--panel-on-secondary-color, #666)"
DIVIDER = "var(--divider-color, #8884)"

# The header's buttons.
PILL_CSS = """
.pill { font: inherit; font-size: 15px; color: inherit; background: none; cursor: pointer; padding: 5px 12px;
    border: 1px solid color-mix(in srgb, currentColor 50%, transparent); border-radius: 16px; }
"""

_TEXT_CSS = f"""
:host {{ font-size: 0.9375rem; line-height: 1.45; min-width: 0; overflow-wrap: anywhere; }}
h1 {{ font-size: 1.5rem; margin: 0 0 0.3em; }}
h2 {{ font-size: 1.25rem; margin: 0 0 0.3em; }}
h3 {{ font-size: 1rem; margin: 0.6em 0 0.2em; }}
p {{ margin: 0 0 0.5em; }}
.muted {{ color: {MUTED_TEXT}; font-size: 0.875em; }}
.notice {{ border-left: 4px solid {WARNING_COLOR}; background: {WARNING_COLOR}22; padding: 0.3em 0.7em; }}
.swatch {{ display: inline-block; width: 0.8em; height: 0.8em; border-radius: 50%; margin-right: 0.4em; }}
.bar {{ height: 6px; margin-bottom: 0.4em; border-radius: 3px;
    background: linear-gradient(to right, var(--panel-primary-color) var(--done), #8884 0); }}
table {{ border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; overflow-wrap: normal; }}
th, td {{ padding: 0.25em 0.6em; text-align: right; border-bottom: 1px solid {DIVIDER}; }}
th {{ color: {MUTED_TEXT}; font-weight: 400; }}
th:first-child, td:first-child {{ text-align: left; }}
/* A table that is still too wide scrolls alone, and not the page with it. */
div:has(> table) {{ overflow-x: auto; }}
@media (max-width: 599px) {{ table {{ font-size: 0.875em; }} th, td {{ padding-inline: 0.3em; }} }}
"""


def color(method: str) -> str:
    """The one colour of a method. Any other name, such as "full", is the full model's grey."""
    return METHOD_COLORS.get(method, FULL_COLOR)


def figure(title: str = "", x_label: str = "", y_label: str = "", height: int = 260, **options: Any) -> Any:
    """A Bokeh figure that fills its column. `options` go to `bokeh.plotting.figure`."""
    defaults: dict[str, Any] = {
        "sizing_mode": "stretch_width",
        "tools": "box_zoom,reset,save",
        "active_drag": None,
    }
    plot = plotting.figure(
        title=title or None,
        x_axis_label=x_label or None,
        y_axis_label=y_label or None,
        height=height,
        **defaults | options,
    )
    _finish(plot)
    return plot


def holoviews() -> ModuleType:
    """HoloViews with its Bokeh backend, imported on first use since that takes a second."""
    import holoviews.plotting.bokeh

    return holoviews


def plot_options(height: int = 300, **options: Any) -> dict[str, Any]:
    """Options for a HoloViews element or overlay that match `figure`: `curves.opts(**plot_options())`."""
    hooks = [lambda plot, _: _finish(plot.state), *options.pop("hooks", [])]
    shared = {"responsive": True, "show_grid": True, "shared_axes": False, "active_tools": []}
    return shared | {"height": height, "hooks": hooks} | options


def as_text(value: object) -> str:
    """Make a file name, label, URL value or error message safe inside HTML. It is not safe in Markdown."""
    return html.escape(str(value))


def prose(markup: str = "", css: str = "", **params: Any) -> pn.pane.HTML:
    """HTML in the product's type, with tables and the classes `muted` and `notice`.

    Everything in `markup` that came from a user must have passed through `as_text`.
    """
    defaults = {"sizing_mode": "stretch_width", "disable_math": True}
    return pn.pane.HTML(markup, stylesheets=[_TEXT_CSS + css], **defaults | params)


def notice(message: object) -> str:
    """Markup for `prose` that shows a warning or an error message as text."""
    return f'<p class="notice" role="status">{as_text(message)}</p>'


def swatch(method: str) -> str:
    """Markup for `prose`: a dot in the method's colour."""
    return f'<span class="swatch" style="background:{color(method)}"></span>'


def progress_bar(share: float) -> str:
    """Markup for `prose`: a bar that is filled up to `share`."""
    return f'<div class="bar" role="progressbar" aria-valuenow="{100 * share:.0f}" style="--done:{share:.1%}"></div>'


def number(value: float | None) -> str:
    """An error figure to three digits. None does not apply, and infinity is a diverged solve."""
    if value is None:
        return "–"
    if not math.isfinite(value):
        return "diverged"
    return f"{value:.1e}" if 0 < abs(value) < 1e-3 or abs(value) >= 1e3 else f"{value:#.3g}".rstrip(".")


def grid(*items: Any, min_width: int = 380, **params: Any) -> pn.Column:
    """Equal columns of at least `min_width` pixels, which stack on a phone."""
    styles = {
        "display": "grid",
        "grid-template-columns": f"repeat(auto-fit, minmax(min({min_width}px, 100%), 1fr))",
        "gap": "4px 12px",
    }
    # A column's hidden scroll button would take a cell.
    hidden = ".scroll-button { display: none; }"
    return pn.Column(*items, styles=styles, stylesheets=[hidden], sizing_mode="stretch_width", **params)


def _finish(plot: Any) -> None:
    plot.toolbar.logo = None
    plot.toolbar.autohide = True
    plot.toolbar_inner = True
    plot.axis.axis_label_text_font = plot.axis.major_label_text_font = PLOT_FONT
    if plot.title is not None:
        plot.title.text_font = PLOT_FONT
    for axis, lines in (
        *zip(plot.xaxis, plot.xgrid, strict=False),
        *zip(plot.yaxis, plot.ygrid, strict=False),
    ):
        if isinstance(axis, LogAxis):
            label_log_axis(axis, lines)
    # The browser's restyling of these would come back to the server, a message for each.
    for part in (plot, plot.title, plot.toolbar, *plot.axis, *plot.grid):
        if part is not None:
            part.syncable = False
