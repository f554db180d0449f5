"""A model's errors, case by case, for `reduce` and `evaluate`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import typer

from sympdash.cli.output import print_table, progress_bar
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.system import System
from sympdash.engine.reduction.measures import Errors, compare_snapshots, worst
from sympdash.engine.reduction.model import ReducedModel
from sympdash.notation import number
from sympdash.studies.sweep import points_at, usual_values

_MOST_ROWS = 30
_COLUMNS = {
    "projection": "projection",
    "projection_q": "q",
    "projection_p": "p",
    "reduction": "reduction",
    "reduction_q": "q",
    "reduction_p": "p",
    "motion": "motion",
    "energy_drift": "energy drift",
    "symplectic_defect": "defect",
}


@dataclass(frozen=True)
class ErrorReport:
    judged_on: str
    held_out: bool | None
    """Whether the model has seen none of it. None where that is not known."""
    cases: Sequence[tuple[dict[str, float], Errors]]

    def to_dict(self) -> dict[str, Any]:
        return {
            "judged_on": self.judged_on,
            "held_out": self.held_out,
            "errors": worst([errors for _, errors in self.cases]).as_dict(),
            "cases": [{"parameters": parameters, **errors.as_dict()} for parameters, errors in self.cases],
        }

    def print(self) -> None:
        rows = [(_label(values, index), errors) for index, (values, errors) in enumerate(self.cases, 1)]
        shown = rows if len(rows) <= _MOST_ROWS else []
        if len(rows) > 1:
            shown = [*shown, (f"worst of {len(rows)}", worst([errors for _, errors in rows]))]
        names = [name for name in _COLUMNS if any(getattr(e, name) is not None for _, e in shown)]
        if not any(errors.motion_differs for _, errors in rows) and "motion" in names:
            names.remove("motion")
        typer.echo(f"Relative errors on {self.judged_on}:")
        header = ["", *(_COLUMNS[name] for name in names)]
        print_table([header, *([label, *(number(getattr(e, n)) for n in names)] for label, e in shown)])
        if "motion" in names:
            typer.echo(
                "motion is the worse of q and p, relative to what moves in each. It shows what reduction hides."
            )
        for label, errors in rows:
            if errors.diverged_at is not None:
                typer.echo(f"{label}: the reduced solve diverged at step {errors.diverged_at}.")


def _label(parameters: dict[str, float], index: int) -> str:
    return " ".join(f"{name}={value:.4g}" for name, value in parameters.items()) or f"trajectory {index}"


def _report(
    judged_on: str, held_out: bool | None, cases: Sequence[dict[str, float]], measure: Callable[[int], Errors]
) -> ErrorReport:
    found = []
    with progress_bar("Measuring errors") as update:
        for index, parameters in enumerate(cases):
            found.append((parameters, measure(index)))
            update(f"Measured {len(found)} of {len(cases)}", len(found), len(cases))
    return ErrorReport(judged_on, held_out, found)


def against_snapshots(
    rom: ReducedModel, data: Snapshots, judged_on: str, held_out: bool | None
) -> ErrorReport:
    cases = [dict(zip(data.parameters, theta, strict=True)) for theta in data.thetas.tolist()]
    return _report(judged_on, held_out, cases, lambda index: compare_snapshots(rom, data, index).errors)


def against_held_out(rom: ReducedModel, data: Snapshots) -> ErrorReport:
    """For a model of the first part of `data.split()`."""
    held = data.split()[1]
    if len(held) < len(data):
        return against_snapshots(rom, held, f"the held-out trajectories, {len(held)} of {len(data)}", True)
    return against_snapshots(rom, held, f"the held-out times, {held.times[0]:g} to {held.times[-1]:g}", True)


def against_system(
    rom: ReducedModel, system: System, at: Mapping[str, Any] | None = None, t_end: float | None = None
) -> ErrorReport:
    points: list[dict[str, Any]] = [*map(dict, points_at(system, at))] if at else _usual_points(rom, system)
    seen = sum(_was_seen(rom, point) for point in points)
    if not seen:
        judged_on = "full solves at held-out parameters"
    elif seen == len(points):
        judged_on = "full solves that were in the training data"
    else:
        judged_on = f"full solves, {seen} of them in the training data"
    if t_end is not None:
        judged_on += f", to t = {t_end:g} (the data ends at {rom.horizon:g})"
    return _report(judged_on, not seen, points, lambda index: rom.errors(t_end=t_end, **points[index]))


def _usual_points(rom: ReducedModel, system: System) -> list[dict[str, float]]:
    """A sweep's test points, in the part of the system's range that the data cover, less any that they hold."""
    covered = {
        name: np.clip(ends, *rom.parameters[name]).tolist() for name, ends in system.parameters.items()
    }
    points = [*map(dict, points_at(system, usual_values(covered)))]
    return [point for point in points if not _was_seen(rom, point)] or points


def _was_seen(rom: ReducedModel, point: dict[str, float]) -> bool:
    return bool(np.isclose(rom.origin.thetas, rom.theta(**point), 1e-12, 0).all(axis=1).any())
