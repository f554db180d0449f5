"""Reduced models at work: an inverse problem, and optimal control."""

from __future__ import annotations

from typing import Any

import panel_material_ui as pmui
import param

from sympdash.app.compat.repaint import one_repaint
from sympdash.app.components import layout
from sympdash.app.pages.inverse.calibration import CalibrationView
from sympdash.app.pages.inverse.control import ControlView
from sympdash.app.pages.inverse.experiment import ExperimentView
from sympdash.app.pages.page import Context, PageView
from sympdash.app.session import current_visitor
from sympdash.app.state.inverse.calibration import CalibrationExperiment
from sympdash.app.state.inverse.control import ControlExperiment

_VIEWS = {"inverse": CalibrationView, "control": ControlView}
_ONE_LINE = {"& button": {"whiteSpace": "nowrap", "paddingInline": "1em"}}


class InversePage(PageView):
    """`experiments[task].record` holds what is shown."""

    task: Any = param.Selector(objects={"Inverse problem": "inverse", "Optimal control": "control"})

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        visitor = current_visitor()
        self.experiments = {"inverse": CalibrationExperiment(visitor), "control": ControlExperiment(visitor)}
        context.link.keep(self, ["task"])
        for experiment in self.experiments.values():
            context.link.keep(experiment, experiment.settings)
        self._views: dict[str, ExperimentView] = {}
        self._heading, self._body, self._controls = (layout.column() for _ in range(3))
        self._heading.min_width = 280
        self.param.watch(lambda _: self._show(), "task")
        self._show()

    def main(self) -> list[Any]:
        tasks = pmui.RadioButtonGroup.from_param(
            self.param.task, label="", size="small", margin=(8, 10), sx=_ONE_LINE
        )
        return [layout.row(self._heading, tasks, styles={"flex-wrap": "wrap"}), self._body]

    def sidebar(self) -> list[Any]:
        return [self._controls]

    def tick(self) -> None:
        self.experiments[self.task].refresh()

    def close(self) -> None:
        for experiment in self.experiments.values():
            experiment.cancel()

    def _show(self) -> None:
        if self.task not in self._views:
            self._views[self.task] = _VIEWS[self.task](self.experiments[self.task])
        view = self._views[self.task]
        self.tick()
        with one_repaint():
            self._heading.objects, self._body.objects = [view.heading], view.body
            self._controls.objects = view.controls
