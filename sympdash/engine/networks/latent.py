"""The vector field that a decoder induces on its latent space."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.linalg import solve

from sympdash.engine.arrays import Array
from sympdash.engine.dynamics.integrate import Field
from sympdash.engine.geometry.symplectic import apply_j
from sympdash.engine.networks.autoencoder import Autoencoder, Weights


class Surroundings(NamedTuple):
    """What a network is told of the dynamics, in the coordinates y of its output."""

    field: Field | None
    """The system's field without forcing; None where the Hamiltonian is learned or missing."""
    forcing: Array
    """B, with a column for each input."""
    centre: Array
    radius: Array
    """With `centre`, this brings the parameters into [−1, 1] for a learned Hamiltonian."""
    rate: Array
    """The data's typical speed, which frees a learned Hamiltonian from the unit of time."""


class Motion(NamedTuple):
    decoded: Array
    latent_velocity: Array
    decoded_velocity: Array


@dataclass(frozen=True)
class LatentField:
    """ż = D⁺ f(decode z), where D is the decoder's Jacobian.

    With `symplectic`, D⁺ is the symplectic inverse. The field is then J∇(H ∘ decode), and takes one reverse
    pass and no Jacobian. Otherwise D⁺ is the pseudo-inverse of (12). A learned Hamiltonian takes the place
    of H ∘ decode.
    """

    network: Autoencoder
    symplectic: bool

    def motion(
        self, weights: Weights, around: Surroundings, z: Array, u: Array | None, theta: Array
    ) -> Motion:
        y, push = jax.linearize(lambda z: self.network.decode(weights, z), z)
        drives = [] if around.field is None else [around.field(y, None, theta, 0.0).astype(y.dtype)]
        drives += [] if u is None else [(around.forcing @ u).astype(y.dtype)]
        if not drives:
            velocity = jnp.zeros_like(z)
        elif self.symplectic:
            velocity = -apply_j(jax.linear_transpose(push, z)(apply_j(sum(drives)))[0])
        else:
            tangents = jax.vmap(push)(jnp.eye(len(z), dtype=z.dtype))
            velocity = solve(tangents @ tangents.T, tangents @ sum(drives), assume_a="pos")
        if self.network.hamiltonian is not None:
            slope = jax.grad(self.learned_energy, argnums=2)(weights, around, z, theta)
            velocity += (around.rate * apply_j(slope)).astype(z.dtype)
        return Motion(y, velocity, push(velocity))

    def learned_energy(self, weights: Weights, around: Surroundings, z: Array, theta: Array) -> Array:
        """The learned Hamiltonian, in units of `around.rate`."""
        assert self.network.hamiltonian is not None
        scaled = ((theta - around.centre) / around.radius).astype(z.dtype)
        return self.network.hamiltonian.apply({"params": weights["hamiltonian"][0]}, z, scaled)

    def __call__(
        self, weights: Weights, around: Surroundings, z: Array, u: Array | None, theta: Array, t: Array
    ) -> Array:
        return self.motion(weights, around, z, u, theta).latent_velocity
