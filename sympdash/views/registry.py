"""The dashboard's pages. One line here adds a page to the navigation and to the server."""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass

from sympdash.views.page import Context, PageView


@dataclass(frozen=True)
class PageEntry:
    """`view` is "module:class", so that a page costs nothing until it is opened."""

    slug: str
    title: str
    view: str

    def build(self, context: Context) -> PageView:
        return pkgutil.resolve_name(self.view)(context)


# In the order of the navigation. The first is the landing page.
_ENTRIES = (
    PageEntry("workbench", "Workbench", "sympdash.views.workbench.page:WorkbenchPage"),
)  # fmt: skip

PAGES = {entry.slug: entry for entry in _ENTRIES}
