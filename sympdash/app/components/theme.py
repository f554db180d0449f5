"""Colours that look the same on every page.

The shell restyles axes, legends and backgrounds in the browser when the theme changes, and enlarges type and
lines in projector mode. So a page gives sizes in `em`, and uses colours that read on white and on near-black.
"""

from __future__ import annotations

from sympdash.palette import METHOD_COLORS

FULL_COLOR = "#8A9099"
MUTED_COLOR = "#80868F"
WARNING_COLOR = "#C98500"
# Bokeh names Helvetica alone, and Firefox draws a serif face where that is missing.
PLOT_FONT = "Helvetica, Arial, sans-serif"


def color(method: str) -> str:
    """The one colour of a method. Any other name, such as "full", is the full model's grey."""
    return METHOD_COLORS.get(method, FULL_COLOR)
