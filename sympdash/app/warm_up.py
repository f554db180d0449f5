"""Compiling, while the first visitor is still on the way, what their first clicks would wait for."""

from __future__ import annotations

from collections.abc import Iterator

from bokeh.document import Document
from panel.io.state import set_curdoc

from sympdash.app.jobs.limits import Limits
from sympdash.app.jobs.queue import QUEUE, Owner, Ticket
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.pages.page import Context
from sympdash.app.pages.registry import PAGES
from sympdash.app.pages.workbench.page import WorkbenchPage
from sympdash.app.state.inverse.calibration import CalibrationExperiment
from sympdash.app.state.inverse.control import ControlExperiment
from sympdash.app.state.inverse.experiment import answer
from sympdash.engine.dynamics.system import System
from sympdash.engine.reduction.run import Run
from sympdash.engine.systems import build_system


class _WhileIdle(Owner):
    @property
    def present(self) -> bool:
        """Nobody's real job waits for more than one step of the warm-up."""
        return len(QUEUE.unfinished()) <= 1


def start_warm_up(system: System | None) -> Ticket[str]:
    return QUEUE.submit(lambda: _steps(system), _WhileIdle())


def _steps(system: System | None) -> Iterator[str]:
    first = dict.fromkeys([next(iter(PAGES)), "workbench"] if system is None else ["workbench"])
    yield from (_build(slug, system) for slug in first)
    source = system or build_system("wave")
    for progress in Visitor(Limits()).records(Run.describe(source, "sae", min(4, 2 * source.size)), source):
        yield "training"
        if progress.validation is not None:
            break
    for experiment in (CalibrationExperiment, ControlExperiment):
        yield from ("inverse" for _ in answer(experiment(Visitor()).request()))
    yield from (_build(slug, system) for slug in PAGES if slug not in first)


def _build(slug: str, system: System | None) -> str:
    # Without a document of its own, Panel would hand this thread the session that the server is building.
    with set_curdoc(Document()):
        view = PAGES[slug].build(Context(system))
        view.main()
        if isinstance(view, WorkbenchPage):
            view.bench.wait()
        view.close()
    return slug
