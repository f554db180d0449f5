"""Neural ODEs: a network vector field or Hamiltonian, fitted to trajectories by the adjoint method."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import jax
import numpy as np
from jax.tree_util import Partial

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.model import Model
from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import halves
from sympdash.engine.help import taking
from sympdash.engine.integrators.integrate import Field
from sympdash.engine.integrators.time_grid import SUBSTEPS
from sympdash.engine.networks.autoencoder import Identity, Weights
from sympdash.engine.networks.hamiltonian import HamiltonianNetwork
from sympdash.engine.networks.latent_field import LatentField
from sympdash.engine.networks.perceptron import ParameterScale
from sympdash.engine.networks.vector_field import LearnedField, VectorFieldNetwork
from sympdash.engine.options import SEED, Option, check_options
from sympdash.engine.reduction.latent import LearnedHamiltonian
from sympdash.engine.reduction.starts import interpolate_starts
from sympdash.engine.shapes import A, Indices, Point, Points, States, Theta, Times
from sympdash.engine.training.loop import STRIDE, Checkpoint, Plan, lowest_validation, train
from sympdash.engine.training.optimizers import Optimizer
from sympdash.engine.training.rollout import RolloutLoss, Trajectories

MAX_DIMENSION = 256
_FIELD = LatentField(Identity())
OPTIONS = (
    Option("kind", "hamiltonian", "What the network stands for.", str, ("hamiltonian", "field")),
    Option("width", 32, "Units in each hidden layer.", int, bounds=(1, 2048)),
    Option("depth", 2, "Hidden layers.", int, bounds=(1, 32)),
    Option("steps", 1000, "Optimiser steps.", int, bounds=(1, 10_000_000)),
    Option("window", 8, "Time steps in each roll-out.", int, bounds=(1, 10_000)),
    Option("batch_size", 16, "Roll-outs in each step.", int, bounds=(1, 8192)),
    Option("learning_rate", 0.02, "The peak learning rate.", float, bounds=(1e-9, 10)),
    SUBSTEPS,
    SEED,
)


@dataclass(eq=False, repr=False)
class NeuralODE(Model):
    """What `fit_neural_ode` returns. It solves, calibrates and differentiates like any other model.

    Attributes:
        kind: "hamiltonian" or "field".
        parameters: the range of each in the data.
        times: those of the data.
        substeps: integrator steps from one to the next.
        weights: the network's.
        history: for each checkpoint, the roll-out loss and the worst error of whole training trajectories.
    """

    kind: str
    parameters: dict[str, tuple[float, float]]
    times: Times[np.ndarray]
    substeps: int
    weights: Weights
    history: tuple[Checkpoint, ...]
    _data: Trajectories
    _offset: np.ndarray
    _scale: np.ndarray

    encodes = True

    def __post_init__(self) -> None:
        self.size, self.horizon = len(self._scale) // 2, self.t_end

    @property
    def field(self) -> Field:
        return Partial(_FIELD, self.weights, self._data.dynamics)

    def start(self, theta: Theta[A]) -> Point[A]:
        return self._starts(theta)

    @cached_property
    def _starts(self) -> Callable[[A], A]:
        return interpolate_starts(self._data.thetas, self._data.states[:, 0])

    def expected_miss(self, readings: np.ndarray) -> float:
        return lowest_validation(self.history) * math.sqrt(np.mean(readings**2))

    def to_state(self, x: Points[A]) -> States[A]:
        return self._offset + self._scale * x

    def from_state(self, state: States[A]) -> Points[A]:
        return cast(A, (state - self._offset) / self._scale)

    def observe(self, x: Points[A], indices: Indices) -> A:
        return super().observe(self.to_state(x), indices)

    def __repr__(self) -> str:
        return f"NeuralODE({self.kind!r}, dimension={2 * self.size})"


def _scaled(data: Snapshots) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The states at order 1. One scale for all of q and one for all of p keep a Hamiltonian field Hamiltonian."""
    offset = data.states.mean(axis=(0, 1))
    scale = np.repeat([half.std() or 1.0 for half in halves(data.states - offset)], data.size)
    return (data.states - offset) / scale, offset, scale


