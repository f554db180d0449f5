"""A network that stands in for the latent Hamiltonian."""

from __future__ import annotations

import flax.linen as nn
import jax.numpy as jnp

from sympdash.engine.arrays import Array
from sympdash.engine.networks.layers import Declared, Weight, normal, zeros


class HamiltonianNetwork(Declared):
    """H(z, θ): a quadratic form, which alone fits a linear oscillation, plus a tanh network. It starts at 0."""

    dim: int
    parameters: int
    width: int = 32
    depth: int = 2

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        inputs = self.dim + self.parameters
        weights = {"quadratic": Weight((inputs, inputs), zeros), "output": Weight((self.width,), zeros)}
        for index in range(self.depth):
            weights[f"W{index}"] = Weight((inputs, self.width), normal(inputs**-0.5))
            weights[f"b{index}"] = Weight((self.width,), normal(0.5))
            inputs = self.width
        return weights

    def __call__(self, z: Array, theta: Array) -> Array:
        hidden = inputs = jnp.concatenate([z, theta])
        for index in range(self.depth):
            hidden = jnp.tanh(hidden @ self.weights[f"W{index}"] + self.weights[f"b{index}"])
        return inputs @ self.weights["quadratic"] @ inputs / 2 + hidden @ self.weights["output"]
