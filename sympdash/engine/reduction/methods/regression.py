"""The baseline with no dynamics: the state as a function of the time and the parameters."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.errors import InputError, NoDynamics
from sympdash.engine.interruption import working_time
from sympdash.engine.networks.autoencoder import Weights
from sympdash.engine.networks.perceptron import ParameterScale
from sympdash.engine.networks.surface import Surface
from sympdash.engine.options import Option
from sympdash.engine.reduction.bases.from_svd import linear_stage
from sympdash.engine.reduction.bases.scaled import ScaledSnapshots
from sympdash.engine.reduction.decoders import Decoder
from sympdash.engine.reduction.decoders.regressors import NetworkRegressor, SplineRegressor, input_scale
from sympdash.engine.reduction.fitting import SMOOTHING, in_stage
from sympdash.engine.reduction.latent import Clock
from sympdash.engine.reduction.methods.method import Method
from sympdash.engine.reduction.methods.recipe import OPTIONS
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.origin import Origin
from sympdash.engine.reduction.phases import followed_by
from sympdash.engine.reduction.polyharmonic import distinct
from sympdash.engine.reduction.progress import Progress, trained
from sympdash.engine.reduction.starts import UNDECIDED
from sympdash.engine.reduction.validation import Validation
from sympdash.engine.shapes import Indices, Matrix, Scalar
from sympdash.engine.training.batches import lattice
from sympdash.engine.training.loop import STRIDE, Checkpoint, Plan, lowest_validation
from sympdash.engine.training.losses import relative_error
from sympdash.engine.training.optimizers import Optimizer

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

STAGE_TOLERANCE = 1e-4
MOST_MODES = 128
STEPS = 5000
BATCH_SIZE = 128
LEARNING_RATE = 0.02
DEPTH = 4
FREQUENCIES = (1.5, 0.3)
"""Of the first layer, in time and in each parameter. Higher ones fit the data as well, and interpolate worse."""
REGRESSOR = Option(
    "regressor", None, "What gives the state. None lets validation choose.", str, ("spline", "network")
)


@dataclass(frozen=True)
class Regression(Method):
    trained = True
    has_dynamics = False

    def resolve(self, given: Mapping[str, Any], has_system: bool) -> dict[str, Any]:
        options = super().resolve(given, has_system)
        return options | {"steps": None if options["regressor"] == "spline" else options["steps"] or STEPS}

    def fit(self, data: Snapshots, run: Run, options: dict[str, Any]) -> Iterator[Progress]:
        began, fitting, wanted = working_time(), _Fitting(data, run), options["regressor"]
        spline = None if wanted == "network" else fitting.spline()
        # With nothing held out, no network could beat a spline, which passes through the data.
        if spline and (wanted == "spline" or not fitting.origin.held_out):
            yield Progress.finished(spline, working_time() - began)
            return
        first, second = -(-options["steps"] // 2), options["steps"] // 2
        trial = fitting.train(fitting.network(), fitting.used, first, working_time() - began)

        def refit(before: Progress) -> Iterator[Progress]:
            if not second or (spline and _wins(spline, before)):
                return
            for now in fitting.train(before.best, fitting.every, second):
                # Nothing is held out now, and until its steps have become small it is worse than it was.
                history = tuple(checkpoint._replace(validation=None) for checkpoint in now.history)
                best = now.best if now.done and not now.diverged else before.best
                yield replace(now, model=now.model.with_history(history), best=best)

        for progress in followed_by(_beside(spline, trial) if spline else trial, refit, second, False):
            yield replace(progress, steps=progress.step) if progress.done else progress


def _wins(spline: ReducedModel, progress: Progress) -> bool:
    return lowest_validation(spline.history) <= lowest_validation(progress.history)


def _beside(spline: ReducedModel, trial: Iterator[Progress]) -> Iterator[Progress]:
    """The spline is the checkpoint at step 0."""
    for now in trial:
        history, best = spline.history + now.history, spline if _wins(spline, now) else now.best
        yield replace(now, model=now.model.with_history(history), best=best.with_history(history))


@dataclass(frozen=True)
class _Loss:
    network: Surface

    def __call__(self, weights: Weights, data: tuple[Matrix, Matrix], batch: Indices) -> Scalar:
        inputs, targets = (column[batch] for column in data)
        return relative_error(self.network(weights[NetworkRegressor.part], inputs) - targets, targets)


class _Fitting:
    """What both regressors share: a linear stage, and the trajectories that judge them."""

    def __init__(self, data: Snapshots, run: Run) -> None:
        if data.controls is not None and data.controls.any():
            raise NoDynamics("cannot be fitted to snapshots with controls")
        if (rows := distinct(data.thetas, data.states[:, 0])) is None:
            raise InputError(
                f"{UNDECIDED} A regression needs that. Add a parameter that tells them apart, "
                'or use a method with dynamics, such as "sae".'
            )
        scaled = ScaledSnapshots(data, rows, balance=True, normalise=True, centre=True)
        fit = linear_stage(scaled, 2, STAGE_TOLERANCE, 1, MOST_MODES)
        self.y, error = in_stage(scaled.trajectories, fit.stage)
        self.fit, self.times, self.thetas = replace(fit, error=error), data.times, data.thetas[rows]
        self.every, held = np.arange(len(rows)), _held_out(data, rows)
        self.used = np.setdiff1d(self.every, held)
        self.origin = Origin.of(run, data, fit.stage, bool(held.size))
        self.validation = Validation.of(data, rows[held], self.origin, fit.stage)
        self.scale, self.random = input_scale(data.times, data.thetas), np.random.default_rng(run.seed)
        self.surface = Surface(1 + len(data.parameters), fit.stage.dim, depth=DEPTH)

    def _model(self, decoder: Decoder) -> ReducedModel:
        return ReducedModel(decoder, Clock(np.zeros((decoder.stage.dim, 0))), self.origin)

    def spline(self) -> ReducedModel:
        """Through all the trajectories, with the error of one that lacks those held out."""
        whole = SplineRegressor(self.fit, self.times, self.thetas, self.y)
        trial = replace(whole, thetas=self.thetas[self.used], values=self.y[self.used])
        error = self.validation(self._model(trial))
        return self._model(whole).with_history((Checkpoint(0, math.nan, error),))

    def network(self) -> ReducedModel:
        frequencies = np.repeat(FREQUENCIES, [1, self.thetas.shape[1]])
        weights = {NetworkRegressor.part: self.surface.initial_weights(self.random, frequencies)}
        return self._model(NetworkRegressor(self.fit, self.surface, self.scale, weights=weights))

    def train(
        self, rom: ReducedModel, rows: Indices[np.ndarray], steps: int, setup_seconds: float = 0.0
    ) -> Iterator[Progress]:
        count, length, outputs = self.y.shape
        points = np.column_stack([np.tile(self.times, count), self.thetas.repeat(length, axis=0)])
        samples = tuple(np.asarray(x, np.float32) for x in (self.scale(points), self.y.reshape(-1, outputs)))
        batches = lattice(np.isin(self.every, rows), length, BATCH_SIZE, self.random)
        optimizer = Optimizer("soap", "cayley", "decay")
        plan = Plan(optimizer, LEARNING_RATE, steps, SMOOTHING, "float32", 3 * STRIDE, len(rows) < count)
        return trained(rom, _Loss(self.surface), self.validation, samples, batches, plan, setup_seconds)


def _held_out(data: Snapshots, rows: Indices[np.ndarray]) -> Indices[np.ndarray]:
    """Among the `rows`, the usual ones or, of three or four trajectories, the most central."""
    if len(rows) < 3:
        return np.empty(0, int)
    if (usual := np.flatnonzero(np.isin(rows, data.interior()))).size:
        return usual
    return np.abs(ParameterScale.of(data.thetas)(data.thetas[rows])).sum(axis=1).argmin(keepdims=True)


REGRESSION = Regression(
    "regression",
    "Regression",
    "The state straight from the time and the parameters, by a spline or a network. It has no dynamics.",
    False,
    (REGRESSOR, *(option for option in OPTIONS if option.name == "steps")),
)
