"""Widgets built from the options that a system or a method declares."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import panel_material_ui as pmui

from sympdash.app.compat.internals import report_at_once
from sympdash.app.components import layout
from sympdash.app.components.controls import FIELD
from sympdash.app.pages.workbench.wording import title
from sympdash.app.state.links import to_text
from sympdash.app.state.workbench.settings import BenchSettings
from sympdash.app.state.workbench.testbed import slider_step
from sympdash.engine.data.sampling import Sampling
from sympdash.engine.options import Option
from sympdash.engine.reduction.search.goal import TOLERANCE
from sympdash.symbols import symbol

Attempt = Callable[[Callable[[], object]], None]
"""Runs a change, and shows its refusal if there is one."""
_AUTOMATIC = "automatic"


class OptionFields:
    """The widgets of some of the settings' dictionary-valued parameters. They are rebuilt when those change."""

    def __init__(self, settings: BenchSettings, attempt: Attempt, *groups: str) -> None:
        self._settings, self._attempt, self._groups = settings, attempt, groups
        self._widgets: dict[tuple[str, Option], Any] = {}
        self.layout = layout.column()

    def sync(self) -> None:
        declared = [(g, o) for g in self._groups for o in self._settings.declared(g) if self._shows(o)]
        if declared != list(self._widgets):
            self._widgets = {key: self._connected(*key) for key in declared}
            self.layout.objects = list(self._widgets.values())
        for key, widget in self._widgets.items():
            widget.value = self._value(*key)

    def _shows(self, option: Option) -> bool:
        return option is not TOLERANCE

    def _connected(self, group: str, option: Option) -> Any:
        def apply(event: Any) -> None:
            if event.new != self._value(group, option):
                self._attempt(partial(self._set, group, option, event.new))
                self.sync()

        widget = self._widget(option, self._value(group, option))
        widget.param.watch(apply, "value")
        return widget

    def _widget(self, option: Option, value: Any) -> Any:
        shared = {"label": title(option.name), "value": value, "helper_text": option.doc, **FIELD}
        if not _has_choices(option):
            return pmui.TextInput(placeholder=_AUTOMATIC, **shared)
        choices = [to_text(choice) for choice in option.choices or (True, False)]
        return pmui.Select(options=[_AUTOMATIC] * (option.default is None) + choices, **shared)

    def _value(self, group: str, option: Option) -> Any:
        text = to_text(self._settings.effective(group, option))
        return text or _AUTOMATIC if _has_choices(option) else text

    def _set(self, group: str, option: Option, value: Any) -> None:
        self._settings.set_entry_from_text(group, option, "" if value == _AUTOMATIC else value)


class ToleranceField(OptionFields):
    """A search's tolerance, which stands beside the method because it takes the place of the dimension."""

    def __init__(self, settings: BenchSettings, attempt: Attempt) -> None:
        super().__init__(settings, attempt, "options")

    def _shows(self, option: Option) -> bool:
        return option is TOLERANCE

    def _widget(self, option: Option, value: Any) -> Any:
        hint = "Such as 0.01. Leave it empty for the most accurate model of one dimension."
        return pmui.TextInput(label=title(option.name), value=value, helper_text=hint, **FIELD)


class Sliders(OptionFields):
    """A slider for each parameter, with marks at the ends of the training range."""

    def __init__(self, settings: BenchSettings, attempt: Attempt) -> None:
        super().__init__(settings, attempt, "parameters")
        self._marked: object = None

    def sync(self) -> None:
        super().sync()
        selection = self._settings.selection
        testbed, sampling = selection.testbed, selection.run.sampling or Sampling()
        if (system := testbed.system) and self._marked != (testbed, sampling):
            self._marked = testbed, sampling
            trained = system.named(sampling.thetas(system).T)
            for (_, option), slider in self._widgets.items():
                ends = sorted({float(trained[option.name].min()), float(trained[option.name].max())})
                slider.marks = [{"value": end, "label": f"{end:.3g}"} for end in ends]

    def _widget(self, option: Option, value: Any) -> Any:
        if option.bounds is None:
            return super()._widget(option, value)
        start, end = option.bounds
        shared = {"label": symbol(option.name), "start": start, "end": end, "value": value, **FIELD}
        if option.kind is int:
            return pmui.IntSlider(**shared)
        slider = pmui.FloatSlider(
            step=slider_step(start, end), format="0[.][00000000]", track=False, **shared
        )
        return report_at_once(slider)  # The bench itself skips a value that another follows.

    def _value(self, group: str, option: Option) -> Any:
        return self._settings.effective(group, option)

    def _set(self, group: str, option: Option, value: Any) -> None:
        self._settings.set_entry(group, option, value)


def _has_choices(option: Option) -> bool:
    return bool(option.choices) or option.kind is bool
