"""The dashboard's pages. One line here adds a page to the navigation and to the server."""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass

from sympdash.app.pages.page import Context, PageView


@dataclass(frozen=True)
class PageEntry:
    """`view` is "module:class", so that a page's module may import the shell's."""

    slug: str
    title: str
    view: str

    def load(self) -> type[PageView]:
        return pkgutil.resolve_name(self.view)

    def build(self, context: Context) -> PageView:
        return self.load()(context)


# In the order of the navigation. The first is the landing page.
_ENTRIES = (
    PageEntry("torus", "1 Why POD fails", "sympdash.app.pages.lessons.torus:TorusPage"),
    PageEntry("moving-wave", "2 Moving wave", "sympdash.app.pages.lessons.moving_wave:MovingWavePage"),
    PageEntry("prediction", "3 Prediction", "sympdash.app.pages.lessons.prediction:PredictionPage"),
    PageEntry("long-times", "4 Long times", "sympdash.app.pages.lessons.long_times:LongTimesPage"),
    PageEntry("workbench", "Workbench", "sympdash.app.pages.workbench.page:WorkbenchPage"),
    PageEntry("study", "Study", "sympdash.app.pages.study.page:StudyPage"),
    PageEntry("inverse", "Inverse and control", "sympdash.app.pages.inverse.page:InversePage"),
)  # fmt: skip

PAGES = {entry.slug: entry for entry in _ENTRIES}
