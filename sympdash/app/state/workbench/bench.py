"""The workbench: the chosen run beside POD and PSD, solved again whenever either side changes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import param

from sympdash.app.jobs.latest import Latest
from sympdash.app.jobs.memory import Demand
from sympdash.app.jobs.queue import State, Status, Ticket
from sympdash.app.jobs.visitor import Visitor, VisitorRun
from sympdash.app.state.workbench.scene import ComparedRun, Scene, solve_scene
from sympdash.app.state.workbench.settings import NO_DATA, BenchSettings, Selection
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import InputError
from sympdash.engine.options import check_options
from sympdash.engine.reduction.methods import METHODS
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.run import Run
from sympdash.files.shipped import shipped_model

BASELINES = ("pod", "psd")
_NO_MEMORY_YET = "Waiting for memory that other work is using…"
_NO_MODEL_YET = {
    None: "Not trained yet. Press Train.",
    State.QUEUED: "Waiting in the queue…",
    State.RUNNING: "Preparing the snapshots…",
}


class Workbench(param.Parameterized):
    """Change `settings`, and call `refresh` a few times a second to collect what workers have finished.

    `on_ready` is called from a worker's thread when a `refresh` would find something new.
    """

    entry = param.Parameter(
        doc="The visitor's or the shipped run that the settings describe, if there is one."
    )
    status = param.Parameter(doc="How far that run has come.")
    scene = param.Parameter(
        doc="What there is to draw. It never holds a result of other settings than its own."
    )
    wants_network = param.Boolean(doc="Whether to build the chosen network before it is trained, to draw it.")

    def __init__(
        self, visitor: Visitor, subject: Any = None, on_ready: Callable[[], None] | None = None
    ) -> None:
        super().__init__()
        self.visitor, self.on_ready = visitor, on_ready
        self.settings = BenchSettings(visitor, None if subject is None or subject.encodes else subject)
        model = shipped_model()
        self.shipped = VisitorRun(model.run, "Shipped model", Ticket.completed(Progress.finished(model)))
        self._bases: Latest[dict[Run, ReducedModel | str]] = Latest(visitor.queue, on_ready)
        self._prepared: dict[Run, ReducedModel | str] = {}
        self._solves: Latest[Scene] = Latest(visitor.queue, on_ready)
        self._drawn: tuple[Any, ...] = ()
        self._note: tuple[Run | None, str] = None, ""
        self._pinned: VisitorRun | None = None
        self._selection: Selection = self.settings.selection
        self.settings.param.watch(self._on_selection, "selection")
        if subject is not None and subject.encodes:
            self.open_model(subject, "Your model")

    @property
    def entries(self) -> tuple[VisitorRun, ...]:
        return (self.shipped, *self.visitor.runs)

    @property
    def model(self) -> ReducedModel | None:
        """The chosen run's model: the current one while it trains, and otherwise the best."""
        return self._chosen().model

    @property
    def network(self) -> ReducedModel | str | None:
        """The chosen model even if it is untrained, or why it cannot be built. See `wants_network`."""
        if self.searches:
            return self.model or "The search chooses the network. Press Train."
        return self.model or self._prepared.get(self._selection.run)

    @property
    def searches(self) -> bool:
        return METHODS[self._selection.run.method].searches

    @property
    def behind(self) -> bool:
        """Whether the scene is still that of earlier values of the sliders."""
        return self.scene.case != self._selection.case

    def train(self, label: str = "") -> None:
        testbed = self._selection.testbed
        if testbed.source is None:
            raise InputError(NO_DATA)
        run, name = self._selection.run, testbed.label if testbed.upload else ""
        self.visitor.train(run, testbed.source, label, name, watch=trains(run))
        self._pinned = None
        self.refresh()

    @property
    def can_skip(self) -> bool:
        """Whether the run under way has been finished before."""
        return bool(self.status and not self.status.finished and self.visitor.has_result(self.entry.run))

    def skip(self) -> None:
        """Go straight to the result."""
        if self.can_skip:
            self.visitor.skip(self.entry, self._selection.testbed.source)
        self.refresh()

    def pause(self) -> None:
        self._steer(Ticket.pause)

    def resume(self) -> None:
        self._steer(Ticket.resume)

    def cancel(self) -> None:
        """Stop training, and keep the best checkpoint so far."""
        self._steer(Ticket.cancel)

    def show(self, entry: VisitorRun) -> None:
        """Go back to a run, and to the settings that produced it."""
        self.settings.adopt(entry.run, entry.model)
        # A model file may be of an older recipe or of chosen snapshots, which no settings describe.
        self._pinned = entry
        self.refresh()

    def find_unfinished(self) -> None:
        """Go back to the visitor's latest run that is still under way, if there is one."""
        unfinished = [entry for entry in self.visitor.runs if not entry.ticket.status.finished]
        if unfinished:
            with suppress(InputError):  # It is on a system that this page was not given.
                self.show(unfinished[-1])

    def open_model(self, model: ReducedModel, label: str) -> None:
        self.settings.adopt(model.run, model)
        known = next((entry for entry in self.entries if entry.model is model), None)
        self.show(known or self.visitor.add_model(model, label))

    def remove(self) -> None:
        """Take the shown run off the visitor's table."""
        if self.entry is not None:
            self.visitor.remove(self.entry)
        self.refresh()

    def undo_removal(self) -> None:
        if entry := self.visitor.undo_removal():
            self.show(entry)

    def relabel(self, label: str) -> None:
        if self.entry in self.visitor.runs and label != self.entry.label:
            self.visitor.relabel(self.entry, label)
        self.refresh()

    def trajectory(self) -> Trajectory:
        """The chosen model's whole solution at the chosen parameters."""
        if (model := self.model) is None:
            raise InputError("There is no model at these settings yet. Press Train.")
        return self._selection.testbed.solve(model, self._selection.case)

    def refresh(self) -> None:
        self.visitor.take_stock()
        entry = self._find_entry()
        status = None if entry is None else entry.ticket.status
        with param.parameterized.batch_call_watchers(self):
            if entry is not self.entry or status != self.status:
                self.param.update(entry=entry, status=status)
            self._prepare()
            self._solve()

    def wait(self) -> Scene:
        """Block until the scene is complete for the model as it is now. A page calls `refresh` instead."""
        self.refresh()
        while self._bases.wait() | self._solves.wait():
            self.refresh()
        return self.scene

    def close(self) -> None:
        """Training goes on, for a reload to find."""
        self._bases.cancel()
        self._solves.cancel()

    def _steer(self, action: Callable[[Ticket[Progress]], None]) -> None:
        if self.entry is not None:
            action(self.entry.ticket)
        self.refresh()

    def _on_selection(self, event: param.parameterized.Event) -> None:
        self._selection = event.new
        if event.new.run != event.old.run:
            self._pinned = None
        if event.new.testbed is not event.old.testbed:
            self.close()
        # The first refresh is the caller's, once a link has been applied.
        if self.scene is not None:
            self.refresh()

    def _find_entry(self) -> VisitorRun | None:
        latest_first = self.entries[::-1]
        pinned = (entry for entry in latest_first if self._pinned and entry.ticket is self._pinned.ticket)
        return next(pinned, None) or next((e for e in latest_first if e.run == self._selection.run), None)

    def _chosen(self) -> ComparedRun:
        status: Status[Progress] | None = self.status
        if status is None:
            run = self._selection.run
            return ComparedRun(run, note=self._untrained_note(run)) if trains(run) else self._baseline(run)
        if status.record is None:
            note = status.error or _NO_MODEL_YET.get(status.state, "Stopped before it began.")
            return ComparedRun(self.entry.run, note=_NO_MEMORY_YET if status.short_of_memory else note)
        model = status.record.best if status.finished or self.searches else status.record.model
        return ComparedRun(self.entry.run, model)

    def _baseline(self, run: Run) -> ComparedRun:
        pending = _NO_MEMORY_YET if self._bases.status.short_of_memory else "Computing the basis…"
        found = self._prepared.get(run, self._bases.error or pending)
        if isinstance(found, str):
            return ComparedRun(run, note=found)
        return ComparedRun(run, found, predicts=not trains(run))

    def _baseline_runs(self) -> list[Run]:
        if self._selection.testbed.source is None:
            return []
        found = self.status and self.status.record if self.searches else None
        run = replace(self._selection.run, dim=found.best.dim if found else self._selection.dim, seed=0)
        return [run.with_method(method) for method in BASELINES]

    def solve_bytes(self, models: list[ReducedModel]) -> int:
        """What solving these at the chosen parameters needs."""
        demand = self._selection.testbed.demand(self._selection.case, models)
        return self.visitor.admit(demand, Demand.solve_bytes)

    def _run_bytes(self, run: Run, need: Callable[[Demand], int]) -> int:
        source = self._selection.testbed.source
        return 0 if source is None else self.visitor.admit(Demand.of(run, source), need)

    def _untrained_note(self, run: Run) -> str:
        if self._note[0] != run:
            try:
                self._run_bytes(run, Demand.run_bytes)
                self._note = run, _NO_MODEL_YET[None]
            except InputError as refusal:
                self._note = run, str(refusal)
        return self._note[1]

    def _prepare(self) -> None:
        testbed, run = self._selection.testbed, self._selection.run
        wanted = self._baseline_runs()
        started = self.status is not None and self.status.record is not None
        if wanted and not started and not self.searches and (self.wants_network or not trains(run)):
            wanted.append(run)
        # The testbed remembers only recent models, and other visitors' may push these out.
        known, limits = (self._bases.value or {}) | self._prepared, self.visitor.limits
        found = {run: known.get(run) or testbed.prepared(run, limits) for run in wanted}
        self._prepared = {run: model for run, model in found.items() if model}
        missing = tuple(run for run in wanted if run not in self._prepared)
        self._bases.ask(
            (testbed, missing),
            partial(testbed.prepare, missing, limits) if missing else None,
            memory=lambda: max(self._run_bytes(run, Demand.preparation_bytes) for run in missing),
            shared=True,
            topic=(testbed, run.sampling, missing[0].dim) if missing else None,
        )
        self._prepared |= self._bases.value or {}

    def _solve(self) -> None:
        testbed, case, chosen = self._selection.testbed, self._selection.case, self._chosen()
        by_run = {run: self._baseline(run) for run in self._baseline_runs()}
        # On snapshots, a PSD whose dynamics are not learned yet still shows as a basis.
        if chosen.model is not None or chosen.run not in by_run:
            by_run[chosen.run] = chosen
        compared = tuple(by_run.values())
        request = (testbed, case, compared, chosen.run)
        self._solves.ask(
            request,
            partial(solve_scene, *request),
            memory=lambda: self.solve_bytes([c.model for c in compared if c.model]),
            shared=True,
            topic=(testbed, case, chosen.run),  # A training's next checkpoint does not outdate its last.
        )
        solved = self._solves.value
        if solved is None or solved.testbed is not testbed:
            failure = self._solves.error if self._solves.key == request else None
            solved = Scene(*request, message=failure or "")
            if failure:  # The cards' own causes would only add other advice.
                compared = tuple(replace(c, note="") for c in compared)
        if self._solves.status.short_of_memory:
            solved = replace(solved, message=_NO_MEMORY_YET)
        drawn = (self._solves.key, solved.testbed, solved.case, solved.message, compared, chosen.run)
        if drawn != self._drawn:
            self._drawn = drawn
            kept = {c.run: solved.results[c.run] for c in compared if c.model and c.run in solved.results}
            self.scene = replace(solved, compared=compared, chosen=chosen.run, results=kept)


def trains(run: Run) -> bool:
    method = METHODS[run.method]
    options = check_options(method.options, dict(run.options), run.method)
    return method.trained or method.learns(options, run.system is not None)
