"""The controls that describe a study."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import panel_material_ui as pmui

from sympdash.app.components.controls import FIELD, WIDE, button
from sympdash.app.state.links import set_from_text, to_text
from sympdash.app.state.study import Study
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.methods import METHODS
from sympdash.studies.presets import PRESETS


class Form:
    def __init__(self, study: Study, notify: Callable[[str], None]) -> None:
        back = button("Back to the preset", study.reset, "text", visible=study.edited, margin=(0, 10))
        study.param.watch(lambda *_: back.param.update(visible=study.edited), ["results", "problem"])
        self._boxes = [
            _new_variant(study),
            *(_text_box(study, name) for name in ("dims", "seeds", "tests", "margin")),
        ]
        self.objects = [
            pmui.Select.from_param(study.param.preset, description="", **FIELD | {"margin": (16, 10, 7, 10)}),
            pmui.Select.from_param(study.param.system, description="", **FIELD),
            _methods(study, notify),
            *self._boxes,
            pmui.Switch.from_param(study.param.use_shipped, description="", margin=(0, 10)),
            back,
        ]

    def check(self) -> None:
        """Refuse to go on while a box shows other settings than the study has."""
        for box in self._boxes:
            if box.error_state:
                raise InputError(f"Correct “{box.label}” first. {box.helper_text}")


def _attempt(box: Any, action: Callable[[], None]) -> bool:
    """Show a refusal under the box that caused it."""
    try:
        action()
    except ValueError as error:
        box.param.update(error_state=True, helper_text=str(error))
        return False
    box.param.update(error_state=False, helper_text="")
    return True


def _text_box(study: Study, name: str) -> Any:
    parameter = study.param[name]
    box = pmui.TextInput(
        label=parameter.label, value=to_text(getattr(study, name)), placeholder=parameter.doc, **FIELD
    )
    typing = False

    def typed(event: Any) -> None:
        nonlocal typing
        typing = True  # A refused text stays in the box, to be corrected.
        _attempt(box, partial(set_from_text, study, name, event.new.strip()))
        typing = False

    def follow(event: Any) -> None:
        if not typing:
            box.value = to_text(event.new)

    box.param.watch(typed, "value")
    study.param.watch(follow, name, onlychanged=False)
    return box


def _methods(study: Study, notify: Callable[[str], None]) -> Any:
    choice = pmui.MultiChoice(label="Methods", margin=(7, 10), **WIDE)

    def follow(*_: Any) -> None:
        offered = dict.fromkeys([*PRESETS[study.preset].variants, *METHODS, *study.methods])
        choice.param.update(options=list(offered), value=list(study.methods))

    def chosen(event: Any) -> None:
        try:
            set_from_text(study, "methods", to_text(event.new))
        except ValueError as error:
            notify(str(error))

    follow()
    choice.param.watch(chosen, "value")
    study.param.watch(follow, "methods")
    return choice


def _new_variant(study: Study) -> Any:
    box = pmui.TextInput(label="Add a method with options", placeholder="sae:depth=8:width=32", **FIELD)

    def typed(event: Any) -> None:
        if _attempt(box, partial(study.add_method, event.new) if event.new.strip() else lambda: None):
            box.value = ""

    box.param.watch(typed, "value")
    return box
