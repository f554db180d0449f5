"""A loss through the dynamics: solve from a snapshot, and compare with those that follow it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial

from sympdash.engine.adjoint.problem import CostProblem
from sympdash.engine.adjoint.rule import differentiable_solve
from sympdash.engine.integrators.steppers.iterative import solvers_for
from sympdash.engine.networks.autoencoder import Weights
from sympdash.engine.networks.latent_field import Dynamics, LatentField
from sympdash.engine.shapes import Array, Count, Indices, Matrix, Scalar, Thetas, Times
from sympdash.engine.training.batches import lattice
from sympdash.engine.training.losses import relative_error


class Trajectories(NamedTuple):
    """Whole trajectories in the coordinates of the network's output, in float64 as the integrator needs."""

    states: Array
    times: Times
    thetas: Thetas
    controls: Array | None
    dynamics: Dynamics


@dataclass(frozen=True)
class RolloutLoss:
    """The relative error of decoded solutions over `window` steps. Its gradient is the adjoint method's.

    A sample is a trajectory and a time to start from.
    """

    latent: LatentField
    window: int
    substeps: int

    def batches(self, data: Trajectories, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
        return lattice(np.ones(len(data.states)), self._places(data), size, random)

    def _places(self, data: Trajectories) -> int:
        return len(data.times) + self.window - 2

    def __call__(self, weights: Weights, data: Trajectories, batch: Indices) -> Scalar:
        def roll_out(sample: Count) -> tuple[Matrix, Matrix]:
            trajectory, place = divmod(sample, self._places(data))
            # Windows that would hang over an end are moved inside, or the ends would hardly ever be seen.
            first = jnp.clip(place - self.window + 1, 0, len(data.times) - 1 - self.window)
            span = first + jnp.arange(self.window + 1)
            states = data.states[trajectory, span]
            controls = None if data.controls is None else data.controls[trajectory, span[:-1]]
            z = self.latent.inner.encode(weights, states[0])
            field = Partial(self.latent, weights, data.dynamics)
            problem = CostProblem(
                field, data.thetas[trajectory], data.times[span], controls, self.substeps, len(z)
            )
            # The robust solver would double the compilation, for weights that are not worth keeping.
            path = differentiable_solve(problem, z, states=True, solvers=solvers_for(len(z))[:1])
            return self.latent.inner.decode(weights, path), states

        predicted, states = jax.vmap(roll_out)(batch)
        return relative_error(predicted - states, states)
