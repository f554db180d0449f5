"""A network that stands in for a vector field with no structure."""

from __future__ import annotations

from dataclasses import dataclass

import flax.linen as nn
import jax.numpy as jnp
from jax.tree_util import register_dataclass

from sympdash.engine.networks.latent_field import NetworkDynamics, Tangent
from sympdash.engine.networks.layers import Weight, zeros
from sympdash.engine.networks.perceptron import Perceptron
from sympdash.engine.shapes import Amplitudes, Inputs, Latents, Point, Scalar, Theta


class VectorFieldNetwork(Perceptron):
    """f(x, θ): an affine map plus a tanh network. It starts at 0."""

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        features = self.dim + self.parameters + self.width + 1
        return {"output": Weight((self.dim, features), zeros), **self.hidden_weights()}

    def __call__(self, x: Point, theta: Theta) -> Point:
        inputs = jnp.concatenate([x, theta])
        return self.weights["output"] @ jnp.concatenate([inputs, self.hidden(inputs), jnp.ones(1)])


@register_dataclass
@dataclass(frozen=True, eq=False)
class LearnedField(NetworkDynamics):
    part = "field"

    def velocity(
        self, z: Latents, y: Amplitudes, tangent: Tangent, u: Inputs | None, theta: Theta, t: Scalar
    ) -> Latents:
        return self.rate * self.output(z, theta)
