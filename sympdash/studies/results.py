"""The results of a sweep so far, as tables."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sympdash.engine.reduction.run import Run
from sympdash.files.tables import csv_text
from sympdash.studies.result import Result
from sympdash.studies.sweep import Point, Sweep, point_text
from sympdash.studies.variant import Variant

MEASURES = {
    "projection": "Projection error",
    "reduction": "Reduction error",
    "motion": "Motion error",
    "symplectic_defect": "Symplecticity defect",
    "energy_drift": "Energy drift",
}
_SUMMARY_NOTE = "Each figure is the worst over the test parameters, and the median of that over seeds."
MOTION_NOTE = "The motion error is the worse of q and p, relative to what moves in each."
_LEVEL_NOTE = "A regression has no latent dimension, so one run stands for all."
OUTSIDE_MARK = "*"
_MOST_LISTED = 4
_OUTCOME = ("status", *MEASURES, "diverged_at", "weights", "seconds", "shipped", "failure")


class Summary(NamedTuple):
    """One variant at one dimension."""

    label: str
    method: str
    dim: int
    """0 for a method that has none."""
    results: tuple[Result, ...]
    """Those measured at every test point. The worst of fewer points would flatter the others."""
    figures: dict[str, float | None]
    notes: list[str]
    """Each diverged solve, failed run and missing figure, as plain text."""
    outside: bool
    """Whether a test point is outside the variant's data."""

    @property
    def marked_label(self) -> str:
        return f"{self.label} {OUTSIDE_MARK}" if self.outside else self.label


@dataclass(frozen=True, eq=False)
class Results:
    sweep: Sweep
    by_run: Mapping[Run, Result]

    @property
    def missing(self) -> list[Run]:
        """The runs that lack a figure, failed ones included."""
        known, tests = self.by_run, self.sweep.tests
        return [run for run in self.sweep.runs if run not in known or not known[run].covers(tests)]

    @property
    def failed(self) -> list[Result]:
        return [self.by_run[run] for run in self.missing if run in self.by_run and self.by_run[run].failure]

    def motion_differs(self, label: str) -> bool:
        known = (self.by_run[run].errors for run in self.sweep.curves[label] if run in self.by_run)
        return any(errors[at].motion_differs for errors in known for at in self.sweep.tests if at in errors)

    def by_dim(self, label: str) -> dict[int, list[Result]]:
        """A variant's results for each dimension: one for each seed."""
        groups: dict[int, list[Result]] = {}
        for run in self.sweep.curves[label]:
            if run in self.by_run:
                groups.setdefault(run.dim, []).append(self.by_run[run])
        return groups

    @property
    def rows(self) -> list[dict[str, Any]]:
        """One for each finished run and test point. `pandas.DataFrame` takes them as they are."""
        return [
            _description(label, result.run)
            | _parameters(point)
            | {"outside_data": point in self.sweep.outside[label]}
            | _outcome(result, point)
            for label in self.sweep.curves
            for group in self.by_dim(label).values()
            for result in group
            for point in self.sweep.tests
            if point in result.errors or result.failure
        ]

    @property
    def summary(self) -> list[Summary]:
        """By dimension, so that methods are compared at equal size."""
        tests, lines = self.sweep.tests, []
        for label, outside in self.sweep.outside.items():
            for dim, group in self.by_dim(label).items():
                whole, notes = [result for result in group if result.covers(tests)], [*_notes(group, tests)]
                if whole or notes:
                    figures, method = _figures(whole, tests), group[0].run.method
                    lines.append(Summary(label, method, dim, tuple(whole), figures, notes, bool(outside)))
        return sorted(lines, key=lambda line: line.dim)

    @property
    def measures(self) -> dict[str, str]:
        """Those that tables and figures show: `motion` only where it tells another story than `reduction`."""
        differs = any(map(self.motion_differs, self.sweep.curves))
        return {name: title for name, title in MEASURES.items() if differs or name != "motion"}

    @property
    def note(self) -> str:
        """What the summary's figures and marks mean."""
        outside = [
            point for point in self.sweep.tests if any(point in o for o in self.sweep.outside.values())
        ]
        marks = f" {OUTSIDE_MARK} Tested outside its data, at {_listed(outside)}." if outside else ""
        level = f" {_LEVEL_NOTE}" * any(not run.dim for run in self.sweep.runs)
        return _SUMMARY_NOTE + f" {MOTION_NOTE}" * ("motion" in self.measures) + level + marks

    def to_csv(self) -> str:
        return csv_text(self.rows)

    def to_svg(self) -> str:
        """The errors, with a panel for each test point."""
        from sympdash.studies.svg import to_svg  # Matplotlib is slow to import.

        return to_svg(self)

    def __repr__(self) -> str:
        runs = len(self.sweep.runs)
        return f"Results({runs - len(self.missing)} of {runs} runs, {len(self.failed)} failed)"


def measured(results: Iterable[Result], points: Iterable[Point], measure: str) -> list[float]:
    """For each result that has any of the points, the worst figure. NaN, from an overflow, counts as infinite."""
    found = ([getattr(r.errors[point], measure) for point in points if point in r.errors] for r in results)
    return [
        max(math.inf if math.isnan(v) else v for v in values)
        for values in found
        if values and None not in values
    ]


def _figures(group: list[Result], tests: tuple[Point, ...]) -> dict[str, float | None]:
    columns = {measure: measured(group, tests, measure) for measure in MEASURES}
    return {measure: statistics.median(values) if values else None for measure, values in columns.items()}


def _notes(group: list[Result], tests: tuple[Point, ...]) -> Iterator[str]:
    for result in group:
        seed = f"seed {result.run.seed}" if len(group) > 1 else ""
        for point in tests:
            if point in result.errors and (step := result.errors[point].diverged_at):
                where = ", ".join(filter(None, [point_text(point), seed]))
                yield f"Diverged at step {step}{where and f' ({where})'}."
        missing = [point for point in tests if point not in result.errors]
        if missing and result.failure:
            yield f"Failed{seed and f' ({seed})'}: {result.failure}"
        elif missing:
            yield f"Not yet measured at {_listed(missing)}{seed and f' ({seed})'}."


def _listed(points: list[Point]) -> str:
    rest = len(points) - _MOST_LISTED
    return "; ".join(map(point_text, points[:_MOST_LISTED])) + f" and {rest} more" * (rest > 0)


def _description(label: str, run: Run) -> dict[str, Any]:
    variant = Variant(run.method, run.options, run.sampling.margin if run.sampling else None)
    named = {"label": label, "method": run.method, "variant": str(variant)}
    return named | {"dim": run.dim or None, "seed": run.seed}


def _parameters(point: Point) -> dict[str, float]:
    taken = ("label", "method", "variant", "dim", "seed", "outside_data", *_OUTCOME)
    return {f"parameter {name}" if name in taken else name: value for name, value in point}


def _outcome(result: Result, point: Point) -> dict[str, Any]:
    known: dict[str, Any] = {"weights": result.weights, "seconds": result.seconds, "shipped": result.shipped}
    if (errors := result.errors.get(point)) is None:
        known |= {"status": "failed", "failure": result.failure}
    else:
        known |= errors.as_dict() | {"status": "diverged" if errors.diverged_at else "done"}
    return {name: known.get(name) for name in _OUTCOME}
