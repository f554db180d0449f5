"""The roll-out stage: tuning a trained model through its own reduced dynamics."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from sympdash.engine.networks.latent_field import LatentField
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.paths import Paths
from sympdash.engine.reduction.progress import Progress, trained
from sympdash.engine.reduction.validation import Validation
from sympdash.engine.training.loop import STRIDE, Plan
from sympdash.engine.training.optimizers import Optimizer
from sympdash.engine.training.rollout import RolloutLoss, Trajectories

WINDOW = 32
BATCH_SIZE = 8
LEARNING_RATE = 3e-4
OPTIMIZER = Optimizer("soap", "cayley", "decay")


def rolled_out(
    rom: ReducedModel,
    data: Paths,
    validation: Validation,
    steps: int,
    random: np.random.Generator,
    keep_best: bool,
) -> Iterator[Progress]:
    trajectories = Trajectories(*data, rom.dynamics)
    loss = RolloutLoss(LatentField(rom.decoder.inner), min(WINDOW, len(data.times) - 1), rom.substeps)
    plan = Plan(OPTIMIZER, LEARNING_RATE, steps, 0.0, "float64", STRIDE, keep_best)
    return trained(rom, loss, validation, trajectories, loss.batches(trajectories, BATCH_SIZE, random), plan)
