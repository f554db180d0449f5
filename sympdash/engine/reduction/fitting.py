"""Training a network, a latent Hamiltonian or both, on top of a linear stage."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import jax
import numpy as np

from sympdash.engine.data.references import ROUNDING
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import half_norms
from sympdash.engine.interruption import interruptibly, working_time
from sympdash.engine.networks.autoencoder import Weights
from sympdash.engine.networks.hamiltonian import HamiltonianNetwork
from sympdash.engine.networks.latent_field import LatentField
from sympdash.engine.networks.perceptron import ParameterScale
from sympdash.engine.reduction.bases.scaled import ScaledSnapshots
from sympdash.engine.reduction.decoders import Decoder
from sympdash.engine.reduction.latent import Galerkin, LatentDynamics, LearnedHamiltonian
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.origin import Origin
from sympdash.engine.reduction.paths import Paths
from sympdash.engine.reduction.phases import followed_by
from sympdash.engine.reduction.progress import Progress, trained
from sympdash.engine.reduction.roll_out import rolled_out
from sympdash.engine.reduction.stages import Stage
from sympdash.engine.reduction.validation import Validation
from sympdash.engine.shapes import Array, Orbits
from sympdash.engine.training.batches import lattice, shuffled
from sympdash.engine.training.clock import ClockLoss, with_fast_features
from sympdash.engine.training.loop import STRIDE, Plan
from sympdash.engine.training.losses import Loss, LossData, Samples
from sympdash.engine.training.optimizers import LEARNING_RATES, Optimizer

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

PAPER_EPOCHS = 100
SMOOTHING = 0.97


@dataclass(frozen=True)
class Training:
    """How to train. The options of the trained methods describe each field."""

    optimizer: str = "soap"
    retraction: str = "cayley"
    schedule: str = "decay"
    learning_rate: float = LEARNING_RATES["soap"]
    steps: int | None = 3000
    """None is the paper's 100 epochs."""
    batch_size: int = 64
    batching: str = "spread"
    dynamics_weight: float = 0.5
    penalty_weight: float = 0.0
    precision: str = "float32"
    checkpoint: str = "best"
    rollout_steps: int = 0
    holds_out: bool = True
    hamiltonian_width: int = 32
    clock: bool = False
    """Prescribe the latent path, as `training.clock` describes."""


def _loss_data(samples: Samples, rom: ReducedModel, rate: float, training: Training) -> LossData:
    """In the precision of training, and with time measured by the data's typical rate."""
    lower = partial(np.asarray, dtype=training.precision)
    # Without centring, errors are relative to the whole states, as in the paper.
    times = samples.times[:, 0] * rate * rom.stage.offset.any()
    drift = times @ (samples.states - samples.states.mean(axis=0)) / (times @ times or 1)
    samples = samples._replace(
        states=lower(samples.states),
        changes=lower(samples.changes),
        lengths=lower(samples.lengths * rate),
        times=lower(samples.times * rate),
    )
    numbers = rate, training.dynamics_weight, training.penalty_weight, rom.stage.stretch, drift
    return LossData(samples, rom.dynamics, *map(lower, numbers))


def _grown(smaller: Weights, weights: Weights) -> Weights:
    """`weights`, with a smaller network's in the first units of their first layers. New units begin switched off."""
    grown = jax.tree.map(np.array, weights)
    for part, modules in smaller.items():
        for old, new in zip(modules, grown[part], strict=False):
            for name, values in old.items():
                new[name][tuple(map(slice, values.shape))] = values
    return grown


def galerkin(data: Snapshots, stage: Stage, symplectic: bool) -> Galerkin:
    dynamics = Galerkin(stage_forcing(data, stage), symplectic)
    return dynamics if data.system is None else dynamics.given(data.system, stage)


def stage_forcing(data: Snapshots, stage: Stage) -> np.ndarray:
    if data.system is None or data.system.forcing is None:
        return np.zeros((stage.dim, 0))
    return np.ascontiguousarray(stage.restrict(data.system.forcing.T).T)


