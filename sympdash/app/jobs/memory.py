"""What work will need at its peak, in bytes, before any of it is done.

The factors count the copies that the engine and XLA make. `python -m benchmarks.memory` checks them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.data.svd import EXACT_SIZE, LONG_SVD_NUMBERS, OVERSAMPLING, PANEL_ROWS
from sympdash.engine.dynamics.model import Model
from sympdash.engine.dynamics.system import System
from sympdash.engine.networks.surface import Surface
from sympdash.engine.options import check_options
from sympdash.engine.reduction.methods import AUTO, METHODS, regression
from sympdash.engine.reduction.methods.autoencoders import FEWEST_MODES, TrainedMethod
from sympdash.engine.reduction.methods.recipe import Recipe
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.rounds import FEW_TRAJECTORIES
from sympdash.engine.reduction.run import Run
from sympdash.engine.reduction.search.places import most_checks
from sympdash.engine.systems import BuiltinSystem

_COMPILER_BYTES = 80_000_000
_COMPILER_BYTES_PER_LAYER = 12_000_000
_SOLVER_BYTES_PER_LAYER = 1_000_000
_BYTES_PER_WEIGHT = 120
_DECODED_ROWS = 208
_REGRESSION = Recipe(
    depth=regression.DEPTH + 1,
    width=Surface.width,
    most_modes=regression.MOST_MODES,
    batch_size=regression.BATCH_SIZE,
    dynamics_weight=0,
    rounds=1,
)
"""An autoencoder that needs as much. Its samples cover a spline's copies of the snapshots."""


