"""What training minimises."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp

from sympdash.engine.geometry.symplectic import symplectic_residual
from sympdash.engine.networks.autoencoder import Weights
from sympdash.engine.networks.latent_field import Dynamics, LatentField
from sympdash.engine.shapes import Array, Indices, Latents, Matrix, Scalar, Vector


class Samples(NamedTuple):
    """One row for each sample, in the coordinates of the network's output."""

    states: Matrix
    changes: Matrix
    """Over one step of the solver."""
    lengths: Matrix
    """A column of those steps' lengths, times the data's typical rate."""
    times: Matrix
    """A column of the times from the middle of the data, scaled in the same way."""
    instants: Vector
    """The times in the middle of the steps, as the field takes them."""
    thetas: Matrix
    controls: Matrix | None

    def select(self, batch: Indices) -> Samples:
        return jax.tree.map(lambda column: column[batch], self)


class LossData(NamedTuple):
    samples: Samples
    dynamics: Dynamics
    rate: Scalar
    """The data's typical speed."""
    dynamics_weight: Scalar
    penalty_weight: Scalar
    stretch: Vector
    """What a unit of each coordinate counts for in an error."""
    drift: Vector
    """The velocity of the straight line that fits all samples best. Errors are relative to what moves apart from it."""

    def error(self, found: Matrix, truth: Matrix, steady: Array) -> Scalar:
        return relative_error((found - truth) * self.stretch, (truth - steady) * self.stretch)


def relative_error(error: Array, reference: Array) -> Scalar:
    tiny = jnp.finfo(error.dtype).tiny  # Keeps the root's gradient finite at a perfect fit.
    return jnp.sqrt(jnp.sum(error**2) / (jnp.sum(reference**2) + tiny) + tiny**0.5)


@dataclass(frozen=True)
class Loss:
    """A batch's relative reconstruction error, plus two optional terms.

    `dynamics` adds two relative errors of a midpoint step of the latent field: decoded, against the data's
    change; and as it is, against the encoded data's. The first keeps the decoder smooth, but lies mostly
    across the manifold, which hides the much smaller part along it. Only that part adds up over time. The
    second is the solver's own residual, so it holds however coarse the steps are.
    `penalty` adds the decoder's departure from symplecticity.
    """

    latent: LatentField
    dynamics: bool
    penalty: bool

    def __call__(self, weights: Weights, data: LossData, batch: Indices) -> Scalar:
        network = self.latent.inner
        states, changes, lengths, times, instants, thetas, controls = data.samples.select(batch)
        z: Latents
        if self.dynamics:
            z, later = jnp.split(network.encode(weights, jnp.concatenate([states, states + changes])), 2)
            latent, decoded = jax.vmap(self.latent.velocities, (None, None, 0, 0, 0, 0))(
                weights, data.dynamics, (z + later) / 2, controls, thetas, instants
            )
            step = (later - z) / lengths
            loss = data.dynamics_weight * (
                data.error(decoded / data.rate, changes / lengths, data.drift)
                + relative_error(latent / data.rate - step, step)
            )
        else:
            z, loss = network.encode(weights, states), jnp.zeros((), states.dtype)
        loss += data.error(network.decode(weights, z), states, data.drift * times)
        if self.penalty:
            jacobians = jax.vmap(jax.jacfwd(lambda z: network.decode(weights, z)))(z)
            loss += data.penalty_weight * relative_error(symplectic_residual(jacobians), jnp.ones_like(z))
        return loss
