"""The frame around every page: header, drawer, theme and the session's one periodic callback."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, cast

import panel as pn
import panel_material_ui as pmui
from panel.io.callbacks import PeriodicCallback

from sympdash.app.classroom.site import Site
from sympdash.app.compat.browser import Tuning, TypingFirst
from sympdash.app.compat.internals import ignore_others_work, send_stranded_updates
from sympdash.app.compat.notebook_output import NotebookOutput
from sympdash.app.components import layout
from sympdash.app.components.links import LinkState
from sympdash.app.components.projector import Projector
from sympdash.app.jobs.queue import State
from sympdash.app.notebook.loading import in_notebook, load_extensions
from sympdash.app.pages.page import Context, PageView
from sympdash.app.pages.registry import PAGES
from sympdash.app.pages.workbench.page import WorkbenchPage
from sympdash.app.session import current_visitor, in_session, is_connected
from sympdash.app.shell.share import Share
from sympdash.app.shell.toolbar import Toolbar
from sympdash.app.state.links import set_from_text
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.model import ReducedModel

_TICK_MILLISECONDS = 250
_SHARED_THEME = {
    "shape": {"borderRadius": 6},
    "typography": {"button": {"textTransform": "none", "fontWeight": 700}},
}
_THEME = {
    "light": {"palette": {"primary": {"main": "#1d5c8f"}}, **_SHARED_THEME},
    "dark": {"palette": {"primary": {"main": "#7db8e8"}, "default": {"dark": "#9e9e9e"}}, **_SHARED_THEME},
}
_PAGE_SX = {
    "scrollbarColor": "#8888 transparent",
    "& .header": {
        "backgroundColor": "#17324d",
        "backgroundImage": "none",
        "color": "#fff",
        "boxShadow": "none",
    },
    "& .MuiToolbar-root": {"minHeight": "52px"},
    "& .title": {"fontSize": "22px", "marginRight": "12px"},
    "@media (max-width: 599px)": {
        "& .title": {"display": "none"},
        "& .header .MuiToolbar-root": {"paddingInline": "8px"},
        "& .header .MuiIconButton-root": {"margin": 0, "padding": "6px"},
    },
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
    ignore_others_work(page)
    return page


class Shell(pn.viewable.Viewer):
    """The dashboard. `view` is the open page, and `views` holds every page opened so far."""

    def __init__(self, subject: Any = None, page: str | None = None, site: Site | None = None) -> None:
        super().__init__()
        load_extensions()
        if not isinstance(subject, System | ReducedModel | None):
            raise InputError(f"The dashboard takes a System or a ReducedModel, not {type(subject).__name__}.")
        if page is not None and page not in PAGES:
            raise InputError(f"Unknown page {page!r}. Choose from {', '.join(PAGES)}.")
        # Only the opened page is built. But a browser knows only the components defined when it connected.
        for entry in PAGES.values():
            entry.load()
        self.views: dict[str, PageView] = {}
        self._content: dict[str, tuple[list[Any], list[Any]]] = {}
        self._visitor = current_visitor()  # also for a lesson's reader: the cookie is set as the page loads
        self._subject, self._link = subject, LinkState()
        self._toolbar = Toolbar(
            page=page or (next(iter(PAGES)) if subject is None else "workbench"),
            served=in_session(),
            styles={"flex": "1 1 0"},
            margin=(0, 4),
        )
        self._link.keep(self._toolbar, ["page"])
        pill: dict[str, Any] = {"margin": (0, 4), "align": "center", "styles": {"color": "white"}}
        projector = Projector(**pill)
        self._link.restore("projector", partial(set_from_text, projector, "value"))
        projector.param.watch(
            lambda event: self._link.write({"projector": "true" if event.new else None}), "value"
        )
        # Page would measure a new plot before laying it out, and fail. A column between them swaps safely.
        self._main = layout.column()
        served = [Share(site, **pill), Tuning(margin=0)] if in_session() else []
        self._page = template(
            header=[self._toolbar, projector, TypingFirst(margin=0), *served], main=[self._main]
        )
        self._show()
        self._output = NotebookOutput(self._page) if in_notebook() and not in_session() else None
        self._ticker = PeriodicCallback(callback=self._tick, period=_TICK_MILLISECONDS, background=True)
        self._toolbar.param.watch(lambda _: self._show(), "page")
        self._page.param.watch(
            lambda event: self._link.write({"theme": "dark" if event.new else None}), "dark_theme"
        )
        if in_session():
            pn.state.on_session_destroyed(lambda _: self.close())

    @property
    def view(self) -> PageView:
        return self.views[self._toolbar.page]

    @property
    def model(self) -> ReducedModel:
        """The model at the workbench's settings. While it trains, this is the best checkpoint so far."""
        with self._output.lock if self._output else nullcontext():
            self._open("workbench")
            bench = cast(WorkbenchPage, self.views["workbench"]).bench
            if bench.entry is None:
                bench.wait()  # A linear method needs no click, but its basis may still be on the way.
            model = bench.entry.model if bench.entry else bench.model
        if model is None:
            raise InputError("The workbench has no model at its settings yet. Press Train, then call wait().")
        return model

    @property
    def models(self) -> list[ReducedModel]:
        """The best model so far of each run in the visitor's table, oldest first."""
        return [model for entry in self._visitor.runs if (model := entry.model) is not None]

    def wait(self) -> ReducedModel:
        """Block until the runs that are queued or training have ended, and return `model`."""
        for entry in self._visitor.runs:
            if entry.ticket.status.state is not State.PAUSED:
                entry.ticket.wait()
        return self.model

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
        if self._output:
            self._output.update(lambda: self.view.tick())
        elif is_connected(pn.state.curdoc):
            # Without a browser nothing asks after the page's jobs, and the queue holds them.
            if in_session():
                self._visitor.attend()
            send_stranded_updates()
            self.view.tick()

    def _open(self, slug: str) -> tuple[list[Any], list[Any]]:
        """The page's main area and its drawer."""
        if slug not in self.views:
            # The link's values are meant for the page that it opened, not for those visited later.
            context = Context(self._subject, self._toolbar.notify, LinkState("" if self.views else None))
            view = self.views[slug] = PAGES[slug].build(context)
            self._content[slug] = [self._link, context.link, *view.main()], view.sidebar()
        return self._content[slug]

    def _show(self) -> None:
        self._main.objects, self._page.sidebar = self._open(self._toolbar.page)


def routes(subject: Any = None, site: Site | None = None) -> dict[str, Callable[[], pmui.Page]]:
    """A page factory for each path that a server offers."""

    def factory(page: str | None) -> Callable[[], pmui.Page]:
        return lambda: Shell(subject, page, site).__panel__()

    return {"/": factory(None)} | {f"/{slug}": factory(slug) for slug in PAGES}
