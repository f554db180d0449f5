"""The vector field on a latent space, as training and solving both trace it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar, Self, TypeAlias

import jax

from sympdash.engine.geometry.symplectic import apply_j
from sympdash.engine.networks.autoencoder import InnerMap, Weights
from sympdash.engine.networks.perceptron import ParameterScale, Perceptron
from sympdash.engine.shapes import Amplitudes, Array, Inputs, Latents, Scalar, Theta

Tangent: TypeAlias = Callable[[Array], Array]
"""The product with a decoder's Jacobian."""


class Dynamics(ABC):
    """A JAX pytree that gives the latent velocity."""

    @abstractmethod
    def velocity(
        self, z: Latents, y: Amplitudes, tangent: Tangent, u: Inputs | None, theta: Theta, t: Scalar
    ) -> Latents:
        """At the latent state z, which decodes to y."""

    @property
    def weights(self) -> Weights:
        return {}

    def with_weights(self, weights: Weights) -> Self:
        """With its own part of a model's weights."""
        return self


@dataclass(frozen=True, eq=False)
class NetworkDynamics(Dynamics):
    """A network of the latent state and the parameters, whose weights are named after `part`."""

    part: ClassVar[str]
    network: Perceptron = field(metadata={"static": True})
    own_weights: dict[str, Array]
    scale: ParameterScale
    rate: Scalar
    """The data's typical speed, which frees the network from the unit of time."""

    @property
    def weights(self) -> Weights:
        return {self.part: [self.own_weights]}

    def with_weights(self, weights: Weights) -> Self:
        return replace(self, own_weights=weights[self.part][0])

    def output(self, z: Latents, theta: Theta) -> Array:
        return self.network.under(self.own_weights)(z, self.scale(theta).astype(z.dtype))


@dataclass(frozen=True)
class LatentField:
    inner: InnerMap

    def velocities(
        self, weights: Weights, dynamics: Dynamics, z: Latents, u: Inputs | None, theta: Theta, t: Scalar
    ) -> tuple[Latents, Amplitudes]:
        """The latent velocity, and the same decoded."""
        y, tangent = jax.linearize(partial(self.inner.decode, weights), z)
        velocity = dynamics.with_weights(weights).velocity(z, y, tangent, u, theta, t)
        return velocity, tangent(velocity)

    def __call__(
        self, weights: Weights, dynamics: Dynamics, z: Latents, u: Inputs | None, theta: Theta, t: Scalar
    ) -> Latents:
        return self.velocities(weights, dynamics, z, u, theta, t)[0]


def symplectic_pull_back(tangent: Tangent, z: Latents, vector: Amplitudes) -> Latents:
    """The symplectic inverse of a decoder's Jacobian times a vector, in one reverse pass and with no Jacobian."""
    return -apply_j(jax.linear_transpose(tangent, z)(apply_j(vector))[0])
