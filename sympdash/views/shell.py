"""The frame around every page: header, drawer, theme and the session's one periodic callback."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, urlencode

import panel as pn
import panel_material_ui as pmui
from panel.io.callbacks import PeriodicCallback
from panel.util import edit_readonly

from sympdash.engine.errors import InputError
from sympdash.views.page import Context, PageView
from sympdash.views.registry import PAGES
from sympdash.views.session import current_visitor
from sympdash.views.toolbar import Toolbar

_TICK_MILLISECONDS = 250
_SHARED_THEME = {
    "shape": {"borderRadius": 6},
    "typography": {"button": {"textTransform": "none", "fontWeight": 700}},
}
_THEME = {
    "light": {"palette": {"primary": {"main": "#1d5c8f"}}, **_SHARED_THEME},
    "dark": {"palette": {"primary": {"main": "#7db8e8"}}, **_SHARED_THEME},
}
_PAGE_SX = {
    "& .header": {
        "backgroundColor": "#17324d",
        "backgroundImage": "none",
        "color": "#fff",
        "boxShadow": "none",
    },
    "& .MuiToolbar-root": {"minHeight": "52px"},
    "& .title": {"fontSize": "22px"},
    "& .main-content": {"padding": "6px 8px"},
}


def template(**params: Any) -> pmui.Page:
    """The bare page that the shell fills."""
    page = pmui.Page(
        title="sympdash",
        site_url="",
        theme_config=_THEME,
        sx=_PAGE_SX,
        sidebar_width=300,
        busy_indicator=None,
        **params,
    )
    # Page follows a flag that the whole process shares, so each visitor's click would be sent to all.
    with edit_readonly(page):
        page.busy = False
    return page


class Shell(pn.viewable.Viewer):
    """The dashboard. `view` is the open page, and `views` holds every page opened so far."""

    def __init__(self, subject: Any = None, page: str | None = None) -> None:
        super().__init__()
        pn.extension("katex", inline=not _in_session())
        if page is not None and page not in PAGES:
            raise InputError(f"Unknown page {page!r}. Choose from {', '.join(PAGES)}.")
        self.views: dict[str, PageView] = {}
        self._content: dict[str, dict[str, list[Any]]] = {}
        self._queries: dict[str, dict[str, Any]] = {}
        self._location = pn.state.location if _in_session() else None
        current_visitor()  # a lesson's reader is a visitor too, and the cookie is set as the page loads
        query = self._query()
        self._toolbar = Toolbar(
            pages=[[entry.slug, entry.title] for entry in PAGES.values()],
            projector=query.get("projector") == "1",
            sizing_mode="stretch_width",
            margin=(0, 4, 0, 16),
        )
        self._context = Context(subject, self._toolbar.notify)
        self._toolbar.page = self._first_page(
            query, page or (next(iter(PAGES)) if subject is None else "workbench")
        )
        self._page = template(header=[self._toolbar], **self._open(self._toolbar.page))
        self._ticker = PeriodicCallback(callback=self._tick, period=_TICK_MILLISECONDS, background=True)
        self._toolbar.param.watch(self._navigate, "page")
        self._toolbar.param.watch(self._remember_look, "projector")
        self._page.param.watch(self._remember_look, "dark_theme")
        self._toolbar.param.watch(lambda _: self._page.param.update(sidebar_open=False), "phone")
        if _in_session():
            pn.state.on_session_destroyed(lambda _: self.close())

    @property
    def view(self) -> PageView:
        return self.views[self._toolbar.page]

    def __panel__(self) -> pmui.Page:
        if not self._ticker.running:
            self._ticker.start()
        return self._page

    def close(self) -> None:
        """Stop the periodic callback and let every page release its jobs."""
        self._ticker.stop()
        for view in self.views.values():
            view.close()

    def _tick(self) -> None:
        self.view.tick()

    def _query(self) -> dict[str, Any]:
        return dict(parse_qsl(self._location.search.lstrip("?"))) if self._location else {}

    def _first_page(self, query: dict[str, Any], default: str) -> str:
        slug = query.get("page", default)
        if slug not in PAGES:
            self._context.notify(f"The link names an unknown page, {slug[:80]!r}.")
            return default
        return slug

    def _open(self, slug: str) -> dict[str, list[Any]]:
        if slug not in self.views:
            view = self.views[slug] = PAGES[slug].build(self._context)
            self._content[slug] = {"main": view.main(), "sidebar": view.sidebar()}
        return self._content[slug]

    def _navigate(self, event: Any) -> None:
        if event.new not in PAGES:
            self._toolbar.page = event.old
            return
        # Each page has its own part of the link, kept for when the visitor comes back to it.
        self._queries[event.old] = self._query()
        self._write_query(self._queries.get(event.new, {}) | {"page": event.new})
        self._page.param.update(**self._open(event.new))

    def _remember_look(self, _: Any) -> None:
        self._write_query(self._query())

    def _write_query(self, query: dict[str, Any]) -> None:
        if self._location:
            look = {
                "theme": "dark" if self._page.dark_theme else None,
                "projector": 1 if self._toolbar.projector else None,
            }
            kept = {name: value for name, value in (query | look).items() if value is not None}
            self._location.search = f"?{urlencode(kept)}" if kept else ""


def routes(subject: Any = None) -> dict[str, Callable[[], pmui.Page]]:
    """A page factory for each path that a server offers."""

    def factory(page: str | None) -> Callable[[], pmui.Page]:
        return lambda: Shell(subject, page).__panel__()

    return {"/": factory(None)} | {f"/{slug}": factory(slug) for slug in PAGES}


def _in_session() -> bool:
    return bool(pn.state.curdoc and pn.state.curdoc.session_context)
