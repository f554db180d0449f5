"""What training minimises."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp

from sympdash.engine.arrays import Array
from sympdash.engine.geometry.symplectic import symplectic_residual
from sympdash.engine.networks.autoencoder import Weights
from sympdash.engine.networks.latent import LatentField, Surroundings


class Samples(NamedTuple):
    """One row for each sample, in the coordinates of the network's output."""

    states: Array
    rates: Array
    thetas: Array
    controls: Array | None


class LossData(NamedTuple):
    samples: Samples
    around: Surroundings
    dynamics_weight: Array
    penalty_weight: Array


def relative_error(error: Array, reference: Array) -> Array:
    tiny = jnp.finfo(error.dtype).tiny  # Keeps the root's gradient finite at a perfect fit.
    return jnp.sqrt(jnp.sum(error**2) / (jnp.sum(reference**2) + tiny) + tiny**0.5)


@dataclass(frozen=True)
class Loss:
    """A batch's relative reconstruction error, plus two optional terms.

    `dynamics` adds two relative errors of the latent field: decoded, against the data's rate of change; and
    as it is, against that of the encoded data. The first keeps the decoder smooth, but consists mostly of a
    part across the manifold, which hides the much smaller part along it. Only that part adds up over time.
    `penalty` adds the decoder's departure from symplecticity.
    """

    latent: LatentField
    dynamics: bool
    penalty: bool

    def __call__(self, weights: Weights, data: LossData, batch: Array) -> Array:
        network = self.latent.network
        states, rates, thetas, controls = jax.tree.map(lambda column: column[batch], data.samples)
        if self.dynamics:
            z, latent_rates = jax.jvp(partial(network.encode, weights), (states,), (rates,))
            motion = jax.vmap(self.latent.motion, (None, None, 0, 0, 0))(
                weights, data.around, z, controls, thetas
            )
            miss = relative_error(motion.decoded_velocity / data.around.rate - rates, rates)
            miss += relative_error(motion.latent_velocity / data.around.rate - latent_rates, latent_rates)
            loss = relative_error(motion.decoded - states, states) + data.dynamics_weight * miss
        else:
            z = network.encode(weights, states)
            loss = relative_error(network.decode(weights, z) - states, states)
        if self.penalty:
            jacobians = jax.vmap(jax.jacfwd(lambda z: network.decode(weights, z)))(z)
            loss += data.penalty_weight * relative_error(symplectic_residual(jacobians), jnp.ones_like(z))
        return loss
