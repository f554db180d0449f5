"""Where the marks of a study's figure go. The page draws them with Bokeh, and `svg` with Matplotlib."""

from __future__ import annotations

import itertools
import math
import statistics
from dataclasses import dataclass
from typing import Any, NamedTuple

from sympdash.palette import METHOD_COLORS
from sympdash.studies.results import Results, measured
from sympdash.studies.sweep import Point, Sweep, point_text

MAX_PANELS = 24
OUTSIDE_COLOR = "#C985001F"
SHAPES = ("circle", "square", "triangle", "diamond")
# An exact reduction has no place on a log axis, and one blow-up must not flatten the rest.
_SMALLEST, _LARGEST = 1e-16, 1e4
_MOST_TICKS = 8


class Style(NamedTuple):
    color: str
    shape: str


class Mark(NamedTuple):
    """The median and the range over the seeds that did not diverge, at one place along the axis."""

    place: float
    dim: int
    median: float
    low: float
    high: float


class ErrorCurve(NamedTuple):
    label: str
    measure: str
    stretches: list[list[Mark]]
    """The marks that a line joins. It does not bridge a dimension that has none."""
    diverged: dict[float, list[int]]
    """For each place with diverged solves, their steps."""

    @property
    def marks(self) -> list[Mark]:
        return [mark for stretch in self.stretches for mark in stretch]


@dataclass(frozen=True)
class ErrorFigure:
    """Errors against the dimension or, if there is only one, a `ladder` with a rung for each variant."""

    ladder: bool
    ticks: dict[float, str]
    span: tuple[float, float]
    """The ends of the axis of places."""
    errors: tuple[float, float]
    """The ends of the log axis, the same in every panel."""
    styles: dict[str, Style]
    panels: dict[str, list[ErrorCurve]]
    """By title: one for each test point, up to `MAX_PANELS`."""
    outside: dict[str, str]
    """By title, a remark for each panel whose test point is outside the data."""

    @classmethod
    def of(cls, results: Results) -> ErrorFigure:
        sweep = results.sweep
        dims, labels = sweep.dims, list(sweep.curves)
        ladder, shown = len(dims) < 2, results.measures
        measures = [measure for measure in ("projection", "motion", "reduction") if measure in shown]
        ticks: dict[float, str]
        if ladder:
            ticks, span = dict(enumerate(labels)), (len(labels) - 0.5, -0.5)
        else:
            ticks, pad = _dim_ticks(dims), (dims[-1] - dims[0]) / 25
            span = (dims[0] - pad, dims[-1] + pad)
        drawn = [
            (label, m) for m in measures for label in labels if m != "motion" or results.motion_differs(label)
        ]
        panels = {
            _title(point, sweep): [
                _curve(results, label, measure, point, dims or [0]) for label, measure in drawn
            ]
            for point in sweep.tests[:MAX_PANELS]
        }
        marks = [mark for panel in panels.values() for curve in panel for mark in curve.marks]
        low, high = min((m.low for m in marks), default=1e-3), max((m.high for m in marks), default=1.0)
        room = max(1.4, (high / low) ** 0.06)
        methods = {label: runs[0].method for label, runs in sweep.curves.items()}
        outside = {_title(point, sweep): text for point in sweep.tests if (text := _outside(point, sweep))}
        return cls(
            ladder, ticks, span, (low / room, high * room**2), _styles(methods, ladder), panels, outside
        )

    @property
    def measures(self) -> list[str]:
        """In the order of a legend."""
        return list(dict.fromkeys(curve.measure for panel in self.panels.values() for curve in panel[::-1]))

    @property
    def has_bands(self) -> bool:
        return any(self.bands(curve) for panel in self.panels.values() for curve in panel)

    @property
    def has_diverged(self) -> bool:
        return any(curve.diverged for panel in self.panels.values() for curve in panel)

    @property
    def diverged_level(self) -> float:
        """Where a diverged solve is marked: above every finite error."""
        low, high = self.errors
        return high / (high / low) ** 0.04

    @property
    def error_ticks(self) -> dict[float, str]:
        low, high = self.errors
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        for digits in ((1, 2, 3, 4, 5, 6, 8), (1, 2, 5), (1, 3), (1,)):
            values = [v for power in decades for digit in digits if low <= (v := digit * 10.0**power) <= high]
            if len(values) <= _MOST_TICKS:
                break
        return {value: f"{value:g}" for value in values[:: -math.ceil(len(values) / _MOST_TICKS)]}

    @property
    def axis_labels(self) -> tuple[str, str]:
        return self.oriented("" if self.ladder else "Latent dimension 2n", "Relative error")

    def lines(self, curve: ErrorCurve) -> list[tuple[Any, Any]]:
        """The medians of each stretch, as x and y."""
        return [
            self.oriented([m.place for m in marks], [m.median for m in marks]) for marks in curve.stretches
        ]

    def bands(self, curve: ErrorCurve) -> list[tuple[Any, Any]]:
        """The outline of the range over seeds, as x and y, for each stretch that has one."""
        ranged = (marks for marks in curve.stretches if any(m.low < m.high for m in marks))
        outlines = (
            [(m.place, m.low) for m in marks] + [(m.place, m.high) for m in marks[::-1]] for marks in ranged
        )
        return [self.oriented(*map(list, zip(*outline, strict=True))) for outline in outlines]

    def heading(self, title: str) -> str:
        return f"{title}: {self.outside[title]}" if title in self.outside else title

    def oriented(self, of_places: Any, of_errors: Any) -> tuple[Any, Any]:
        """The two as (horizontal, vertical)."""
        return (of_errors, of_places) if self.ladder else (of_places, of_errors)


