"""A visitor's runs side by side, with their errors at the parameters on display."""

from __future__ import annotations

from functools import partial
from typing import Any

from sympdash.engine.errors import Diverged, InputError
from sympdash.engine.reduction.measures import Errors
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.run import Run
from sympdash.models.latest import BASES, Latest
from sympdash.models.links import to_text
from sympdash.models.visitor import VisitorRun
from sympdash.models.workbench.bench import Workbench
from sympdash.models.workbench.problem import Case, DataProblem, Problem
from sympdash.models.workbench.settings import UPLOAD

MEASURES = ("reduction", "projection", "energy_drift", "symplectic_defect")
_Scores = dict[ReducedModel, Errors]


class RunTable:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._scores: Latest[_Scores] = Latest(BASES, bench.on_ready)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each of the bench's entries. Errors are None until solved, and for runs on other data."""
        question = self._question()
        self._scores.ask(question, partial(_score, *question))
        return self._rows(self._scores.value if self._scores.key == question else None, *question[:2])

    def complete_rows(self) -> list[dict[str, Any]]:
        """The rows with all their errors, solved in the caller's thread."""
        question = self._question()
        return self._rows(_score(*question), *question[:2])

    def _question(self) -> tuple[Problem, Case, tuple[ReducedModel, ...]]:
        choice = self._bench.settings.choice
        finished = (entry.model for entry in self._bench.entries if entry.ticket.status.finished)
        return choice.problem, choice.case, tuple(m for m in finished if m and _is_of(m.run, choice.run))

    def _rows(self, scores: _Scores | None, problem: Problem, case: Case) -> list[dict[str, Any]]:
        at = {f"at {name}": value for name, value in problem.parameters(case).items()}
        at["until t"] = float(problem.times(case)[-1])
        upload = self._bench.settings.brought.get(UPLOAD)
        files = {upload.source.digest: upload.label} if isinstance(upload, DataProblem) else {}
        return [_row(entry, files, scores or {}, at) for entry in self._bench.entries]


def _is_of(run: Run, chosen: Run) -> bool:
    return run.system == chosen.system and (run.system is not None or run.data == chosen.data)


def _score(problem: Problem, case: Case, models: tuple[ReducedModel, ...]) -> _Scores:
    try:
        return {model: found.errors for model in models if (found := problem.compare(model, case))}
    except (InputError, Diverged):  # The scene says why the full model has no solution.
        return {}


def _row(entry: VisitorRun, files: dict[str, str], scores: _Scores, at: dict[str, float]) -> dict[str, Any]:
    run, status = entry.run, entry.ticket.status
    progress = status.record
    errors = scores.get(progress.best) if progress else None
    settings = [*(run.system.settings if run.system else ()), *run.options]
    return {
        "label": entry.label,
        "system": run.system.name if run.system else files.get(run.data or "", "snapshots"),
        "method": run.method,
        "dim": run.dim,
        "seed": run.seed,
        "settings": " ".join(f"{name}={to_text(value)}" for name, value in settings),
        "margin": run.sampling.margin if run.sampling else None,
        "state": str(status.state),
        "steps": progress.step if progress else 0,
        "seconds": progress.seconds if progress and progress.seconds else None,
        "weights": progress.best.weight_count if progress else None,
        **{name: getattr(errors, name, None) for name in MEASURES},
        **{name: value if errors else None for name, value in at.items()},
    }
