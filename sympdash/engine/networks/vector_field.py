"""A network that stands in for a vector field with no structure."""

from __future__ import annotations

from dataclasses import dataclass

import flax.linen as nn
import jax.numpy as jnp

from sympdash.engine.arrays import Array
from sympdash.engine.networks.autoencoder import Weights
from sympdash.engine.networks.latent import Surroundings
from sympdash.engine.networks.layers import Declared, Weight, normal, zeros


class VectorFieldNetwork(Declared):
    """f(x, θ): an affine map plus a tanh network. It starts at 0."""

    dim: int
    parameters: int
    width: int = 32
    depth: int = 2

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        inputs = self.dim + self.parameters
        weights = {"output": Weight((self.dim, inputs + self.width + 1), zeros)}
        for index in range(self.depth):
            weights[f"K{index}"] = Weight((self.width, inputs), normal(inputs**-0.5))
            weights[f"b{index}"] = Weight((self.width,), normal(0.5))
            inputs = self.width
        return weights

    def __call__(self, x: Array, theta: Array) -> Array:
        hidden = inputs = jnp.concatenate([x, theta])
        for index in range(self.depth):
            hidden = jnp.tanh(self.weights[f"K{index}"] @ hidden + self.weights[f"b{index}"])
        return self.weights["output"] @ jnp.concatenate([inputs, hidden, jnp.ones(1)])


@dataclass(frozen=True)
class NetworkField:
    """The network as a field, called like `LatentField`."""

    module: VectorFieldNetwork

    def __call__(
        self, weights: Weights, around: Surroundings, x: Array, u: Array | None, theta: Array, t: Array
    ) -> Array:
        scaled = (theta - around.centre) / around.radius
        return around.rate * self.module.apply({"params": weights["field"][0]}, x, scaled)
