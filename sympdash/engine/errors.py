"""The ways in which sympdash fails."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sympdash.engine.dynamics.trajectory import Trajectory
    from sympdash.engine.reduction.model import ReducedModel


class InputError(ValueError):
    """Bad input. The message names the cause and the way out."""


class Diverged(RuntimeError):
    """A step's nonlinear equation has no solution that could be found, or a state is not finite.

    Attributes:
        step: the index of the first state that could not be computed.
        time: its time.
        trajectory: the states before it.
    """

    def __init__(self, step: int, time: float, trajectory: Trajectory) -> None:
        super().__init__(f"The solve diverged at step {step} (t = {time:.6g}).")
        self.step, self.time, self.trajectory = step, time, trajectory

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.step, self.time, self.trajectory)


class TrainingDiverged(InputError):
    """Training failed.

    Attributes:
        step: the optimiser step at which it ended.
        best: the best model before that.
        unsolvable: False if the loss is not finite, and True if it is but the model's solves diverge.
    """

    def __init__(self, step: int, best: ReducedModel, unsolvable: bool = False) -> None:
        super().__init__(
            f"Training ended at step {step} with no model that solves: its solves diverged on the data. "
            "Try a smaller learning rate, a larger latent dimension, or PSD."
            if unsolvable
            else f"Training diverged at step {step}: the loss is not finite. Try a smaller learning rate."
        )
        self.step, self.best, self.unsolvable = step, best, unsolvable

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.step, self.best, self.unsolvable)


class PoorStart(UserWarning):
    """A reduced model cannot represent the initial state that it was given, and starts from another."""


def cause(error: Exception) -> str:
    """The type and first line of an error from a user's function, to quote in an `InputError`."""
    return f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
