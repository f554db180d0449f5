"""Keeping a page's state in its address, so that a link restores the view."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

import panel as pn
import param

from sympdash.app.compat.internals import survive_second_question_mark
from sympdash.app.components.component import Component
from sympdash.app.session import in_session
from sympdash.app.state.links import set_from_text, to_text

_SHOWN_LENGTH = 160


class LinkState(Component):
    """Put one in the page. It takes no room unless it has a bad value to report.

    Its keys are in the address for as long as it is in the page.
    Panel's `location.sync` is not used: it drops good values along with a bad one, and adds a history
    entry for every change. Outside a served page, as in a notebook, the address is left alone.

    >>> link = LinkState()
    >>> link.keep(model, ["system", "mu"])
    """

    entries = param.Dict(default={}, doc="Texts to write into the address; None removes a key.")
    problems = param.List(default=[], doc="Why values of the link were ignored. Shown as plain text.")

    def __init__(self, query: str | None = None, **params: Any) -> None:
        """`query`, such as "mu=0.5&dim=4", stands in for the visitor's address."""
        super().__init__(**{"sizing_mode": "stretch_width", "margin": 0, **params})
        self._served = in_session()
        self.keys: list[str] = []
        self._kept: list[tuple[param.Parameterized, list[str]]] = []
        self.refused: dict[str, str] = {}
        if query is None:
            survive_second_question_mark()
            self.given = {
                key: texts[-1].decode(errors="replace") for key, texts in pn.state.session_args.items()
            }
        else:
            self.given = dict(parse_qsl(query, keep_blank_values=True))

    def keep(self, model: param.Parameterized, names: Iterable[str]) -> None:
        """Restore these parameters one by one, in order, and write each later change into the address."""
        names = list(names)
        self._kept.append((model, names))
        for name in names:
            self.restore(name, partial(set_from_text, model, name))

        def record(*events: param.parameterized.Event) -> None:
            # Another watcher may have changed the value again since the event.
            self.write({event.name: to_text(getattr(model, event.name)) for event in events})

        model.param.watch(record, names)

    def reset(self) -> None:
        """Give every kept parameter its default, and take it out of the address."""
        for model, names in self._kept:
            model.param.update({name: model.param[name].default for name in names})
            self.write(dict.fromkeys(names))

    def restore(self, key: str, apply: Callable[[str], object]) -> None:
        """Pass the link's text for `key`, if any, to `apply`, and report a ValueError that it raises."""
        self.keys.append(key)
        if key not in self.given:
            return
        try:
            apply(self.given[key])
        except ValueError as error:
            self.refused[key] = str(error)
            message = f"Ignored {key}={_shortened(self.given[key])} in the link. {_shortened(str(error))}"
            self.problems = [*self.problems, message]
            self.write({key: None})
        else:
            self.write({key: self.given[key]})

    def write(self, texts: dict[str, str | None]) -> None:
        if self._served:
            self.entries = {**self.entries, **texts}


def _shortened(text: str) -> str:
    return text if len(text) <= _SHOWN_LENGTH else text[:_SHOWN_LENGTH] + "…"
