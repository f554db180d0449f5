"""The roll-out stage: tuning a trained model through its own reduced dynamics."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from sympdash.engine.networks.autoencoder import Weights, restored
from sympdash.engine.reduction.frame import Frame
from sympdash.engine.reduction.paths import Paths
from sympdash.engine.training.loop import STRIDE, Plan, Record, delayed, lowest_validation, train
from sympdash.engine.training.optimizers import Optimizer
from sympdash.engine.training.rollout import RolloutLoss, Trajectories

WINDOW = 32
BATCH_SIZE = 8
LEARNING_RATE = 3e-4
OPTIMIZER = Optimizer("soap", "cayley", "decay")


def roll_out_stage(
    frame: Frame,
    weights: Weights,
    data: Paths,
    validate: Callable[[Weights], float],
    steps: int,
    random: np.random.Generator,
    keep_best: bool = True,
) -> Iterator[Record]:
    """Continue training from `weights` on every trajectory of `data`, with steps counted from 0."""
    trajectories = Trajectories(*data, frame.around)
    loss = RolloutLoss(frame.latent, frame.network, min(WINDOW, len(data.times) - 1), frame.substeps)
    plan = Plan(OPTIMIZER, LEARNING_RATE, steps, 0.0, "float64", STRIDE, keep_best)
    return train(
        loss, validate, restored(weights), trajectories, loss.batches(trajectories, BATCH_SIZE, random), plan
    )


def followed_by_roll_out(
    records: Iterator[Record],
    frame: Frame,
    data: Paths,
    validate: Callable[[Weights], float],
    steps: int,
    random: np.random.Generator,
    keep_best: bool = True,
) -> Iterator[Record]:
    """The records of a training and then of `steps` roll-out steps from its best weights, as one run."""
    for first in records:
        continues = steps > 0 and not (first.history and math.isinf(first.history[-1].loss))
        yield replace(first, done=False) if first.done and continues else first
    if not continues:
        return
    lowest = lowest_validation(first.history)
    for record in roll_out_stage(frame, first.best, data, validate, steps, random, keep_best):
        improved = lowest_validation(record.history) < lowest or (record.history and not keep_best)
        yield replace(
            record,
            step=first.step + record.step,
            seconds=first.seconds + record.seconds,
            history=first.history + delayed(record.history, first.step),
            best=record.best if improved else first.best,
        )
