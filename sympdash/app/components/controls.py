"""Buttons, and a widget for a Param parameter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui
import param

WIDE: dict[str, Any] = {"sizing_mode": "stretch_width"}
FIELD = WIDE | {"size": "small", "margin": (7, 10)}


def button(label: str, action: Callable[[], object], variant: Any = "outlined", **params: Any) -> pmui.Button:
    return pmui.Button(label=label, variant=variant, on_click=lambda _: action(), **params)


def control(settings: param.Parameterized, name: str) -> Any:
    parameter = settings.param[name]
    if isinstance(parameter, param.Boolean):
        return pmui.Switch.from_param(parameter, **WIDE)
    if isinstance(parameter, param.Selector):
        return pmui.Select.from_param(parameter, **WIDE)
    # A slider reports when it is let go: a class that drags together would otherwise swamp the server.
    whole = isinstance(parameter, param.Integer)
    slider = (pmui.IntSlider if whole else pmui.FloatSlider)(
        label=parameter.label,
        start=parameter.bounds[0],
        end=parameter.bounds[1],
        step=parameter.step or 1,
        value=getattr(settings, name),
        format="0" if whole else "0[.][000]",
        **WIDE,
    )
    slider.param.watch(lambda event: setattr(settings, name, round(event.new, 9)), "value_throttled")
    settings.param.watch(lambda event: setattr(slider, "value", event.new), name)
    return slider
