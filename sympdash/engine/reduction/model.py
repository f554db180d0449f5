"""The reduced model: a decoder, a latent dynamics, and a record of their origin."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import jax
import numpy as np
from jax.tree_util import Partial

from sympdash.engine.arrays import array_module, finite_array, finite_or_traced, is_traced, on_device
from sympdash.engine.data.references import state_error
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.model import Model
from sympdash.engine.dynamics.system import System
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import InputError, NoDynamics, PoorStart
from sympdash.engine.geometry.symplectic import half_norms
from sympdash.engine.integrators.integrate import Field
from sympdash.engine.integrators.time_grid import SAME_TIME
from sympdash.engine.networks.autoencoder import LayerSummary, Weights
from sympdash.engine.networks.latent_field import LatentField
from sympdash.engine.reduction import measures
from sympdash.engine.reduction.decoders import DECODERS, Decoder
from sympdash.engine.reduction.latent import DYNAMICS, LatentDynamics
from sympdash.engine.reduction.origin import Origin
from sympdash.engine.reduction.own_start import SAME_START
from sympdash.engine.reduction.saved import Saved, require
from sympdash.engine.reduction.search.accuracy import Accuracy
from sympdash.engine.reduction.stages import CotangentLift, StageFit
from sympdash.engine.reduction.starts import interpolate_starts
from sympdash.engine.shapes import (
    A,
    Array,
    Controls,
    Indices,
    Latents,
    Matrix,
    Orbit,
    Point,
    Points,
    States,
    Theta,
    Times,
)
from sympdash.engine.training.loop import Checkpoint, lowest_validation

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

NOTABLE_MISS = 0.05
"""Of an initial state."""
NOTABLE_MOTION_MISS = 0.25
"""Of what typically moves in q or in p, for a miss that an offset hides."""


class ReducedModel(Model):
    """What `reduce` and `load` return. It solves like the full model, with the same keywords.

    Attributes:
        decoder: the map from latent states to states, with its encoder.
        dynamics: what moves the latent state.
        origin: what is kept of the data.
        history: for each checkpoint of its training, the step, the loss and the validation error.
        accuracy: what `auto` or `tolerance=` reached, as an `Accuracy`. None for a model that was not searched for.
        dim: the latent dimension, or 0 for a regression.
        has_dynamics: False for a regression, which takes no other initial state, no force and no later time.
        method: the method's name.
        parameters: the range of each in the data that it was built from.
        run: the `Run` that makes it again. After a search it is that search, and `origin.run` is the winner's.
        linear_error: the projection error of the linear stage under a network, which is a floor on the model's.
        singular_values: those of the snapshots.

    Example:
        >>> rom = sd.reduce(sd.LinearWave(), "psd", dim=10)
        >>> run = rom.solve(mu=0.51)
        >>> run.latent.shape, run.states.shape
        ((200, 10), (200, 260))
    """

    encodes = True

    def __init__(
        self,
        decoder: Decoder,
        dynamics: LatentDynamics,
        origin: Origin,
        history: tuple[Checkpoint, ...] = (),
        accuracy: Accuracy | None = None,
    ) -> None:
        self.decoder, self.dynamics, self.origin, self.history = decoder, dynamics, origin, history
        self.accuracy, self.run, self.stage = accuracy, (accuracy or origin).run, decoder.stage
        self.method, self.dim, self.has_dynamics = origin.run.method, origin.run.dim, dynamics.has_dynamics
        self.parameters, self.times, self.substeps = origin.ranges, origin.times, origin.substeps
        self.size, self.forcing, self.horizon = len(self.stage.offset) // 2, dynamics.forcing, self.t_end
        self.singular_values, self.linear_error = decoder.fit.singular_values, decoder.fit.error
        lifted = decoder.linear and dynamics.needs_system and isinstance(self.stage, CotangentLift)
        self.separable = lifted and self.system is not None and self.system.separable

    def __reduce__(self) -> tuple[Any, ...]:
        """For a trip to another process, where compiled code is made again."""
        return ReducedModel.restored, (self.saved(), self.origin.run, self.system)

    @property
    def weights(self) -> Weights:
        return self.decoder.weights | self.dynamics.weights

    def with_weights(self, weights: Weights, history: tuple[Checkpoint, ...] = ()) -> ReducedModel:
        return ReducedModel(
            self.decoder.with_weights(weights), self.dynamics.with_weights(weights), self.origin, history
        )

    def with_history(self, history: tuple[Checkpoint, ...]) -> ReducedModel:
        return ReducedModel(self.decoder, self.dynamics, self.origin, history)

    def with_accuracy(self, accuracy: Accuracy) -> ReducedModel:
        return ReducedModel(self.decoder, self.dynamics, self.origin, self.history, accuracy)

    def with_system(self, system: System) -> ReducedModel:
        """The model with the system that it was built on. Any other is refused."""
        if self.run.system is None:
            raise InputError(
                "This model was built from snapshots alone, and takes no system. Leave system out."
            )
        if difference := self._difference(system):
            raise InputError(
                f"This system differs in its {difference} from the one that the model was built on. "
                "Pass that system, or reduce this one again."
            )
        return self._given(system)

    def _given(self, system: System) -> ReducedModel:
        dynamics = self.dynamics.given(system, self.stage)
        origin = replace(self.origin, system=system)
        return ReducedModel(self.decoder, dynamics, origin, self.history, self.accuracy)

    def _difference(self, system: System) -> str | None:
        """In what a system is not the one that the model was built on."""
        assert self.run.system is not None
        if self.run.system.fingerprint is None and system != (own := self.run.system.build()):
            return f"settings (the model is of {own!r})"
        if system.size != self.size:
            return f"size ({2 * system.size} entries, not {2 * self.size})"
        if list(system.parameters) != list(self.parameters):
            return f"parameters ({list(system.parameters)}, not {list(self.parameters)})"
        if self.has_dynamics and system.inputs != self.inputs:
            return "forcing"
        return self.origin.probe and self.origin.probe.difference(system)

    @property
    def system(self) -> System | None:
        return self.origin.system

    @property
    def dimension(self) -> int:
        return self.dim if self.has_dynamics else 1 + len(self.parameters)

    @property
    def affine(self) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]] | None:
        return self.dynamics.affine if self.decoder.linear else None

    @property
    def symplectic(self) -> bool:
        """Whether the decoder is symplectic by construction."""
        return self.decoder.symplectic

    @property
    def longest_step(self) -> float:
        return self.origin.longest_step

    def expected_miss(self, readings: Matrix[np.ndarray]) -> float | None:
        if math.isinf(lowest := lowest_validation(self.history)):
            return None
        relative_to = readings - readings.mean(axis=0) if self.validated_by == "motion" else readings
        return lowest * math.sqrt(np.mean(relative_to**2))

    @property
    def validated_by(self) -> str:
        """The error that `history` holds as its validation."""
        return "reduction" if self.run.recipe == 1 else "motion"

    @property
    def can_solve(self) -> bool:
        return self.system is not None or not self.dynamics.needs_system

    @property
    def weight_count(self) -> int:
        """The number of trained weights. The linear stage, which comes from an SVD, is not counted."""
        return sum(weight.size for weight in jax.tree.leaves(self.weights))

    def layers(self) -> tuple[tuple[LayerSummary, ...], tuple[LayerSummary, ...]]:
        """The encoder's and the decoder's layers in order, the linear stage included."""
        return self.decoder.layers()

    def encode(self, states: States[A]) -> Latents[A]:
        """Latent states, for states of any leading batch shape."""
        return cast(A, self.to_latent(self.from_state(_vectors(states, 2 * self.size, "states"))))

    def decode(self, latent: Latents[A]) -> States[A]:
        """States, for latent states of any leading batch shape."""
        self.check_dynamics("has no latent states to decode")
        return self.to_state(_vectors(latent, self.dim, "latent") / self.stage.unit)

    def hamiltonian(self, latent: Latents, /, **parameters: Any) -> Array:
        """The energy of latent states: H ∘ decode, or the learned one, which is known only up to a constant."""
        self.check_solvable()
        self.check_dynamics("has no Hamiltonian")
        z = _vectors(latent, self.dim, "latent") / self.stage.unit
        return self.dynamics.energy(self.decoder, self.system, z, self.theta(**parameters))

    def errors(
        self,
        *,
        against: Snapshots | Trajectory | None = None,
        t_end: float | None = None,
        controls: Any = None,
        **parameters: Any,
    ) -> measures.Errors:
        """Measure the model against the full one, or against given trajectories.

        Args:
            against: a trajectory or held-out snapshots, which bring their own parameters, times and controls.
            t_end: the last time, by default that of the data.
            controls: as in `solve`.
            **parameters: the values at which to solve both models.

        Returns:
            `Errors`. Over several trajectories, each figure is the worst.
        """
        return measures.errors(self, against, t_end, parameters, controls)

    def compare(self, truth: Trajectory) -> measures.Comparison:
        """Solve from the first state of the trajectory `truth` over its times, and measure the difference.

        Returns:
            The `errors`, the `reduced` and `projected` trajectories, and `error_over_time`, `energy` and `true_energy`.
        """
        return measures.compare(self, truth.times, truth.states, truth.parameters, truth.controls)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file at `path`, atomically. `sd.load` reads it."""
        from sympdash.files.model_file import save

        save(self, path)

    def plot(self, kind: str = "solution", /, *, against: Any = None, **settings: Any) -> Any:
        """A HoloViews plot of the "solution" beside the truth, the "training" or the "spectrum".

        The truth is `against`, or the system's `solve(**settings)`, by default in the middle of the ranges.
        """
        from sympdash.app.notebook.model_plots import plot_model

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
    def field(self) -> Field:
        self.check_solvable()
        return Partial(LatentField(self.decoder.inner), *on_device((self.weights, self.dynamics)))

    @cached_property
    def starting_system(self) -> System | None:
        """The system, unless the data begin later than its initial state, which is then no place to start."""
        system, origin = self.system, self.origin
        if system is None or (self.has_dynamics and self.times[0] == system.times[0]):
            return system
        own = self.stage.project(np.array([system.start(theta) for theta in origin.thetas]))
        return system if np.linalg.norm(own - origin.starts) <= SAME_START * np.linalg.norm(own) else None

    def start(self, theta: Theta[A]) -> Point[A]:
        if not self.has_dynamics:
            return cast(A, array_module(theta).concatenate([self.times[:1], theta]))
        system = self.starting_system
        return self._starts(theta) if system is None else self.from_state(system.start(theta))

    def start_from(self, state: States[A]) -> Point[A]:
        x0 = self.from_state(state)
        if not is_traced(x0):
            found, typical = self.to_state(x0), self.origin.typical_motion
            error = state_error(found, state, typical)
            sizes = np.maximum(typical, half_norms(state - self.stage.offset))
            of_motion = math.sqrt((half_norms(found - state) / sizes).max())
            if error > NOTABLE_MISS or of_motion > NOTABLE_MOTION_MISS:
                hidden = "" if error > NOTABLE_MISS else f", which is {of_motion:.2g} of what moves"
                text = f"the model represents this initial state only with a relative error of {error:.2g}{hidden}."
                warnings.warn(PoorStart(text), stacklevel=3)
        return x0

    def evolve(
        self,
        x0: Point[np.ndarray],
        times: Times[np.ndarray],
        theta: Theta[np.ndarray],
        controls: Controls[np.ndarray] | None,
        integrator: str = "midpoint",
    ) -> Orbit[np.ndarray]:
        if self.has_dynamics:
            return super().evolve(x0, times, theta, controls, integrator)
        self.check_reach(times)
        return np.column_stack([times, np.tile(theta, (len(times), 1))])

    def check_reach(self, times: Times[np.ndarray]) -> None:
        """Refuse times that only a dynamics could reach."""
        slack = SAME_TIME * self.longest_step
        if not self.has_dynamics and not self.times[0] - slack <= times[0] <= times[-1] <= self.t_end + slack:
            raise NoDynamics(f"gives no times beyond its data, from t = {self.times[0]:g} to {self.t_end:g}")

    def initial_error(self, theta: Theta[np.ndarray], state: States[np.ndarray] | None) -> float | None:
        origin, known = self.origin, 0.0
        if not self.has_dynamics:
            system, found = self.starting_system, self.to_state(self.start(theta))
            return None if system is None else state_error(found, system.start(theta), origin.typical_motion)
        if state is None and self.starting_system is not None:
            state = self.starting_system.start(theta)
        elif state is None:  # An interpolated start has no truth, so the data's first states stand in.
            state, known = self.stage.lift(origin.starts), origin.start_error
        return math.hypot(
            known, state_error(self.to_state(self.from_state(state)), state, origin.typical_motion)
        )

    @cached_property
    def _starts(self) -> Callable[[A], A]:
        # In the latent space a moving pulse is a smooth curve, which in the stage's coordinates it is not.
        with jax.ensure_compile_time_eval():
            return interpolate_starts(self.origin.thetas, self.decoder.from_stage(self.origin.starts))

    def from_state(self, state: States[A]) -> Points[A]:
        return self.decoder.from_stage(self.stage.project(state))

    def to_state(self, x: Points[A]) -> States[A]:
        return self.stage.lift(self.decoder.to_stage(x))

    def to_latent(self, x: Points[A]) -> Latents[A] | None:
        return cast(A, x * self.stage.unit) if self.has_dynamics else None

    def observe(self, x: Points[A], indices: Indices) -> A:
        offset = jax.numpy.asarray(self.stage.offset) if is_traced(indices) else self.stage.offset
        return cast(A, self.decoder.to_stage(x) @ self.stage.rows(indices).T + offset[indices])

    def saved(self) -> Saved:
        history = [[c.step, c.loss, math.nan if c.validation is None else c.validation] for c in self.history]
        own = Saved(
            {
                "decoder_kind": self.decoder.kind,
                "dynamics_kind": self.dynamics.kind,
                "accuracy": self.accuracy and self.accuracy.to_dict(),
            },
            {"history": np.reshape(history, (-1, 3)), "forcing": self.forcing},
        )
        parts = self.decoder.fit.saved() | self.decoder.saved() | self.dynamics.saved() | self.origin.saved()
        return own | parts | Saved.of_weights(self.weights)

    @classmethod
    def restored(cls, saved: Saved, run: Run, system: System | None) -> ReducedModel:
        fit = StageFit.restored(saved)
        origin, forcing = Origin.restored(saved, run, fit.stage), saved.array("forcing", fit.stage.dim, None)
        decoder = DECODERS[saved.values["decoder_kind"]].restored(saved, fit, run.dim)
        dynamics = DYNAMICS[saved.values["dynamics_kind"]].restored(saved, forcing, run.dim, origin.thetas)
        require(dynamics.has_dynamics == decoder.encodes == bool(run.dim), "its parts do not go together")
        rows = saved.array("history", None, 3, finite=False)
        finite_array(rows[:, 0], "history")
        history = tuple(
            Checkpoint(int(k), loss, None if math.isnan(e) else e) for k, loss, e in rows.tolist()
        )
        searched = saved.values["accuracy"]
        rom = cls(
            decoder, dynamics, origin, history, None if searched is None else Accuracy.restored(searched, run)
        )
        if system is None:
            return rom
        difference = rom._difference(system)
        require(
            not difference, f"it does not fit the system that it names, which differs in its {difference}"
        )
        return rom._given(system)

    def _repr_html_(self) -> str:
        from sympdash.app.notebook.tables import model_table

        return model_table(self)

    def __repr__(self) -> str:
        size = f"dim={self.dim}" if self.has_dynamics else self.decoder.kind
        return f"ReducedModel({self.method!r}, {size}, from {2 * self.size})"


def _vectors(values: Any, length: int, name: str) -> Any:
    array = finite_or_traced(values, name)
    if array.shape[-1:] != (length,):
        raise InputError(
            f"{name} must have {length} entries along its last axis, but has shape {array.shape}."
        )
    return array
