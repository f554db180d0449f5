"""A prescribed latent path, on which q is the time and p is zero.

An orbit of a Hamiltonian in two dimensions either closes or never comes back. Where a trajectory nearly
repeats, training by itself settles on a closed orbit and cannot tell one round from the next. On this path it
never comes back. The encoder must then draw close states far apart, so it cannot be the decoder's inverse.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.geometry.symplectic import halves
from sympdash.engine.networks.autoencoder import Weights
from sympdash.engine.networks.latent_field import LatentField
from sympdash.engine.shapes import Indices, Scalar
from sympdash.engine.training.losses import LossData, relative_error

SPEED = 0.6
"""Of the latent q, where time is measured by the data's typical rate."""
FREQUENCIES = 1.5
"""Their spread, per unit of the latent q."""


@dataclass(frozen=True)
class ClockLoss:
    """The encoder and the decoder are each fitted to the path, and the latent field to its velocity."""

    latent: LatentField

    def __call__(self, weights: Weights, data: LossData, batch: Indices) -> Scalar:
        network = self.latent.inner
        states, changes, lengths, times, instants, thetas, controls = data.samples.select(batch)
        velocity = jnp.array([[SPEED, 0]], states.dtype).repeat(len(batch), axis=0)
        z, middle, rates = times * velocity, (times + lengths / 2) * velocity, changes / lengths
        decoded, tangents = jax.jvp(partial(network.decode, weights), (middle,), (velocity,))
        latent_velocity = jax.vmap(self.latent, (None, None, 0, 0, 0, 0))(
            weights, data.dynamics, middle, controls, thetas, instants
        )
        return (
            relative_error(network.encode(weights, states) - z, z)
            # Apart, or the half that is harder to fit would hide the other.
            + sum(map(relative_error, halves(decoded - states - changes / 2), halves(states)))
            + relative_error(tangents - rates, rates)
            + data.dynamics_weight * relative_error(latent_velocity / data.rate - velocity, velocity)
        )


def with_fast_features(weights: Weights, random: np.random.Generator) -> Weights:
    """The decoder's first gradient layer redrawn as waves in time, of the data's frequencies and any phase."""
    decoder = list(weights["decoder"])
    index, layer = next((index, layer) for index, layer in enumerate(decoder) if "K" in layer)
    width = len(layer["K"])
    k = np.column_stack([FREQUENCIES * random.normal(size=width), layer["K"][:, 1:]])
    decoder[index] = layer | {"K": k, "b": random.uniform(-np.pi, np.pi, width)}
    return weights | {"decoder": decoder}
