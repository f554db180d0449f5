"""The ways in which sympdash fails."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sympdash.engine.dynamics.trajectory import Trajectory
    from sympdash.engine.reduction.model import ReducedModel


class InputError(ValueError):
    """Bad input. The message names the cause and the way out."""


@dataclass(eq=False)
class NoDynamics(InputError):
    """A regression was asked for what only a dynamical model can give."""

    consequence: str

    def __str__(self) -> str:
        return (
            f"A regression has no dynamics, so it {self.consequence}. "
            'For that, reduce with a method such as "sae" or "psd".'
        )


@dataclass(eq=False)
class Diverged(RuntimeError):
    """A step's nonlinear equation has no solution that could be found, or a state is not finite.

    Attributes:
        step: the index of the first state that could not be computed.
        time: its time.
        trajectory: the states before it.
    """

    step: int
    time: float
    trajectory: Trajectory = field(repr=False)

    def __str__(self) -> str:
        return f"The solve diverged at step {self.step} (t = {self.time:.6g})."


@dataclass(eq=False)
class TrainingDiverged(InputError):
    """Training failed.

    Attributes:
        step: the optimiser step at which it ended.
        best: the best model before that.
        unsolvable: False if the loss is not finite, and True if it is but the model's solves diverge.
    """

    step: int
    best: ReducedModel
    unsolvable: bool = False

    def __str__(self) -> str:
        if not self.unsolvable:
            return (
                f"Training diverged at step {self.step}: the loss is not finite. Try a smaller learning rate."
            )
        return (
            f"Training ended at step {self.step} with no model that solves: its solves diverged on the data. "
            "Try a smaller learning rate, a larger latent dimension, or PSD."
        )


class PoorStart(UserWarning):
    """A reduced model cannot represent the initial state that it was given, and starts from another."""


def cause(error: Exception) -> str:
    """The type and first line of an error from a user's function, to quote in an `InputError`."""
    return f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
