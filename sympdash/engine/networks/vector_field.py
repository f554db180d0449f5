"""A network that stands in for a vector field with no structure."""

from __future__ import annotations

from dataclasses import dataclass

import flax.linen as nn
import jax.numpy as jnp

from sympdash.engine.arrays import Array
from sympdash.engine.networks.autoencoder import Weights
from sympdash.engine.networks.latent import Surroundings
from sympdash.engine.networks.layers import Weight, zeros
from sympdash.engine.networks.perceptron import Perceptron


class VectorFieldNetwork(Perceptron):
    """f(x, θ): an affine map plus a tanh network. It starts at 0."""

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        features = self.dim + self.parameters + self.width + 1
        return {"output": Weight((self.dim, features), zeros), **self.hidden_weights()}

    def __call__(self, x: Array, theta: Array) -> Array:
        inputs = jnp.concatenate([x, theta])
        return self.weights["output"] @ jnp.concatenate([inputs, self.hidden(inputs), jnp.ones(1)])


@dataclass(frozen=True)
class NetworkField:
    """The network as a field, called like `LatentField`."""

    module: VectorFieldNetwork

    def __call__(
        self, weights: Weights, around: Surroundings, x: Array, u: Array | None, theta: Array, t: Array
    ) -> Array:
        scaled = (theta - around.centre) / around.radius
        return around.rate * self.module.apply({"params": weights["field"][0]}, x, scaled)
