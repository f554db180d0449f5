"""The header's navigation and the message corner."""

from __future__ import annotations

import param

from sympdash.app.components.component import Component
from sympdash.app.pages.registry import PAGES

_KEPT_MESSAGES = 5


class Toolbar(Component):
    """Everything it shows is set as text, never as markup."""

    pages = param.List([[entry.slug, entry.title] for entry in PAGES.values()], doc="Slugs and titles.")
    page: param.Selector[str] = param.Selector(objects=list(PAGES), doc="The slug of the open page.")
    served = param.Boolean(doc="Whether the window's history is ours to add to, unlike in a notebook.")
    messages = param.List(doc="The latest messages, numbered so that each is shown once.")

    def notify(self, text: str) -> None:
        count = self.messages[-1][0] + 1 if self.messages else 1
        self.messages = [*self.messages, [count, str(text)]][-_KEPT_MESSAGES:]
