"""The reduced model: a linear stage, a network, and the latent field that follows from them."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np
from jax.tree_util import Partial

from sympdash.engine.arrays import Array, finite_array, is_traced, map_rows
from sympdash.engine.compiled import compiled, without_cached
from sympdash.engine.dynamics.integrate import Field
from sympdash.engine.dynamics.model import Model, even_step
from sympdash.engine.dynamics.quadratic import dense_midpoint
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import InputError, PoorStart
from sympdash.engine.geometry.symplectic import symplectic_residual
from sympdash.engine.networks.autoencoder import Autoencoder, Block, Weights, reverse
from sympdash.engine.networks.latent import LatentField, Surroundings
from sympdash.engine.reduction import measures
from sympdash.engine.reduction.frame import Frame
from sympdash.engine.reduction.projected import affine_terms
from sympdash.engine.reduction.references import state_error
from sympdash.engine.reduction.snapshots import Snapshots
from sympdash.engine.reduction.stages import CotangentLift, half_norms
from sympdash.engine.reduction.starts import interpolate_starts
from sympdash.engine.training.loop import Checkpoint

NOTABLE_MISS = 0.05
"""Of an initial state."""
NOTABLE_MOTION_MISS = 0.25
"""Of what typically moves in q or in p, for a miss that an offset hides."""

_encode = compiled(Autoencoder.encode, static=("self",))
_decode = compiled(Autoencoder.decode, static=("self",))


@compiled(static=("network",))
def _defects(network: Autoencoder, weights: Weights, form: Array, z: Array) -> Array:
    jacobians = jax.vmap(jax.jacfwd(partial(network.decode, weights)))(z)
    return abs(symplectic_residual(jacobians, form)).max(axis=(1, 2))


@compiled(static=("latent",))
def _learned_energies(
    latent: LatentField, weights: Weights, around: Surroundings, theta: Array, z: Array
) -> Array:
    return around.rate * jax.vmap(latent.learned_energy, (None, None, 0, None))(weights, around, z, theta)


class ReducedModel(Model):
    """What `reduce` and `load` return. It solves like the full model, with the same keywords.

    `parameters` holds the range of the data that it was built from.
    """

    def __init__(self, frame: Frame, weights: Weights, history: tuple[Checkpoint, ...] = ()) -> None:
        self.frame, self.weights, self.history = frame, weights, history
        self.run, self.system, self.network, self.stage = frame.run, frame.system, frame.network, frame.stage
        self.method, self.dim = self.run.method, self.run.dim
        self.parameters, self.times, self.substeps = frame.ranges, frame.times, frame.substeps
        self.size, self.inputs, self.horizon = len(self.stage.offset) // 2, frame.forcing.shape[1], self.t_end
        self.singular_values, self.linear_error = frame.singular_values, frame.linear_error
        self.learned = self.network.hamiltonian is not None
        self.linear = not self.network.decoder
        keeps_halves_apart = self.linear and not self.learned and isinstance(self.stage, CotangentLift)
        self.separable = keeps_halves_apart and self.system is not None and self.system.separable

    __getstate__ = without_cached

    @property
    def symplectic(self) -> bool:
        """Whether the decoder is symplectic by construction."""
        return self.frame.hamiltonian_field and all(
            layer.kind != "coupling" for layer in self.network.decoder
        )

    @property
    def longest_step(self) -> float:
        return self.frame.longest_step

    @property
    def validated_by(self) -> str:
        """The error that `history` holds as its validation."""
        return "reduction" if self.run.recipe == 1 else "motion"

    @property
    def can_solve(self) -> bool:
        return self.learned or self.system is not None

    @property
    def weight_count(self) -> int:
        """The number of trained weights. The linear stage, which comes from an SVD, is not counted."""
        return self.network.weight_count

    def blocks(self) -> tuple[tuple[Block, ...], tuple[Block, ...]]:
        """The encoder's and the decoder's layers in order, the linear stage included."""
        encoder, decoder = self.network.blocks()
        if not self.linear and self.linear_error is None:
            return encoder, decoder
        stage = Block("Linear stage", "stage", self.stage.dim, 2 * self.size, None, 0)
        return (reverse(stage), *encoder), (*decoder, stage)

    def encode(self, states: Any) -> Array:
        """Latent states, for states of any leading batch shape."""
        return self.to_latent(self.from_state(_vectors(states, 2 * self.size, "states")))

    def decode(self, latent: Any) -> Array:
        """States, for latent states of any leading batch shape."""
        return self.to_state(_vectors(latent, self.dim, "latent") / self.stage.unit)

    def hamiltonian(self, latent: Any, /, **parameters: Any) -> Array:
        """The energy of latent states: H ∘ decode, or the learned one, which is known only up to a constant."""
        self.check_solvable()
        theta, unit = self.theta(**parameters), self.stage.unit
        if self.system is not None and not self.learned:
            return self.system.energy(self.decode(latent), theta)
        energies = partial(
            _learned_energies, self.frame.latent, self._device_weights, self.frame.around, theta
        )
        return unit**2 * map_rows(energies, _vectors(latent, self.dim, "latent") / unit)

    def errors(
        self,
        *,
        against: Snapshots | Trajectory | None = None,
        t_end: float | None = None,
        controls: Any = None,
        **parameters: Any,
    ) -> measures.Errors:
        """Errors against the full model at these parameters, or the worst of each over given trajectories."""
        return measures.errors(self, against, t_end, parameters, controls)

    def compare(self, truth: Trajectory) -> measures.Comparison:
        """Solve from the first state of `truth` over its times, and measure the difference."""
        return measures.compare(self, truth.times, truth.states, truth.parameters, truth.controls)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, atomically."""
        from sympdash.files.model_file import save

        save(self, path)

    def plot(self, kind: str = "solution", /, *, against: Any = None, **settings: Any) -> Any:
        """A HoloViews plot of the "solution" beside the truth, the "training" or the "spectrum".

        The truth is `against`, or the system's `solve(**settings)`, by default in the middle of the ranges.
        """
        from sympdash.views.objects.model_plots import plot_model

        return plot_model(self, kind, against, settings)

    def check_solvable(self) -> None:
        if self.can_solve:
            return
        if self.run.system is not None:
            raise InputError("This model needs its system to solve. Load it with sd.load(path, system=...).")
        raise InputError(
            f"{self.method} cannot solve without a Hamiltonian, and it is not symplectic, so it learns none. "
            'It still encodes and decodes. Reduce with a symplectic method such as "sae", or give a System.'
        )

    @cached_property
    def _device_weights(self) -> Weights:
        with (
            jax.ensure_compile_time_eval()
        ):  # The first use may be inside a trace, whose values must not be kept.
            return jax.device_put(self.weights)

    @cached_property
    def field(self) -> Field:
        self.check_solvable()
        return Partial(self.frame.latent, self._device_weights, self.frame.around_on_device)

    def start(self, theta: Array) -> Array:
        if self.system is not None and self.frame.starts_as_system:
            return self.from_state(self.system.start(theta))
        return self._starts((theta - self.frame.around.centre) / self.frame.around.radius)

    def start_from(self, state: Array) -> Array:
        x0 = self.from_state(state)
        if not is_traced(x0):
            found, typical = self.to_state(x0), self.frame.typical_motion
            error = state_error(found, state, typical)
            sizes = np.maximum(typical, half_norms(state - self.stage.offset))
            of_motion = math.sqrt((half_norms(found - state) / sizes).max())
            if error > NOTABLE_MISS or of_motion > NOTABLE_MOTION_MISS:
                hidden = "" if error > NOTABLE_MISS else f", which is {of_motion:.2g} of what moves"
                text = f"the model represents this initial state only with a relative error of {error:.2g}{hidden}."
                warnings.warn(PoorStart(text), stacklevel=3)
        return x0

    def initial_error(self, theta: np.ndarray, state: np.ndarray | None) -> float:
        frame, known = self.frame, 0.0
        if state is None and self.system is not None and frame.starts_as_system:
            state = self.system.start(theta)
        elif state is None:  # An interpolated start has no truth, so the data's first states stand in.
            state, known = self.stage.lift(frame.starts), frame.start_error
        return math.hypot(
            known, state_error(self.to_state(self.from_state(state)), state, frame.typical_motion)
        )

    @cached_property
    def _starts(self) -> Callable[[Array], Array]:
        # In the latent space a moving pulse is a smooth curve, which in the stage's coordinates it is not.
        frame = self.frame
        with jax.ensure_compile_time_eval():
            latent = self.from_stage(frame.starts)
        return interpolate_starts((frame.thetas - frame.around.centre) / frame.around.radius, latent)

    def from_stage(self, y: Array) -> Array:
        return y if self.linear else map_rows(partial(_encode, self.network, self._device_weights), y)

    def to_stage(self, z: Array) -> Array:
        return z if self.linear else map_rows(partial(_decode, self.network, self._device_weights), z)

    def from_state(self, state: Array) -> Array:
        return self.from_stage(self.stage.project(state))

    def to_state(self, x: Array) -> Array:
        return self.stage.lift(self.to_stage(x))

    def to_latent(self, x: Array) -> Array:
        return x * self.stage.unit

    def observe(self, x: Array, indices: Array) -> Array:
        offset = jax.numpy.asarray(self.stage.offset) if is_traced(indices) else self.stage.offset
        return self.to_stage(x) @ self.stage.rows(indices).T + offset[indices]

    def symplectic_defect(self, path: np.ndarray) -> float:
        """The largest entry of |DᵀJD − J| along a path, where D is the Jacobian of `decode`."""
        if self.linear:
            return float(np.abs(symplectic_residual(np.eye(self.dim), self.frame.form)).max())
        return float(
            map_rows(partial(_defects, self.network, self._device_weights, self.frame.form), path).max()
        )

    def advance(
        self, x0: np.ndarray, times: np.ndarray, theta: np.ndarray, controls: np.ndarray | None
    ) -> np.ndarray:
        terms = affine_terms(self.frame.around.field, theta) if self.linear else None
        if terms is None or (dt := even_step(times)) is None:
            return super().advance(x0, times, theta, controls)
        matrix, drift = terms
        steps = len(times) - 1
        pushes = np.broadcast_to(drift, (steps, self.dim)) if drift.any() else None
        if controls is not None:
            pushes = drift + controls @ self.frame.forcing.T
        return dense_midpoint(matrix, x0, dt, steps, self.substeps, pushes)

    def _repr_html_(self) -> str:
        from sympdash.views.objects.tables import model_table

        return model_table(self)

    def __repr__(self) -> str:
        return f"ReducedModel({self.method!r}, dim={self.dim}, from {2 * self.size})"


def _vectors(values: Any, length: int, name: str) -> Array:
    array = values if is_traced(values) else finite_array(values, name)
    if array.shape[-1:] != (length,):
        raise InputError(
            f"{name} must have {length} entries along its last axis, but has shape {array.shape}."
        )
    return array
