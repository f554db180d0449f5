"""A sweep: runs on one system, and the parameters at which each model is tested."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sympdash.engine.data.sampling import Sampling
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.options import SEED
from sympdash.engine.reduction.run import Run, check_dim
from sympdash.studies.variant import Variant
from sympdash.symbols import declared_name, symbol

MAX_RUNS = 100_000
MAX_TESTS = 1000
# Where in its range the paper tests the wave's speed. None falls on a default sample.
_TEST_PLACES = (16 / 75, 28 / 75, 8 / 15, 5 / 6)

Point = tuple[tuple[str, float], ...]
"""A value for each of the system's parameters."""
Methods = str | Iterable[str | Variant] | Mapping[str, str | Variant]


@dataclass(frozen=True, eq=False)
class Sweep:
    system: System
    curves: Mapping[str, tuple[Run, ...]]
    """The runs of each variant, under its label."""
    tests: tuple[Point, ...]

    @classmethod
    def grid(
        cls,
        system: System,
        methods: Methods,
        dims: int | Iterable[int],
        seeds: int | Iterable[int] = 0,
        at: Mapping[str, Any] | None = None,
        margin: float | None = None,
    ) -> Sweep:
        """Every method at every dimension and seed. All is checked, and nothing is solved or trained."""
        if not isinstance(system, System):
            raise InputError(f"A sweep takes a System, such as sd.LinearWave(), not {type(system).__name__}.")
        variants = _labelled(methods)
        dims = sorted({check_dim(dim, system.size) for dim in _entries(dims, "dims")})
        seeds = sorted({SEED.check(seed) for seed in _entries(seeds, "seeds")})
        count = sum(len(v.among_dims(dims)) * (len(seeds) if v.seeded else 1) for v in variants.values())
        if count > MAX_RUNS:
            raise InputError(f"This sweep has {count:,} runs, and the limit is {MAX_RUNS:,}. Split it.")
        curves = {}
        for label, variant in variants.items():
            sampling = Sampling(margin if variant.margin is None else variant.margin)
            described = [
                Run.describe(system, variant.method, dim, 0, sampling, **dict(variant.options))
                for dim in variant.among_dims(dims)
            ]
            own_seeds = seeds if variant.seeded else [0]
            curves[label] = tuple(replace(run, seed=seed) for run in described for seed in own_seeds)
        return cls(system, curves, points_at(system, at))

    @property
    def runs(self) -> list[Run]:
        """Each run once. Every curve gets its first seed before any gets its second."""
        runs = dict.fromkeys(run for curve in self.curves.values() for run in curve)
        return sorted(runs, key=lambda run: (run.seed, run.dim))

    @cached_property
    def outside(self) -> dict[str, list[Point]]:
        """For each variant, the test points beyond the range of its snapshots."""
        found = {}
        for label, (run, *_) in self.curves.items():
            thetas = (run.sampling or Sampling()).thetas(self.system)
            ends = list(zip(thetas.min(axis=0), thetas.max(axis=0), strict=True))
            found[label] = [
                point
                for point in self.tests
                if not all(low <= value <= high for (_, value), (low, high) in zip(point, ends, strict=True))
            ]
        return found

    @property
    def dims(self) -> list[int]:
        """Those of its methods that have one."""
        return sorted({run.dim for run in self.runs if run.dim})


def points_at(system: System, at: Mapping[str, Any] | None = None) -> tuple[Point, ...]:
    """Test points from lists of one length, such as {"mu": [0.5, 0.6]}. By default there are four."""
    if at is not None and not isinstance(at, Mapping):
        raise InputError('Give the test parameters by name, as in at={"mu": [0.5, 0.6]}.')
    given = {declared_name(name, system.parameters): values for name, values in (at or {}).items()}
    if len(given) < len(at or {}):
        raise InputError("Name each test parameter once.")
    if not (values := given or usual_values(system.parameters)):
        return ((),)
    thetas = Sampling(values=tuple(values.items())).thetas(system)
    if len(thetas) > MAX_TESTS:
        raise InputError(f"There are {len(thetas):,} test points, and the limit is {MAX_TESTS:,}.")
    return tuple(dict.fromkeys(tuple(system.named(theta).items()) for theta in thetas.tolist()))


def point_text(point: Point) -> str:
    return ", ".join(f"{symbol(name)} = {value:.10g}" for name, value in point)


def usual_values(ranges: Mapping[str, tuple[float, float]]) -> dict[str, Any]:
    """Where a model is tested unless the user says otherwise: at four points inside these ranges."""
    return {name: _inside(index, *ends) for index, (name, ends) in enumerate(ranges.items())}


def _inside(index: int, low: float, high: float) -> list[float]:
    if low == high:
        return [low]
    digits = 2 - math.floor(math.log10(high - low))
    # Each further parameter starts one place later, so that the points do not lie on a diagonal.
    turn = index % len(_TEST_PLACES)
    return [round(low + place * (high - low), digits) for place in _TEST_PLACES[turn:] + _TEST_PLACES[:turn]]


def _entries(values: Any, name: str) -> Sequence[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [values]
    entries = values if isinstance(values, Sequence) else list(values)
    if not 0 < len(entries) <= MAX_RUNS:
        raise InputError(f"Give between 1 and {MAX_RUNS:,} {name}, not {len(entries):,}.")
    return entries


def _labelled(methods: Methods) -> dict[str, Variant]:
    def read(method: Any) -> Variant:
        return method if isinstance(method, Variant) else Variant.parse(str(method))

    entries = _entries(methods, "methods")
    if isinstance(methods, Mapping):
        return {str(label): read(method) for label, method in methods.items()}
    return {str(variant): variant for variant in map(read, entries)}