@dataclass(frozen=True)
class Demand:
    """The sizes that decide the memory of a run, and of showing its model. Each may be varied on its own."""

    size: int
    times: int
    dim: int
    extra_modes: int = 0
    count: int = 0
    """Of the trajectories that are yet to be solved."""
    given: int = 0
    """Of those that are there already."""
    checks: int = 0
    """The full solves on which a search judges."""
    extra: int = 0
    """The trajectories that a search may add to its data."""
    copies_data: bool = False
    horizon: float = 1.0
    lifts: bool = False
    """Whether the Hamiltonian is evaluated on whole states."""
    recipe: Recipe | None = None
    """None where nothing is trained."""
    axes: int = 0
    """Of a grid whose nodes can be set."""
    adjustable: frozenset[str] = frozenset()
    """What the visitor can make smaller."""

    @classmethod
    def of(cls, run: Run, source: System | Snapshots) -> Demand:
        method, system = METHODS[run.method], source.system
        if method.searches:
            return cls._of_search(run, source)
        options = check_options(method.options, dict(run.options), run.method)
        learns = method.learns(options, system is not None)
        recipe = method.recipe(options) if isinstance(method, TrainedMethod) else None
        adjustable = {"dim", *(options.keys() & {"batch_size", "width", "depth"})}
        if not method.has_dynamics:
            recipe, adjustable = _REGRESSION, set()
        if (learns or method.validates) and recipe is None:
            recipe = Recipe(depth=0, rounds=1)
        count, times = 0, len(source.times)
        if isinstance(source, System) and (sampling := run.sampling):
            count = sampling.count or len(sampling.thetas(source))
            times = len(source.times_until(sampling.t_end))
            adjustable |= {"count"} if sampling.count else set()
        return cls(
            source.size,
            times,
            run.dim,
            method.extra_modes,
            count=count,
            given=len(source) if isinstance(source, Snapshots) else 0,
            lifts=_lifts(system) and not learns,
            recipe=recipe,
            axes=_axes(source),
            adjustable=frozenset({"nodes", *adjustable}),
        )

    @classmethod
    def _of_search(cls, run: Run, source: System | Snapshots) -> Demand:
        """That of its largest candidate, with the data that the search itself holds."""
        runs = AUTO.largest_runs(run, source.size, len(source.parameters))
        largest = max((cls.of(candidate, source) for candidate in runs), key=cls.run_bytes)
        checks = most_checks(len(source.parameters)) if source.system else 0
        extra = AUTO.goal(run).extra_trajectories if checks else 0
        adjustable = largest.adjustable & {"nodes", "count"} | {"extra"} | ({"dim"} if run.dim else set())
        return replace(largest, checks=checks, extra=extra, copies_data=not checks, adjustable=adjustable)

    @classmethod
    def of_solving(
        cls, source: Model | Snapshots, models: Sequence[ReducedModel], horizon: float = 1.0
    ) -> Demand:
        """From the models as they are, whatever their runs claim."""
        layers = [[layer for layer in model.layers()[1] if layer.kind != "stage"] for model in models]
        widths = [layer.width or layer.dim_out // 2 for own in layers for layer in own]
        return cls(
            source.size,
            len(source.times),
            max((model.dim for model in models), default=0),
            horizon=horizon,
            lifts=any(_lifts(model.system) for model in models),
            recipe=Recipe(width=max(widths), depth=max(map(len, layers))) if widths else None,
            axes=_axes(source),
            adjustable=frozenset({"nodes", "horizon"}),
        )

    def smaller(self) -> Iterator[tuple[str, list[float], Callable[[Any], Demand]]]:
        """For each thing that the visitor can lower: its wording, its lower values, and the demand at one."""

        def trained_with(name: str, value: int) -> Demand:
            return replace(self, recipe=replace(self.recipe or Recipe(), **{name: value}))  # type: ignore[arg-type]

        nodes = round(self.size ** (1 / self.axes)) if self.axes else 0
        along = " along each side" * (self.axes > 1)
        ways: dict[str, tuple[str, list[float], Callable[[Any], Demand]]] = {
            # The wave has two nodes more than it is given.
            "nodes": ("{} nodes" + along, _below(nodes), lambda n: replace(self, size=n**self.axes + 2)),
            "count": ("a count of {}", _below(self.count), lambda n: replace(self, count=n)),
            "extra": ("{} extra trajectories", [*range(self.extra)], lambda n: replace(self, extra=n)),
            "horizon": (
                "a time span of {}",
                [quarters / 4 for quarters in range(4, math.ceil(4 * self.horizon))],
                lambda span: replace(self, horizon=span),
            ),
            "dim": (
                "a latent dimension of {}",
                [*range(2, self.dim, 2)],
                lambda dim: replace(self, dim=dim),
            ),
        }
        for name in ("batch_size", "width", "depth"):
            values = _below(getattr(self.recipe, name, 0))
            ways[name] = (f"a {name.replace('_', ' ')} of {{}}", values, partial(trained_with, name))
        return (way for name, way in ways.items() if name in self.adjustable)

    def solve_bytes(self) -> int:
        """Of the full solve, and of the model's beside it."""
        states = 2 * self.size * (self.horizon * self.times)
        jacobians = self.dim * (4 * 2 * self.size * self.lifts + 3 * _DECODED_ROWS * self._widest)
        return int(8 * (7 * states + jacobians + self._weights)) + _SOLVER_BYTES_PER_LAYER * self._layers

    def preparation_bytes(self, has_basis: bool = False) -> int:
        """Of the snapshots, the basis and the untrained model."""
        width, rows = 2 * self.size, (self.count + self.given + self.extra) * self.times
        modes = self.dim + OVERSAMPLING + self.extra_modes
        if has_basis:
            svd = 0
        elif rows <= EXACT_SIZE:
            svd = (5 if rows * width > LONG_SVD_NUMBERS else 3) * rows * width
        elif self.size <= EXACT_SIZE:
            svd = 3 * min(rows, PANEL_ROWS + self.times) * width
        else:
            svd = 6 * width * max(modes, self._half)
        trajectories = (self._trajectories + 3) * self.times * width
        samples = 10 * rows * 2 * self._half
        return 8 * (trajectories + max(svd, samples)) + _COMPILER_BYTES * self.lifts + 16 * self._weights

    def run_bytes(self) -> int:
        if (recipe := self.recipe) is None:
            return self.preparation_bytes()
        first = self.preparation_bytes() + self._training_bytes(recipe)
        if recipe.rounds == 1:
            return first
        later = replace(self, recipe=(larger := recipe.grown(self._half)))
        keeps_basis = self.count + self.given >= FEW_TRAJECTORIES
        return max(first, later.preparation_bytes(keeps_basis) + later._training_bytes(larger))

    def _training_bytes(self, recipe: Recipe) -> int:
        copies: float = 22 if recipe.activation in ("silu", "softplus") else 15
        copies = copies if recipe.dynamics_weight else copies / 2
        copies += 2.6 * self.dim * (recipe.layers == "coupling")  # The decoder's whole Jacobian is formed.
        sample = self._layers * (copies * self._widest + 4 * 2 * self._half)
        sample *= 4 if recipe.precision == "float32" else 8
        sample += 8 * 5 * 2 * self.size * self.lifts
        compilations = 1 + 2 * bool(recipe.rollout_steps) + bool(recipe.unroll and self.dim == 2)
        compiler = _COMPILER_BYTES + compilations * _COMPILER_BYTES_PER_LAYER * self._layers
        batch = max(recipe.batch_size, 512 * bool(recipe.rollout_steps))
        return int(batch * sample + _BYTES_PER_WEIGHT * self._weights + compiler)

    def resting_bytes(self) -> int:
        """Of a training between two of its steps."""
        states = self.times * (
            self._trajectories * 2 * self.size + 2 * (self.count + self.given) * 2 * self._half
        )
        return 8 * (states + 4 * self.size * self._half) + _BYTES_PER_WEIGHT * self._weights

    def study_bytes(self) -> int:
        """Of a run whose model is then measured."""
        return max(self.run_bytes(), self.solve_bytes())

    @property
    def _trajectories(self) -> int:
        """Those that the job allocates. Data that grow or lose a part are copied, while the checks stay."""
        copied = self.count + self.given + self.extra if self.extra or self.copies_data else 0
        return self.count + self.checks + copied + min(self.extra, self.checks)

    @property
    def _half(self) -> int:
        """Of the network's output, at most: the linear stage takes only as many modes as the data need."""
        if (recipe := self.recipe) is None:
            return 0
        modes = max(FEWEST_MODES, recipe.most_modes, self.dim, *(stage // 2 for stage in recipe.stages))
        return min(self.size, modes) if recipe.linear_stage else self.size

    @property
    def _layers(self) -> int:
        if (recipe := self.recipe) is None:
            return 0
        if recipe.architecture == "paper":
            return 5
        depth = max(recipe.depth, recipe.encoder_depth or 0)
        nonlinear = depth * (1 + len(recipe.stages)) + recipe.latent_depth
        return nonlinear * (3 if recipe.layers == "linear-activation" else 1)

    @property
    def _widest(self) -> int:
        if (recipe := self.recipe) is None:
            return 0
        if recipe.architecture == "paper":
            return 5 * self._half
        return self._half if recipe.layers == "linear-activation" else recipe.width

    @property
    def _weights(self) -> int:
        if (recipe := self.recipe) is None:
            return 0
        sets = (1 + (recipe.layers == "coupling")) * (1 + (not recipe.tied))
        return sets * self._layers * self._widest * (self._half + 2)


def _lifts(system: System | None) -> bool:
    return system is not None and system.quadratic is None


def _axes(source: Model | Snapshots) -> int:
    return len(source.grid) if isinstance(source, BuiltinSystem) and "nodes" in source.settings else 0


def _below(value: int) -> list[float]:
    """The whole numbers of two significant digits, ascending."""
    candidates = {digits * 10**power for power in range(len(str(value))) for digits in range(1, 100)}
    return sorted(candidate for candidate in candidates if candidate < value)
