"""The workbench page."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any, Protocol

import panel_material_ui as pmui

from sympdash.app.compat.repaint import one_repaint
from sympdash.app.components import layout, markup
from sympdash.app.components.player import Player
from sympdash.app.pages.page import Context, PageView
from sympdash.app.pages.upload.panel import UploadPanel
from sympdash.app.pages.workbench import summary
from sympdash.app.pages.workbench.controls import Controls
from sympdash.app.pages.workbench.diagnostics import ErrorMaps, SingularValues
from sympdash.app.pages.workbench.fields import Fields
from sympdash.app.pages.workbench.network import Network
from sympdash.app.pages.workbench.overview import Overview
from sympdash.app.pages.workbench.runs import Runs
from sympdash.app.pages.workbench.search import SearchView
from sympdash.app.session import Alarm, current_visitor
from sympdash.app.state.upload import Upload
from sympdash.app.state.workbench.bench import Workbench
from sympdash.engine.options import Option

_TITLES = {
    "overview": "Overview",
    "maps": "Error maps",
    "spectrum": "Singular values",
    "network": "Network",
    "runs": "Runs and downloads",
    "open": "Open a file",
}
_TAB = Option("tab", "overview", "The open tab.", str, tuple(_TITLES))
_POLLING_TABS = ("network", "runs")
_TICKS_PER_DRAWING = 4


class Tab(Protocol):
    """Built when first opened, and updated only while it is open."""

    layout: Any

    def update(self) -> None: ...


class WorkbenchPage(PageView):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._alarm = Alarm(lambda: self.bench.refresh())
        self.bench = bench = Workbench(current_visitor(), context.subject, self._alarm.ring)
        self._upload = Upload(bench.visitor, bench.settings.use_snapshots, bench.open_model, context.system)
        self._player = Player(margin=(0, 10))
        self._tab_area = layout.column()
        self._tabs = pmui.TabMenu(
            items=list(_TITLES.values()),
            active=0,
            variant="scrollable",
            sizing_mode="stretch_width",
            margin=0,
            sx={"minHeight": 0, "& .MuiTab-root": {"minHeight": "2.25rem", "py": 0}},
        )
        self._linked: dict[str, str] = {}
        self._restore()
        bench.refresh()
        self._summary = markup.prose(css=summary.CSS, margin=(2, 10, 4, 10))
        self._fields = Fields(self._player)
        self._controls = Controls(bench, context.notify)
        self._builders: dict[str, Callable[[], Tab]] = {
            "overview": lambda: Overview(bench, self._player),
            "search": lambda: SearchView(bench),
            "maps": lambda: ErrorMaps(bench),
            "spectrum": lambda: SingularValues(bench),
            "network": lambda: Network(bench),
            "runs": lambda: Runs(bench, self._controls.attempt, context.notify),
            "open": lambda: UploadPanel(self._upload),
        }
        self._built: dict[str, Tab] = {}
        self._scene = None
        self._ticks = itertools.count()
        self._draw()
        bench.param.watch(lambda *_: self._draw(), ["scene", "status", "entry"])
        self._tabs.param.watch(lambda _: self.tick(), "active")
        bench.settings.param.watch(lambda _: self._write_link(), "selection")
        self._tabs.param.watch(lambda _: self._write_link(), "active")

    def main(self) -> list[Any]:
        return [self._summary, self._fields.layout, self._player, self._tabs, self._tab_area]

    def sidebar(self) -> list[Any]:
        return [layout.column(*self._controls.objects)]

    def tick(self) -> None:
        self._upload.refresh()
        was_behind = self.bench.behind
        self.bench.wants_network = self._tab == "network"
        self.bench.refresh()
        # Only a solve that outlasts a tick is worth dimming the figures for.
        behind = was_behind and self.bench.behind
        # The bench announces its own changes. A class's idle pages would otherwise keep a server busy.
        unchanged = (self._tab, behind) == self._last_drawn and self._tab not in _POLLING_TABS
        if not unchanged or next(self._ticks) % _TICKS_PER_DRAWING == 0:
            self._draw(behind)

    def close(self) -> None:
        self._alarm.close()
        self.bench.close()
        self._upload.close()

    @property
    def _tab(self) -> str:
        return _TAB.choices[self._tabs.active or 0]

    def _draw(self, behind: bool = False) -> None:
        self._last_drawn = self._tab, behind
        with one_repaint():
            if self.bench.scene is not self._scene:
                self._scene = self.bench.scene
                self._fields.show(self.bench.scene)
            names = ["search"] * (self._tab == "overview" and self.bench.searches) + [self._tab]
            for name in names:
                if name not in self._built:
                    self._built[name] = self._builders[name]()
                self._built[name].update()
            if self._tab_area.objects != (layouts := [self._built[name].layout for name in names]):
                self._tab_area.objects = layouts
            self._controls.update()
            self._summary.object = summary.summary(self.bench, behind)

    def _restore(self) -> None:
        link, bench = self.context.link, self.bench
        asked = False
        for key, apply in bench.settings.link_setters():
            link.restore(key, apply)
            if key in link.given:
                asked, self._linked[key] = True, ""
        link.restore("tab", lambda text: self._tabs.param.update(active=_TAB.choices.index(_TAB.parse(text))))
        link.keep(self._player, ["playing", "position"])
        if not asked and self.context.subject is None:
            bench.find_unfinished()
        self._write_link()

    def _write_link(self) -> None:
        texts = self.bench.settings.link_texts()
        tab = None if self._tab == _TAB.default else self._tab
        self.context.link.write({**dict.fromkeys(self._linked), **texts, "tab": tab})
        self._linked = texts
