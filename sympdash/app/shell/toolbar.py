"""The header's navigation and the message corner."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

import param
from panel.custom import JSComponent

from sympdash.app.pages.registry import PAGES

_KEPT_MESSAGES = 5

_CSS = """
:host { min-width: 0; contain: inline-size; }
.toolbar { position: relative; display: flex; width: 100%; align-items: center; overflow: hidden; color: white;
    font-size: 15px; }
nav { display: flex; flex: none; }
a { color: inherit; opacity: 0.85; padding: 12px 10px; text-decoration: none; white-space: nowrap;
    border-bottom: 3px solid transparent; }
a:hover, a[aria-current] { opacity: 1; }
a[aria-current] { border-color: #4fd1ab; font-weight: 700; }
/* WebKit would draw its own white box under the white text, and an iPhone zooms in on type under 16px. */
select { display: none; flex: 1; width: 100%; min-width: 0; max-width: 20em; padding: 5px 26px 5px 12px;
    appearance: none; border: 1px solid #fff7; border-radius: 16px; font: inherit; font-size: 16px; color: inherit;
    text-overflow: ellipsis; cursor: pointer;
    background: conic-gradient(from -45deg at bottom, white 90deg, #0000 0) right 10px center / 10px 5px no-repeat; }
option { color: black; }
.messages { position: fixed; right: 16px; bottom: 16px; max-width: min(28rem, 90vw); }
.messages p { background: #323a45; border-left: 4px solid #e69f00; border-radius: 4px; padding: 10px 14px;
    margin: 8px 0 0; font-size: 1rem; box-shadow: 0 2px 8px #0006; overflow-wrap: anywhere; cursor: pointer; }
.cramped nav { position: absolute; visibility: hidden; }
.cramped select { display: block; }
"""


class Toolbar(JSComponent):
    """Everything it shows is set as text, never as markup."""

    pages = param.List([[entry.slug, entry.title] for entry in PAGES.values()], doc="Slugs and titles.")
    page: param.Selector[str] = param.Selector(objects=list(PAGES), doc="The slug of the open page.")
    served = param.Boolean(doc="Whether the window's history is ours to add to, unlike in a notebook.")
    messages = param.List(doc="The latest messages, numbered so that each is shown once.")

    _esm = Path(__file__).with_suffix(".js")
    _stylesheets: ClassVar = [_CSS]

    def notify(self, text: str) -> None:
        count = self.messages[-1][0] + 1 if self.messages else 1
        self.messages = [*self.messages, [count, str(text)]][-_KEPT_MESSAGES:]
