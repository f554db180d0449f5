"""Panel's style sheets from the installed package, where it would link them on a CDN. For Panel 1.9 to 1.12."""

from __future__ import annotations

from collections.abc import Iterable

import panel as pn
from bokeh.model import Model
from bokeh.models.ui.ui_element import UIElement
from panel.io.notebook import patch_inline_stylesheets


def inline_stylesheets(models: Iterable[Model]) -> None:
    for model in list(models):
        if isinstance(model, UIElement):
            patch_inline_stylesheets(model)


def inline_in_holoviews() -> None:
    """HoloViews renders through Panel, but leaves out the step that inlines Panel's stylesheets."""
    if _inline_first_render not in (hooks := pn.viewable.Viewable._preprocessing_hooks):
        hooks.append(_inline_first_render)


def _inline_first_render(_: pn.viewable.Viewable, root: Model) -> None:
    if root.ref["id"] not in pn.state._views:  # Panel sees to later changes itself
        inline_stylesheets(root.references())
