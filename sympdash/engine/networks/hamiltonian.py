"""A network that stands in for the latent Hamiltonian."""

from __future__ import annotations

import flax.linen as nn
import jax.numpy as jnp

from sympdash.engine.networks.layers import Weight, zeros
from sympdash.engine.networks.perceptron import Perceptron
from sympdash.engine.shapes import Latents, Scalar, Theta


class HamiltonianNetwork(Perceptron):
    """H(z, θ): a quadratic form, which alone fits a linear oscillation, plus a tanh network. It starts at 0."""

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        inputs = self.dim + self.parameters
        weights = {"quadratic": Weight((inputs, inputs), zeros), "output": Weight((self.width,), zeros)}
        return weights | self.hidden_weights()

    def __call__(self, z: Latents, theta: Theta) -> Scalar:
        inputs = jnp.concatenate([z, theta])
        return inputs @ self.weights["quadratic"] @ inputs / 2 + self.hidden(inputs) @ self.weights["output"]
