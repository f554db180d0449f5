"""The settings of a trained method: its options, and the presets that fill them in."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from sympdash.engine.geometry.stiefel import RETRACTIONS
from sympdash.engine.networks.layers import ACTIVATIONS
from sympdash.engine.options import Option
from sympdash.engine.reduction.fitting import Training
from sympdash.engine.training.batches import BATCHINGS
from sympdash.engine.training.optimizers import LEARNING_RATES, SCHEDULES


@dataclass(frozen=True)
class Recipe(Training):
    """The default recipe. `OPTIONS` describes each field that a user can set."""

    architecture: str = "stacked"
    layers: str = "gradient"
    depth: int = 6
    width: int = 64
    activation: str = "sin"
    stages: tuple[int, ...] = ()
    latent_depth: int = 0
    tied: bool = True
    encoder_depth: int | None = None
    balance: bool = True
    linear_stage: bool = True
    stage_tolerance: float = 0.005
    most_modes: int = 64
    unroll: bool = False
    rounds: int = 2
    good_enough: float = 0.005
    """A validation error at which no further round is worth its time."""

    def grown(self, modes: int) -> Recipe:
        """For the rounds after the first, within a linear stage of so many modes."""
        width = min(max(3 * self.width // 2, 32 * math.ceil(modes / 16)), 3 * self.width)
        return replace(
            self,
            depth=self.depth + 2,
            width=width,
            encoder_depth=self.encoder_depth and self.encoder_depth + 2,
            hamiltonian_width=2 * self.hamiltonian_width,
            learning_rate=0.7 * self.learning_rate,
        )


PRESETS = {
    "quick": replace(Recipe(), steps=1000, rounds=1),
    "default": Recipe(),
    "accurate": replace(
        Recipe(),
        steps=4000,
        rounds=3,
        depth=8,
        learning_rate=0.03,
        stage_tolerance=0.001,
        most_modes=80,
        good_enough=0.001,
        unroll=True,
    ),
}

PAPER = Recipe(
    architecture="paper",
    activation="tanh",
    balance=False,
    linear_stage=False,
    dynamics_weight=0.0,
    optimizer="adam",
    schedule="constant",
    learning_rate=0.001,
    steps=None,
    batch_size=32,
    batching="shuffled",
    precision="float64",
    checkpoint="last",
    rounds=1,
)

PRESET = Option("preset", "default", "The trade between time and accuracy.", str, tuple(PRESETS))
PENALTY = Option("penalty_weight", None, "Weight of the symplecticity penalty.", float, bounds=(0, 1000))
LAYERS = Option("layers", None, "The type of SympNet.", str, ("gradient", "linear-activation"))
UNROLL = Option("unroll", None, "For one trajectory at dim 2, also try time as the latent q.", bool)
ROUNDS = Option(
    "rounds",
    None,
    "The most rounds of training. Later ones are larger and longer, and run only while the error is poor.",
    int,
    bounds=(1, 6),
)
ARCHITECTURE = Option(
    "architecture",
    None,
    "Blocks of your choosing, or Brantner and Kraus's figure 3.",
    str,
    ("stacked", "paper"),
)
SHAPE = (
    Option("depth", None, "Nonlinear layers in each block.", int, bounds=(1, 32)),
    Option("width", None, "Width of each gradient layer.", int, bounds=(1, 2048)),
    Option("stages", None, "Intermediate dimensions, each of which adds a block.", tuple, bounds=(2, 2048)),
    Option("latent_depth", None, "Nonlinear layers on the latent space itself.", int, bounds=(0, 32)),
    Option("tied", None, "The encoder is the decoder's exact inverse, and has no weights of its own.", bool),
    Option(
        "encoder_depth", None, "Nonlinear layers in each block of a separate encoder.", int, bounds=(0, 32)
    ),
)
OPTIONS = (
    Option("activation", None, "The nonlinearity.", str, tuple(ACTIVATIONS)),
    Option("optimizer", None, "Stiefel weights get its manifold form.", str, tuple(LEARNING_RATES)),
    Option("retraction", None, "How a step returns to the Stiefel manifold.", str, RETRACTIONS),
    Option("learning_rate", None, "The peak learning rate.", float, bounds=(1e-9, 10)),
    Option("schedule", None, "Warm up and then decay the rate, or hold it constant.", str, SCHEDULES),
    Option("steps", None, "Optimiser steps.", int, bounds=(1, 10_000_000)),
    Option("rollout_steps", None, "Further steps, through its own solutions.", int, bounds=(0, 100_000)),
    Option("batch_size", None, "Samples in each step.", int, bounds=(1, 8192)),
    Option("batching", None, "Spread each batch evenly over the data, or shuffle.", str, BATCHINGS),
    Option("dynamics_weight", None, "Of the loss on the latent field, if any.", float, bounds=(0, 1000)),
    Option("balance", None, "Centre the data, and scale q and p to order 1 by a symplectic map.", bool),
    Option("linear_stage", None, "Train within a cotangent lift, and not on the whole state.", bool),
    Option("precision", None, "Of training. Solving is always in float64.", str, ("float32", "float64")),
    Option(
        "checkpoint",
        None,
        "Keep the best on held-out data, or train on all and keep the last.",
        str,
        ("best", "last"),
    ),
)
