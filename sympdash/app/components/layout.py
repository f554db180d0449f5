"""Layouts that fill the width that they are given."""

from __future__ import annotations

from functools import partial
from typing import Any

import panel as pn

column = partial(pn.Column, sizing_mode="stretch_width")
row = partial(pn.Row, sizing_mode="stretch_width")


def grid(*items: Any, least: str = "380px", **params: Any) -> pn.Column:
    """Equal columns of at least that CSS width, which stack on a phone."""
    styles = {
        "display": "grid",
        "grid-template-columns": f"repeat(auto-fit, minmax(min({least}, 100%), 1fr))",
        "gap": "4px 12px",
    }
    # A column's hidden scroll button would take a cell.
    return column(*items, styles=styles, stylesheets=[".scroll-button { display: none; }"], **params)