def _batches(
    training: Training, sizes: np.ndarray, samples: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    if training.batching == "shuffled":
        return shuffled(samples, training.batch_size, random)
    # Errors are relative to each trajectory's own squared size, so small ones are drawn more often.
    shares = 1 / (sizes + (sizes.mean() or 1) / 5)
    return lattice(shares, samples // len(sizes), training.batch_size, random)


def in_stage(trajectories: list[np.ndarray], stage: Stage) -> tuple[Orbits[np.ndarray], float]:
    """The trajectories' coordinates, and the relative error of those."""
    y = np.array([stage.project(states) for states in interruptibly(trajectories)])
    pairs = interruptibly(zip(trajectories, y, strict=True))
    missed = sum(half_norms(states - stage.lift(inner)).sum() for states, inner in pairs)
    return y, math.sqrt(missed / sum(half_norms(states).sum() for states in trajectories))


def fit_network(
    data: Snapshots,
    run: Run,
    training: Training,
    prepare: Callable[[np.ndarray], ScaledSnapshots],
    design: Callable[[ScaledSnapshots, np.random.Generator], Decoder],
    dynamics_kind: str,
    start: Weights | None = None,
) -> Iterator[Progress]:
    """Hold out trajectories, let `design` make the untrained decoder from the rest, and train.

    `dynamics_kind` is "learned", or the Galerkin projection to use: "symplectic" or "least squares".
    """
    began, random = working_time(), np.random.default_rng(run.seed)
    held = data.interior() if training.holds_out and training.checkpoint == "best" else np.empty(0, int)
    used = np.setdiff1d(np.arange(len(data)), held)
    trajectories = [data.states[index] for index in used]
    sizes = np.array([half_norms(states).sum() for states in trajectories])
    if ([half_norms(states - states[0]).sum() for states in trajectories] <= ROUNDING * sizes).all():
        raise InputError("The snapshots never change in time, so there is no motion to learn.")
    decoder = design(prepare(used), random)
    stage, learned = decoder.stage, dynamics_kind == "learned"
    y, error = in_stage(trajectories, stage)
    if decoder.fit.singular_values.size:
        decoder = replace(decoder, fit=replace(decoder.fit, error=error))
    origin, paths = Origin.of(run, data, stage, bool(held.size)), Paths.of(data, used, y, stage)
    fits_dynamics = training.dynamics_weight > 0 and (learned or data.system is not None)
    samples = paths.samples(origin.substeps, fits_dynamics)
    rate = float(np.linalg.norm(samples.changes / samples.lengths) / np.linalg.norm(samples.states)) or 1.0
    dynamics: LatentDynamics
    if learned:
        network = HamiltonianNetwork(run.dim, len(data.parameters), training.hamiltonian_width)
        weights, scale = network.initial_weights(random), ParameterScale.of(data.thetas)
        dynamics = LearnedHamiltonian(stage_forcing(data, stage), network, weights, scale, np.asarray(rate))
    else:
        dynamics = galerkin(data, stage, dynamics_kind == "symplectic")
    rom = ReducedModel(decoder, dynamics, origin)

    validation = Validation.of(data, held, origin, stage)
    solver_steps = len(validation) * len(paths.times) * origin.substeps
    plan = Plan(
        Optimizer(training.optimizer, training.retraction, training.schedule),
        training.learning_rate,
        training.steps or math.ceil(PAPER_EPOCHS * len(samples.states) / training.batch_size),
        SMOOTHING * (training.schedule == "decay"),
        training.precision,
        validate_every=STRIDE * math.ceil(solver_steps / (3 * STRIDE)),
        keep_best=training.checkpoint == "best",
        tries_untrained=training.checkpoint == "best" and not (training.clock or start),
    )
    latent = LatentField(decoder.inner)
    loss: Callable[..., Array] = Loss(latent, fits_dynamics, training.penalty_weight > 0)
    if training.clock:
        loss, rom = ClockLoss(latent), rom.with_weights(with_fast_features(rom.weights, random))
        # The path fixes the plane.
        plan = replace(plan, optimizer=replace(plan.optimizer, stiefel_share=0.0))
    rom = rom.with_weights(_grown(start or {}, rom.weights))
    batches = _batches(training, sizes, len(samples.states), random)
    loss_data = _loss_data(samples, rom, rate, training)
    records = trained(rom, loss, validation, loss_data, batches, plan, working_time() - began)

    def roll_out(before: Progress) -> Iterator[Progress]:
        return rolled_out(before.best, paths, validation, extra, random, plan.keep_best)

    if extra := training.rollout_steps:
        rom.check_solvable()
        records = followed_by(records, roll_out, extra, plan.keep_best)
    yield from records
