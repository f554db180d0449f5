"""Training a network, a latent Hamiltonian or both, on top of a linear stage."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from sympdash.engine.arrays import Array
from sympdash.engine.errors import InputError
from sympdash.engine.interruption import interruptibly, working_time
from sympdash.engine.networks.autoencoder import Autoencoder, Weights, restored
from sympdash.engine.reduction.bases import Fit
from sympdash.engine.reduction.frame import Frame
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.paths import Paths
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.references import ROUNDING
from sympdash.engine.reduction.scaled import Scaled
from sympdash.engine.reduction.snapshots import Snapshots
from sympdash.engine.reduction.stages import Stage, half_norms
from sympdash.engine.reduction.tuning import followed_by_roll_out
from sympdash.engine.reduction.validation import Validation
from sympdash.engine.training.batches import shuffled, spread
from sympdash.engine.training.clock import ClockLoss, with_fast_features
from sympdash.engine.training.loop import STRIDE, Plan, train
from sympdash.engine.training.losses import Loss, LossData, Samples
from sympdash.engine.training.optimizers import LEARNING_RATES, Optimizer

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

MAX_WEIGHTS = 30_000_000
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
    clock: bool = False
    """Prescribe the latent path, as `training.clock` describes."""


def _loss_data(samples: Samples, frame: Frame, training: Training) -> LossData:
    """In the precision of training, and with time measured by the data's typical rate."""
    lower = partial(np.asarray, dtype=training.precision)
    samples = samples._replace(
        states=lower(samples.states),
        changes=lower(samples.changes),
        lengths=lower(samples.lengths * frame.rate),
        times=lower(samples.times * frame.rate),
    )
    around = frame.around._replace(rate=lower(frame.rate))
    return LossData(samples, around, lower(training.dynamics_weight), lower(training.penalty_weight))


def _batches(
    training: Training, sizes: np.ndarray, samples: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    if training.batching == "shuffled":
        return shuffled(samples, training.batch_size, random)
    # Errors are relative to each trajectory's own squared size, so small ones are drawn more often.
    shares = 1 / (sizes + (sizes.mean() or 1) / 5)
    return spread(shares, samples // len(sizes), training.batch_size, random)


def _linear_error(trajectories: list[np.ndarray], y: np.ndarray, stage: Stage, total: float) -> float:
    pairs = interruptibly(zip(trajectories, y, strict=True))
    missed = sum(half_norms(states - stage.lift(inner)).sum() for states, inner in pairs)
    return math.sqrt(missed / total)


def fit_network(
    data: Snapshots,
    run: Run,
    training: Training,
    prepare: Callable[[np.ndarray], Scaled],
    design: Callable[[Scaled], tuple[Fit, Autoencoder]],
    hamiltonian_field: bool,
    start: Weights | None = None,
) -> Iterator[Progress]:
    """Hold out trajectories, let `design` choose the stage and the network from the rest, and train."""
    began = working_time()
    held = data.interior() if training.checkpoint == "best" else np.empty(0, int)
    used = np.setdiff1d(np.arange(len(data)), held)
    trajectories = [data.states[index] for index in used]
    if all(
        half_norms(states - states[0]).sum() <= ROUNDING * half_norms(states).sum() for states in trajectories
    ):
        raise InputError("The snapshots never change in time, so there is no motion to learn.")
    fit, network = design(prepare(used))
    if network.weight_count > MAX_WEIGHTS:
        raise InputError(
            f"This network has {network.weight_count:,} weights, and the limit is {MAX_WEIGHTS:,}. "
            "Make it narrower or shallower."
        )
    y = np.array([fit.stage.project(states) for states in interruptibly(trajectories)])
    learned = network.hamiltonian is not None
    dynamics = training.dynamics_weight > 0 and (learned or data.system is not None)
    paths = Paths.of(data, used, y, fit.stage)
    samples = paths.samples(1 if data.system is None else data.system.substeps, dynamics)
    rate = float(np.linalg.norm(samples.changes / samples.lengths) / np.linalg.norm(samples.states)) or 1.0
    sizes = np.array([half_norms(states).sum() for states in trajectories])
    linear_error = (
        _linear_error(trajectories, y, fit.stage, sizes.sum()) if fit.singular_values.size else None
    )
    frame = Frame.of(run, data, fit, network, hamiltonian_field, rate, linear_error, bool(held.size))

    # Without held-out data, a few training trajectories stand in.
    judged = held if held.size else data.interior() if data.interior().size else used
    validation = Validation(data, judged.tolist(), frame)
    solver_steps = len(judged) * len(paths.times) * frame.substeps
    plan = Plan(
        Optimizer(training.optimizer, training.retraction, training.schedule),
        training.learning_rate,
        training.steps or math.ceil(PAPER_EPOCHS * len(samples.states) / training.batch_size),
        SMOOTHING * (training.schedule == "decay"),
        training.precision,
        validate_every=STRIDE * math.ceil(solver_steps / (3 * STRIDE)),
        keep_best=training.checkpoint == "best",
        tries_untrained=training.checkpoint == "best" and not training.clock,
    )
    loss_data = _loss_data(samples, frame, training)
    loss: Callable[..., Array] = Loss(frame.latent, dynamics, training.penalty_weight > 0)
    random = np.random.default_rng(run.seed)
    weights = network.initial_weights(random)
    if training.clock:
        loss, weights = ClockLoss(frame.latent), with_fast_features(weights, random)
        plan = replace(
            plan, optimizer=replace(plan.optimizer, stiefel_share=0.0)
        )  # The path fixes the plane.
    weights = start or weights

    def validate(weights: Weights) -> float:
        return validation(ReducedModel(frame, restored(weights)))

    records = train(
        loss, validate, weights, loss_data, _batches(training, sizes, len(samples.states), random), plan
    )
    if extra := training.rollout_steps:
        ReducedModel(frame, weights).check_solvable()
        records = followed_by_roll_out(records, frame, paths, validate, extra, random, plan.keep_best)
    setup = working_time() - began
    for record in records:
        model = ReducedModel(frame, restored(record.weights), record.history)
        best = (
            model
            if record.best is record.weights
            else ReducedModel(frame, restored(record.best), record.history)
        )
        yield Progress(
            record.step,
            plan.steps + extra,
            setup + record.seconds,
            record.remaining,
            model,
            best,
            record.done,
        )
