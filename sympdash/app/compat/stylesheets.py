"""Panel's style sheets from the installed package, where it would link them on a CDN."""

from __future__ import annotations

from collections.abc import Iterable

from bokeh.model import Model
from bokeh.models.ui.ui_element import UIElement
from panel.io.notebook import patch_inline_stylesheets


def inline_stylesheets(models: Iterable[Model]) -> None:
    for model in list(models):
        if isinstance(model, UIElement):
            patch_inline_stylesheets(model)
