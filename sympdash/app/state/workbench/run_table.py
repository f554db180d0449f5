"""A visitor's runs side by side, with their errors at the parameters on display."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from sympdash.app.jobs.latest import Latest
from sympdash.app.jobs.memory import Demand
from sympdash.app.jobs.visitor import VisitorRun
from sympdash.app.state.links import to_text
from sympdash.app.state.workbench.bench import Workbench
from sympdash.app.state.workbench.testbed import Case, Testbed
from sympdash.app.state.workbench.uploads import uploads_of
from sympdash.engine.data.sampling import Sampling
from sympdash.engine.errors import Diverged, InputError
from sympdash.engine.reduction.measures import Errors
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.run import Run

MEASURES = ("reduction", "motion", "projection", "energy_drift", "symplectic_defect")


class _Test(NamedTuple):
    model: ReducedModel
    testbed: Testbed
    case: Case


_Scores = dict[_Test, Errors]


class RunTable:
    """A run on another upload is measured on that upload's held-out data, which takes no full solve."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._scores: Latest[_Scores] = Latest(bench.visitor.queue, bench.on_ready)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each of the bench's entries. Errors are None until solved, and for runs on other systems."""
        tests = self._tests()
        self._scores.ask(tests, partial(_score, tests), memory=self.solve_bytes)
        return self._rows(tests, self._scores.value or {})

    def complete_rows(self) -> list[dict[str, Any]]:
        """The rows with all their errors, solved in the caller's thread."""
        tests = self._tests()
        return self._rows(tests, _score(tests))

    def solve_bytes(self) -> int:
        """What measuring the rows needs."""
        demands = (test.testbed.demand(test.case, [test.model]) for test in self._tests())
        return max((self._bench.visitor.admit(demand, Demand.solve_bytes) for demand in demands), default=0)

    def _tests(self) -> tuple[_Test, ...]:
        selection = self._bench.settings.selection
        uploads = {upload.source.digest: upload for upload in uploads_of(self._bench.visitor).values()}
        tests = []
        for entry in self._bench.entries:
            if not entry.ticket.status.finished or (model := entry.model) is None:
                continue
            if _is_of(entry.run, selection.run):
                tests.append(_Test(model, selection.testbed, selection.case))
            elif upload := uploads.get(entry.run.data or ""):
                tests.append(_Test(model, upload, Case(tuple((o.name, o.default) for o in upload.sliders))))
        return tuple(tests)

    def _rows(self, tests: tuple[_Test, ...], scores: _Scores) -> list[dict[str, Any]]:
        measured = {test.model: _figures(test, scores[test]) for test in tests if test in scores}
        return [
            _row(entry) | dict.fromkeys(MEASURES) | (measured.get(entry.model, {}) if entry.model else {})
            for entry in self._bench.entries
        ]


def _is_of(run: Run, chosen: Run) -> bool:
    return run.system == chosen.system and (run.system is not None or run.data == chosen.data)


def _score(tests: tuple[_Test, ...]) -> _Scores:
    scores = {}
    for test in tests:
        with suppress(InputError, Diverged):  # The scene says why the full model has no solution.
            if found := test.testbed.compare(test.model, test.case):
                scores[test] = found.errors
    return scores


def _figures(test: _Test, errors: Errors) -> dict[str, Any]:
    times = test.testbed.times(test.case)
    return {
        **{name: getattr(errors, name) for name in MEASURES},
        **{f"at {name}": value for name, value in test.testbed.parameters(test.case).items()},
        "motion differs": errors.motion_differs,
        "from t": float(times[0]),
        "until t": float(times[-1]),
        "held out": test.testbed.is_held_out(test.case),
    }


def _sampling_text(sampling: Sampling | None) -> str:
    if sampling is None:
        return ""
    given = {"count": sampling.count, "margin": sampling.margin, "t_end": sampling.t_end}
    pairs = [*sampling.values, *given.items()]
    return " ".join(f"{name}={to_text(value)}" for name, value in pairs if value is not None)


def _row(entry: VisitorRun) -> dict[str, Any]:
    run, status = entry.run, entry.ticket.status
    progress = status.record
    settings = [*(run.system.settings if run.system else ()), *run.options]
    return {
        "label": entry.label,
        "system": run.system.name if run.system else entry.source_name or "snapshots",
        "method": run.method,
        "dim": (progress.best if progress else run).dim or None,
        "seed": run.seed,
        "settings": " ".join(f"{name}={to_text(value)}" for name, value in settings),
        "sampling": _sampling_text(run.sampling),
        "margin": run.sampling.margin if run.sampling else None,
        "state": str(status.state),
        "steps": progress.step if progress else 0,
        "seconds": progress.seconds if progress and progress.seconds else None,
        "weights": progress.best.weight_count if progress else None,
    }
