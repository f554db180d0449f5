"""A widget for each of a lesson's settings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui
import param


def reset_button(reset: Callable[[], None]) -> Any:
    return pmui.Button(
        label="Reset lesson", variant="outlined", on_click=lambda _: reset(), sizing_mode="stretch_width"
    )


def control(lesson: param.Parameterized, name: str) -> Any:
    parameter = lesson.param[name]
    layout = {"sizing_mode": "stretch_width"}
    if isinstance(parameter, param.Boolean):
        return pmui.Switch.from_param(parameter, **layout)
    if isinstance(parameter, param.Selector):
        return pmui.Select.from_param(parameter, **layout)
    # A slider reports when it is let go: a class that drags together would otherwise swamp the server.
    whole = isinstance(parameter, param.Integer)
    slider = (pmui.IntSlider if whole else pmui.FloatSlider)(
        label=parameter.label,
        start=parameter.bounds[0],
        end=parameter.bounds[1],
        step=parameter.step or 1,
        value=getattr(lesson, name),
        format="0" if whole else "0[.][000]",
        **layout,
    )
    slider.param.watch(lambda event: setattr(lesson, name, round(event.new, 9)), "value_throttled")
    lesson.param.watch(lambda event: setattr(slider, "value", event.new), name)
    return slider