@taking(OPTIONS)
def fit_neural_ode(
    data: Snapshots,
    kind: str = "hamiltonian",
    *,
    on_progress: Callable[[Checkpoint], Any] | None = None,
    **options: Any,
) -> NeuralODE:
    """Fit a network vector field to trajectories, through its own solutions and their adjoints.

    Args:
        data: snapshots without controls, whose states have at most 256 entries.
        kind: "hamiltonian" fits ẋ = J∇H(x, θ) with a network H, and "field" any ẋ = f(x, θ).
        on_progress: called with each checkpoint.

    Returns:
        A `NeuralODE`.
    """
    if not isinstance(data, Snapshots):
        raise InputError(f"Give sd.Snapshots(states, times), not a {type(data).__name__}.")
    if 2 * data.size > MAX_DIMENSION:
        raise InputError(
            f"A neural ODE takes states of at most {MAX_DIMENSION} entries, not {2 * data.size}. "
            'For larger ones use sd.reduce(data, hamiltonian="learned").'
        )
    if data.controls is not None:
        raise InputError("A neural ODE has no forcing. StageFit it to snapshots without controls.")
    chosen = check_options(OPTIONS, {"kind": kind, **options}, "fit_neural_ode")
    random = np.random.default_rng(chosen["seed"])
    shape = 2 * data.size, len(data.parameters), chosen["width"], chosen["depth"]
    states, offset, scale = _scaled(data)
    rate = np.asarray((np.diff(states, axis=1) / np.diff(data.times)[:, None]).std() or 1.0)
    network = (HamiltonianNetwork if kind == "hamiltonian" else VectorFieldNetwork)(*shape)
    parts = network, network.initial_weights(random), ParameterScale.of(data.thetas), rate
    dynamics = (
        LearnedHamiltonian(np.zeros((2 * data.size, 0)), *parts)
        if kind == "hamiltonian"
        else LearnedField(*parts)
    )
    scaled = Trajectories(states, data.times, data.thetas, None, dynamics)
    ranges = {name: (float(v.min()), float(v.max())) for name, v in data.parameters.items()}

    def model(weights: Weights, history: tuple[Checkpoint, ...] = ()) -> NeuralODE:
        substeps = chosen["substeps"]
        return NeuralODE(kind, ranges, data.times, substeps, weights, history, scaled, offset, scale)

    def validate(weights: Weights) -> float:
        fitted, errors = model(jax.device_put(weights)), []
        for index in np.unique(np.linspace(0, len(data) - 1, 8).astype(int)):
            path = fitted.evolve(states[index, 0], data.times, data.thetas[index], None)
            truth = data.states[index]
            errors.append(np.linalg.norm(fitted.to_state(path) - truth) / (np.linalg.norm(truth) or 1))
        return float(np.max(errors)) if np.isfinite(errors).all() else math.inf

    loss = RolloutLoss(_FIELD, min(chosen["window"], len(data.times) - 1), chosen["substeps"])
    optimizer = Optimizer("soap", "cayley", "decay")
    plan = Plan(optimizer, chosen["learning_rate"], chosen["steps"], 0.0, "float64", STRIDE, False)
    batches, reported = loss.batches(scaled, chosen["batch_size"], random), 0
    for record in train(loss, validate, dynamics.weights, scaled, batches, plan):
        if on_progress is not None:
            for checkpoint in record.history[reported:]:
                on_progress(checkpoint)
        reported = len(record.history)
    if record.diverged:
        raise InputError(
            f"A roll-out diverged by training step {record.step}. Try a smaller learning_rate or more substeps."
        )
    return model(record.best, record.history)
