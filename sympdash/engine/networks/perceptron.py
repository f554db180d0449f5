"""The hidden layers that the network Hamiltonian and the network vector field share."""

from __future__ import annotations

from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
import numpy as np

from sympdash.engine.networks.layers import Declared, Weight, normal
from sympdash.engine.shapes import Array, Theta, Thetas, Vector


class Perceptron(Declared):
    """`depth` tanh layers on a state of `dim` entries and its parameters. A subclass adds the output."""

    dim: int
    parameters: int
    width: int = 32
    depth: int = 2

    @nn.nowrap
    def hidden_weights(self) -> dict[str, Weight]:
        weights, inputs = {}, self.dim + self.parameters
        for index in range(self.depth):
            weights[f"W{index}"] = Weight((inputs, self.width), normal(inputs**-0.5))
            weights[f"b{index}"] = Weight((self.width,), normal(0.5))
            inputs = self.width
        return weights

    def hidden(self, values: Vector) -> Vector:
        for index in range(self.depth):
            values = jnp.tanh(values @ self.weights[f"W{index}"] + self.weights[f"b{index}"])
        return values


class ParameterScale(NamedTuple):
    """Brings the parameters of the data into [−1, 1]."""

    centre: Theta
    radius: Theta

    @classmethod
    def of(cls, thetas: Thetas) -> ParameterScale:
        low, high = thetas.min(axis=0), thetas.max(axis=0)
        return cls((low + high) / 2, np.where(high > low, (high - low) / 2, np.inf))

    def __call__(self, theta: Array) -> Array:
        return (theta - self.centre) / self.radius