def _title(point: Point, sweep: Sweep) -> str:
    dims = sweep.dims
    return ", ".join(filter(None, [point_text(point), f"2n = {dims[0]}" if len(dims) == 1 else ""]))


def _outside(point: Point, sweep: Sweep) -> str:
    count = sum(point in points for points in sweep.outside.values())
    if count in (0, len(sweep.curves)):
        return "outside the data" * bool(count)
    return f"outside the data of {count} of {len(sweep.curves)} methods"


def _dim_ticks(dims: list[int]) -> dict[float, str]:
    """The dimensions themselves, less those that would crowd the one before."""
    shown = dims[:1]
    for dim in dims:
        if dim - shown[-1] >= (dims[-1] - dims[0]) / 12:
            shown.append(dim)
    return {dim: str(dim) for dim in shown}


def _curve(results: Results, label: str, measure: str, point: Point, dims: list[int]) -> ErrorCurve:
    groups, labels = results.by_dim(label), list(results.sweep.curves)
    rung = labels.index(label)
    # Neither the errors on one rung nor the crosses of two methods may hide each other.
    on_ladder = rung + {"projection": -0.16, "motion": 0.0, "reduction": 0.16}[measure]
    nudge = (rung - (len(labels) - 1) / 2) / len(labels) * (dims[-1] - dims[0]) / 25
    stretches: list[list[Mark]] = [[]]
    diverged = {}
    for dim in dims:
        own = 0 if 0 in groups else dim  # A method that has no dimension is a level line.
        place, group = dim if len(dims) > 1 else on_ladder, groups.get(own, [])
        steps = [r.errors[point].diverged_at if point in r.errors else None for r in group]
        if measure == "reduction" and any(steps):
            diverged[place + nudge] = [step for step in steps if step]
        if measure != "projection":
            group = [result for result, step in zip(group, steps, strict=True) if not step]
        if values := [min(max(value, _SMALLEST), _LARGEST) for value in measured(group, [point], measure)]:
            stretches[-1].append(Mark(place, own, statistics.median(values), min(values), max(values)))
        else:
            stretches.append([])
    return ErrorCurve(label, measure, list(filter(None, stretches)), diverged)


def _styles(methods: dict[str, str], ladder: bool) -> dict[str, Style]:
    """A method keeps its colour. Its further variants borrow others, unless the axis names them."""
    colors = reversed(METHOD_COLORS.values())
    used = {METHOD_COLORS.get(method) for method in methods.values()}
    spare = itertools.cycle(sorted(colors, key=lambda color: color in used))
    styles: dict[str, Style] = {}
    for shape, (label, method) in zip(itertools.cycle(SHAPES), methods.items(), strict=False):
        own = METHOD_COLORS.get(method)
        if own is None or (not ladder and any(style.color == own for style in styles.values())):
            own = next(spare)
        styles[label] = Style(own, SHAPES[0] if ladder else shape)
    return styles
